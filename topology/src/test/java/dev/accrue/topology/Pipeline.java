package dev.accrue.topology;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.topology.backfill.InitialState;
import dev.accrue.topology.fold.EventBatch;
import dev.accrue.topology.fold.Fold;
import dev.accrue.topology.reduce.Reducer;
import dev.accrue.topology.state.MemoryBudget;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Fold, reducers and stores without a broker, where the test decides on every commit and crash. */
public final class Pipeline implements AutoCloseable {
  private final StreamPlan plan;
  private final Fold fold;
  private final Tables tables;
  private final List<Stage> stages = new ArrayList<>();
  private final int reducers;
  private final Map<Integer, Long> nextOffsets = new HashMap<>();
  private final List<byte[]> packs = new ArrayList<>();
  private final List<byte[]> changes = new ArrayList<>();

  public Pipeline(Family family, int reducers, Path directory, long budgetBytes) {
    this(StreamPlan.of(family), reducers, directory, budgetBytes, Sale.decoder());
  }

  public Pipeline(
      StreamPlan plan, int reducers, Path directory, long budgetBytes, EventDecoder decoder) {
    this.plan = plan;
    this.reducers = reducers;
    fold = new Fold(plan, reducers, decoder);
    tables = new Tables(plan);
    MemoryBudget budget = new MemoryBudget(budgetBytes);
    for (int i = 0; i < reducers; i++) {
      stages.add(new Stage(i, new LoggedStore(directory.resolve("r" + i), budget)));
    }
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
    fold(partition, batch, offset);
  }

  /** Sends records that have their offsets already; those between them hold no events. */
  public void fold(int partition, List<ConsumerRecord<byte[], byte[]>> records, long nextOffset) {
    EventBatch batch = new EventBatch(partition, nextOffset(partition), records, nextOffset);
    nextOffsets.put(partition, nextOffset);
    fold.fold(batch, (pack, to) -> stages.get(to).take(pack));
  }

  public long nextOffset(int partition) {
    return nextOffsets.getOrDefault(partition, 0L);
  }

  /** Commits until all rows have passed all steps. */
  public void commit() {
    do {
      IntStream.range(0, reducers).forEach(this::commit);
    } while (stages.stream().anyMatch(stage -> !stage.packs.isEmpty()));
  }

  /** Commits one reducer, whose packs for the next steps then reach the others. */
  public void commit(int reducer) {
    Stage stage = stages.get(reducer);
    stage.store.commit();
    stage.changes.forEach(record -> tables.apply(reducer, record));
    packs.addAll(stage.packs);
    changes.addAll(stage.changes);
    stage.changes.clear();
    stage.packs.clear();
    List<Map.Entry<Integer, byte[]>> sent = List.copyOf(stage.sent);
    stage.sent.clear();
    sent.forEach(pack -> stages.get(pack.getKey()).take(pack.getValue()));
  }

  /** Kafka loses the packs that the reducer is about to commit. */
  public void loseSentPacks(int reducer) {
    stages.get(reducer).sent.clear();
  }

  /** The reducer loses what it hasn't committed, and reads those packs again. */
  public void crash(int reducer, boolean loseDirectory) {
    Stage stage = stages.get(reducer);
    stage.store.restart(loseDirectory);
    stage.changes.clear();
    stage.sent.clear();
    stage.start();
    stage.packs.forEach(stage.reducer::reduce);
  }

  /** Before any event is sent, gives the stores what {@code fill} puts in a seed. */
  public void seed(Path directory, Consumer<InitialState> fill) {
    try (InitialState seed =
        new InitialState(
            plan,
            stages.stream().map(stage -> stage.store.records()).toList(),
            directory,
            new MemoryBudget(256 << 10))) {
      fill.accept(seed);
      seed.finish();
    }
    for (int reducer = 0; reducer < reducers; reducer++) {
      store(reducer).append();
      crash(reducer, true);
    }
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
    final List<Map.Entry<Integer, byte[]>> sent = new ArrayList<>();
    Reducer reducer;

    Stage(int number, LoggedStore store) {
      this.number = number;
      this.store = store;
      start();
    }

    void start() {
      reducer =
          new Reducer(
              plan,
              number,
              reducers,
              store.store(),
              changes::add,
              (pack, to) -> sent.add(Map.entry(to, pack)));
    }

    void take(byte[] pack) {
      packs.add(pack);
      reducer.reduce(pack);
    }
  }
}
