package dev.accrue.engine.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.CompiledProject;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.compiler.type.Vector;
import dev.accrue.engine.generation.RawTable;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.schemas.EventDecoders;
import dev.accrue.topology.LoggedStore;
import dev.accrue.topology.change.ChangeReader;
import dev.accrue.topology.fold.EventBatch;
import dev.accrue.topology.fold.Fold;
import dev.accrue.topology.reduce.Reducer;
import dev.accrue.topology.state.MemoryBudget;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * A stream of JSON events that a test moves step by step: the real fold, RocksDB reducers,
 * warehouse writers and jobs, with calls in place of topics.
 */
final class SteppedStream implements AutoCloseable {
  private static final int REDUCERS = 2;

  private final TestWorkspace test;
  private final Warehouse warehouse;
  private final CompiledProject compiled;
  private final Ledger ledger;
  private final List<Rollups> families = new ArrayList<>();
  private final Map<String, Long> offsets = new HashMap<>();
  private Jobs jobs;
  private long version;

  SteppedStream(TestWorkspace test) {
    this.test = test;
    Workspace workspace = test.workspace();
    warehouse = workspace.warehouse();
    compiled = workspace.compiled();
    ledger = warehouse.ledger(workspace.controlSchema());
    compiled.sources().forEach(source -> RawTable.ensure(workspace, source));
    jobs = new Jobs(workspace);
    jobs.prepare();
    compiled.families().forEach(family -> families.add(new Rollups(family)));
  }

  Jobs jobs() {
    return jobs;
  }

  /** Lands and publishes one batch, and runs no job. */
  void send(String sourceName, List<String> events) {
    StreamedSource source = compiled.source(sourceName);
    EventDecoder decoder = decoder(source, source.columns());
    Vector partitions = new Vector(SqlType.INT32, events.size());
    Vector places = new Vector(SqlType.INT64, events.size());
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (String event : events) {
      byte[] bytes = event.getBytes(UTF_8);
      long offset = offsets.merge(sourceName, 1L, Long::sum) - 1;
      assertThat(decoder.add(bytes, 0, bytes.length, null)).as("why %s is invalid", event).isNull();
      partitions.addLong(0);
      places.addLong(offset);
      records.add(new ConsumerRecord<>(source.topic(), 0, offset, null, bytes));
    }
    Batch raw =
        decoder
            .take()
            .with(StreamedSource.PARTITION_COLUMN, partitions)
            .with(StreamedSource.OFFSET_COLUMN, places);
    if (source.land()) {
      commit(
          List.of(
              new Destination.Appended(
                  new TableSpec(source.table(), raw.columns(), source.layout()))),
          List.of(raw),
          (only, staged) -> jobs.noteChanges(source.table(), staged));
    }
    EventBatch batch = new EventBatch(0, records, offsets.get(sourceName));
    families.stream()
        .filter(each -> each.family.source().equals(sourceName))
        .forEach(each -> each.take(batch));
  }

  /** Forgets all that is only in memory, and reads the jobs' models again. */
  void restart() {
    families.forEach(Rollups::restart);
    jobs = new Jobs(test.workspace());
    jobs.prepare();
  }

  @Override
  public void close() {
    families.forEach(each -> each.stores.forEach(LoggedStore::close));
  }

  private EventDecoder decoder(StreamedSource source, List<Column> columns) {
    return EventDecoders.create(source, columns, test.workspace()::registry, warehouse.dialect());
  }

  private void commit(
      List<Destination> destinations,
      List<Batch> rows,
      BiFunction<Integer, String, List<String>> noted) {
    try (Writer writer = ledger.writer("stepped", destinations)) {
      List<String> notes = new ArrayList<>();
      for (int i = 0; i < rows.size(); i++) {
        if (rows.get(i).size() > 0) {
          writer.stage(i, rows.get(i));
          notes.addAll(noted.apply(i, writer.staged(i)));
        }
      }
      assertThat(writer.commit(ledger.create("stepped", ""), "", notes)).isPresent();
    }
  }

  private final class Rollups {
    private final Family family;
    private final Fold fold;
    private final ChangeReader reader;
    private final List<Destination> tables = new ArrayList<>();
    private final List<LoggedStore> stores = new ArrayList<>();
    private final List<Reducer> reducers = new ArrayList<>();

    Rollups(Family family) {
      this.family = family;
      fold = new Fold(family, REDUCERS, decoder(compiled.source(family.source()), family.inputs()));
      reader = new ChangeReader(family);
      for (Rollup rollup : family.rollups()) {
        warehouse.create(rollup.table());
        tables.add(
            new Destination.Keyed(
                rollup.table(), rollup.keyColumns(), rollup.job(), rollup.jobIsPinned()));
      }
      for (int i = 0; i < REDUCERS; i++) {
        Path directory = test.directory().resolve("state-" + families.size() + "-" + i);
        stores.add(new LoggedStore(directory, new MemoryBudget(1 << 20)));
        reducers.add(reducer(i));
      }
      publish(reader.emptyRows(version++));
    }

    void take(EventBatch batch) {
      fold.fold(batch, (pack, to) -> reducers.get(to).reduce(pack));
      stores.forEach(LoggedStore::commit);
      List<Batch> changes = reader.take();
      assertThat(reader.failure()).isEmpty();
      assertThat(reader.takeSetAside()).isEmpty();
      publish(changes);
    }

    void restart() {
      stores.get(0).restart(false);
      reducers.set(0, reducer(0));
    }

    private void publish(List<Batch> rows) {
      commit(
          tables, rows, (rollup, staged) -> jobs.noteChanges(family.rollups().get(rollup), staged));
    }

    private Reducer reducer(int number) {
      return new Reducer(
          family, stores.get(number).store(), change -> reader.add(change, version++));
    }
  }
}
