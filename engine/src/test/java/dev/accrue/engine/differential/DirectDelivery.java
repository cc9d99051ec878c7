package dev.accrue.engine.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.engine.generation.RawTable;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.schemas.EventDecoders;
import dev.accrue.topology.Pipeline;
import dev.accrue.topology.change.ChangeReader;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Writer;
import java.util.ArrayList;
import java.util.List;

/**
 * The real decoder, fold, reducers, RocksDB stores, warehouse writers and jobs, with lists in place
 * of topics. That is far quicker than a broker, and lets the dice place each batch and crash.
 */
final class DirectDelivery implements Delivery {
  private static final long STORE_BYTES = 16 << 20;

  private final TestWorkspace project;
  private final Workspace workspace;
  private final Dice dice;
  private final StreamedSource source;
  private final Destination raw;
  private final Ledger ledger;
  private final List<Stream> streams = new ArrayList<>();
  private Jobs jobs;
  private long landed;

  DirectDelivery(TestWorkspace project, Workspace workspace, Dice dice) {
    this.project = project;
    this.workspace = workspace;
    this.dice = dice;
    source = workspace.compiled().source("shop.events");
    raw = new Destination.Appended(RawTable.spec(RawTable.ensure(workspace, source)));
    ledger = workspace.warehouse().ledger(workspace.controlSchema());
    jobs = new Jobs(workspace);
    jobs.prepare();
    workspace.compiled().families().forEach(family -> streams.add(new Stream(family)));
  }

  @Override
  public void deliver(List<byte[]> events) {
    land(events);
    for (Stream stream : streams) {
      // Jobs run while some tables are ahead of others, as they do in a stream.
      if (dice.oneIn(4 * streams.size())) {
        jobs.drain();
      }
      stream.process(dice.shuffled(events));
    }
    if (dice.oneIn(3)) {
      jobs = new Jobs(workspace);
      jobs.prepare();
    }
    jobs.drain();
  }

  private void land(List<byte[]> events) {
    EventDecoder decoder = decoder(source.columns());
    Vector partitions = new Vector(SqlType.INT32, events.size());
    Vector offsets = new Vector(SqlType.INT64, events.size());
    for (byte[] event : events) {
      assertThat(decoder.add(event, 0, event.length, null)).isNull();
      partitions.addLong(0);
      offsets.addLong(landed++);
    }
    Ledger.Entry entry = ledger.create("landed", "");
    try (Writer writer = ledger.writer(entry.name(), List.of(raw))) {
      writer.stage(
          0,
          decoder
              .take()
              .with(StreamedSource.PARTITION_COLUMN, partitions)
              .with(StreamedSource.OFFSET_COLUMN, offsets));
      assertThat(writer.commit(entry, "", jobs.noteChanges(source.table(), writer.staged(0))))
          .isPresent();
    }
  }

  private EventDecoder decoder(List<Column> kept) {
    return EventDecoders.create(source, kept, workspace::registry, workspace.warehouse().dialect());
  }

  @Override
  public void close() {
    streams.forEach(stream -> stream.pipeline.close());
  }

  private final class Stream {
    private final List<Rollup> rollups;
    private final int reducers = dice.oneIn(4) ? 2 : 1;
    private final Pipeline pipeline;
    private final ChangeReader changes;
    private Ledger.Entry entry;
    private int read;

    Stream(Family family) {
      String name = "family_" + streams.size();
      rollups = family.rollups();
      pipeline =
          new Pipeline(
              family,
              reducers,
              project.directory().resolve(name),
              STORE_BYTES,
              decoder(family.inputs()));
      changes = new ChangeReader(family);
      rollups.forEach(rollup -> workspace.warehouse().create(rollup.table()));
      entry = ledger.create(name, "");
      publish(changes.emptyRows(0));
    }

    void process(List<byte[]> events) {
      for (int from = 0, to; from < events.size(); from = to) {
        to = dice.oneIn(4) ? from + 1 : dice.between(from + 1, events.size());
        pipeline.send(dice.between(0, PARTITIONS - 1), events.subList(from, to));
        if (dice.oneIn(12)) {
          pipeline.crash(dice.between(0, reducers - 1), dice.oneIn(2));
        } else if (dice.oneIn(3)) {
          pipeline.commit();
        }
      }
      pipeline.commit();
      while (read < pipeline.changes().size()) {
        changes.add(pipeline.changes().get(read++), read);
      }
      assertThat(changes.takeSetAside())
          .as("events set aside by %s", rollups.stream().map(Rollup::model).toList())
          .isEmpty();
      publish(changes.take());
      assertThat(changes.failure()).isEmpty();
    }

    private void publish(List<Batch> rows) {
      if (rows.stream().allMatch(batch -> batch.size() == 0)) {
        return;
      }
      List<Destination> tables =
          rollups.stream()
              .<Destination>map(
                  r ->
                      new Destination.Keyed(
                          r.table(), r.keyColumns(), r.job(), r.jobIsPinned() || dice.oneIn(2)))
              .toList();
      try (Writer writer = ledger.writer(entry.name(), tables)) {
        List<String> notes = new ArrayList<>();
        for (int i = 0; i < rows.size(); i++) {
          if (rows.get(i).size() > 0) {
            writer.stage(i, rows.get(i));
            notes.addAll(jobs.noteChanges(rollups.get(i).table().name(), writer.staged(i)));
          }
        }
        entry = writer.commit(entry, "", notes).orElseThrow().entry();
      }
    }
  }
}
