package dev.accrue.topology;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.topology.fold.EventBatch;
import dev.accrue.topology.fold.Fold;
import dev.accrue.topology.reduce.Reducer;
import dev.accrue.topology.state.MemoryBudget;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Fold, reducers and stores without a broker, where the test decides on every commit and crash. */
public final class Pipeline implements AutoCloseable {
  private final Family family;
  private final Fold fold;
  private final Tables tables;
  private final List<Stage> stages;
  private final Map<Integer, Long> nextOffsets = new HashMap<>();
  private final List<byte[]> packs = new ArrayList<>();
  private final List<byte[]> changes = new ArrayList<>();

  public Pipeline(Family family, int reducers, Path directory, long budgetBytes) {
    this(family, reducers, directory, budgetBytes, Sale.decoder());
  }

  public Pipeline(
      Family family, int reducers, Path directory, long budgetBytes, EventDecoder decoder) {
    this.family = family;
    fold = new Fold(family, reducers, decoder);
    tables = new Tables(family);
    MemoryBudget budget = new MemoryBudget(budgetBytes);
    stages =
        IntStream.range(0, reducers)
            .mapToObj(i -> new Stage(i, new LoggedStore(directory.resolve("r" + i), budget)))
            .toList();
  }

  /** Processes and commits events of partition 0. */
  public Tables run(List<Sale> events) {
    send(0, events.stream().map(Sale::bytes).toList());
    commit();
    return tables;
  }

  public void send(int partition, List<byte[]> values) {
    long offset = nextOffset(partition);
    List<ConsumerRecord<byte[], byte[]>> batch = new ArrayList<>();
    for (byte[] value : values) {
      batch.add(new ConsumerRecord<>("sales", partition, offset++, null, value));
    }
    nextOffsets.put(partition, offset);
    fold.fold(
        new EventBatch(partition, offset - batch.size(), batch, offset),
        (pack, to) -> stages.get(to).take(pack));
  }

  public long nextOffset(int partition) {
    return nextOffsets.getOrDefault(partition, 0L);
  }

  public void commit() {
    for (Stage stage : stages) {
      stage.store.commit();
      stage.changes.forEach(record -> tables.apply(stage.number, record));
      packs.addAll(stage.packs);
      changes.addAll(stage.changes);
      stage.changes.clear();
      stage.packs.clear();
    }
  }

  /** The reducer loses what it hasn't committed, and reads those packs again. */
  public void crash(int reducer, boolean loseDirectory) {
    Stage stage = stages.get(reducer);
    stage.store.restart(loseDirectory);
    stage.changes.clear();
    stage.reducer = new Reducer(family, stage.store.store(), stage.changes::add);
    stage.packs.forEach(stage.reducer::reduce);
  }

  public Tables tables() {
    return tables;
  }

  public LoggedStore store(int reducer) {
    return stages.get(reducer).store;
  }

  /** The committed records of the shuffle topic. */
  public List<byte[]> packs() {
    return packs;
  }

  /** The committed records of the changes topic. */
  public List<byte[]> changes() {
    return changes;
  }

  @Override
  public void close() {
    stages.forEach(stage -> stage.store.close());
  }

  private final class Stage {
    final int number;
    final LoggedStore store;
    final List<byte[]> packs = new ArrayList<>();
    final List<byte[]> changes = new ArrayList<>();
    Reducer reducer;

    Stage(int number, LoggedStore store) {
      this.number = number;
      this.store = store;
      reducer = new Reducer(family, store.store(), changes::add);
    }

    void take(byte[] pack) {
      packs.add(pack);
      reducer.reduce(pack);
    }
  }
}
