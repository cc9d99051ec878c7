package dev.accrue.topology.reduce;

import dev.accrue.topology.change.Progress;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import dev.accrue.topology.fold.Pack;
import dev.accrue.topology.state.KeySpace;
import dev.accrue.topology.state.ReducerStore;
import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.ObjIntConsumer;

/**
 * What one reducer has sent to the others and received from them, where steps follow each other.
 * All levels go through the one shuffle topic. Packs are numbered, so that a lost one is noticed,
 * and say how far their sender has come: a level is as far as the last of its senders.
 */
final class Exchange {
  private final int self;
  private final int reducers;
  private final int levels;
  private final ReducerStore store;
  private final Continuity continuity;
  private final ObjIntConsumer<byte[]> packs;

  /**
   * For each level and reducer the packs received, and then those sent; last, {@link #openRecords}.
   */
  private final long[] counts;

  private final Sink[] waiting;

  /** For the partition at hand: each level's senders' next offsets, and then its highest offset. */
  private long[] offsets = {};

  private int partition;
  private int level;
  private long levelBefore;
  private long highestBefore;
  private long overallBefore;

  Exchange(
      int self,
      int reducers,
      int levels,
      ReducerStore store,
      Continuity continuity,
      ObjIntConsumer<byte[]> packs) {
    this.self = self;
    this.reducers = reducers;
    this.levels = levels;
    this.store = store;
    this.continuity = continuity;
    this.packs = packs;
    counts = read(KeySpace.RELAYED.begin(new Sink()), 2 * levels * reducers + 1, 0);
    waiting = new Sink[reducers];
    Arrays.setAll(waiting, reducer -> new Sink());
  }

  /** How many records the unit of changes has that no progress has ended yet. */
  long openRecords() {
    return counts[counts.length - 1];
  }

  /** Turns to a pack, and refuses it unless it is the next from its sender. */
  void begin(Pack pack) {
    partition = pack.partition();
    level = pack.level();
    offsets =
        read(partitionKey(), levels * (reducers + 1), continuity.start(partition).orElseThrow());
    levelBefore = nextOffset(level);
    highestBefore = offsets[at(level, reducers)];
    overallBefore = nextOffset();
    if (level == 0) {
      // There is one sender, the fold.
      Arrays.fill(offsets, 0, reducers, pack.nextOffset());
    } else {
      long expected = counts[level * reducers + pack.sender()]++;
      if (pack.position() != expected) {
        throw continuity.lost(
            pack.position() > expected
                ? "rows from one step to the next never arrived: the stream's offsets were moved forward, or Kafka lost records"
                : "rows from one step to the next came again, as the stream's offsets were moved back");
      }
      offsets[at(level, pack.sender())] = pack.nextOffset();
    }
    offsets[at(level, reducers)] = Math.max(highestBefore, pack.highestOffset());
  }

  /** Adds sections of the next level to a reducer's pack. */
  void send(int reducer, Slice sections) {
    if (waiting[reducer].size() > 0
        && waiting[reducer].size() + sections.length() > Pack.MAX_BYTES) {
      flush(reducer, levelBefore);
    }
    waiting[reducer].write(sections);
  }

  /** Sends what the pack led to, and gives the progress if now all levels have come further. */
  Optional<Progress> end() {
    long next = nextOffset(level);
    boolean hasMoved = next != levelBefore || offsets[at(level, reducers)] != highestBefore;
    for (int reducer = 0; level + 1 < levels && reducer < reducers; reducer++) {
      if (hasMoved || waiting[reducer].size() > 0) {
        flush(reducer, next);
      }
    }
    write(partitionKey(), offsets);
    return nextOffset() == overallBefore
        ? Optional.empty()
        : Optional.of(
            new Progress(
                partition,
                OptionalLong.of(overallBefore),
                nextOffset(),
                Arrays.stream(offsets).max().orElseThrow()));
  }

  void save(long openRecords) {
    counts[counts.length - 1] = openRecords;
    write(KeySpace.RELAYED.begin(new Sink()), counts);
  }

  private void flush(int reducer, long nextOffset) {
    long number = counts[(levels + level + 1) * reducers + reducer]++;
    Sink pack =
        new Pack(level + 1, self, partition, number, nextOffset, offsets[at(level, reducers)])
            .begin();
    pack.write(Slice.of(waiting[reducer].take()));
    packs.accept(pack.take(), reducer);
  }

  private int at(int ofLevel, int sender) {
    return ofLevel * (reducers + 1) + sender;
  }

  private long nextOffset(int ofLevel) {
    return Arrays.stream(offsets, at(ofLevel, 0), at(ofLevel, reducers)).min().orElseThrow();
  }

  private long nextOffset() {
    return Arrays.stream(offsets).min().orElseThrow();
  }

  private Sink partitionKey() {
    Sink key = KeySpace.RELAYED.begin(new Sink());
    key.writeUnsigned(partition);
    return key;
  }

  private long[] read(Sink key, int count, long atFirst) {
    Slice stored = store.get(key.slice());
    long[] numbers = new long[count];
    for (int i = 0; i < count; i++) {
      numbers[i] = stored == null ? atFirst : stored.readUnsigned();
    }
    return numbers;
  }

  private void write(Sink key, long[] numbers) {
    Sink value = new Sink();
    Arrays.stream(numbers).forEach(value::writeUnsigned);
    store.put(key.slice(), value.slice());
  }
}
