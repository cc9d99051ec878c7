package dev.accrue.topology.reduce;

import dev.accrue.topology.StateLostException;
import dev.accrue.topology.change.Progress;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import dev.accrue.topology.state.Changelog;
import dev.accrue.topology.state.KeySpace;
import dev.accrue.topology.state.ReducerStore;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Holds a reducer to taking each source partition's offsets once, with none left out. */
final class Continuity {
  /**
   * After a stored offset: a pack that says where it began brought it, so the next must meet it.
   */
  private static final int EXACT = 1;

  private final ReducerStore store;
  private final String models;

  /** Where the generation began; null if it was made in format 1, which didn't note that. */
  private final @Nullable Map<Integer, Long> starts;

  Continuity(ReducerStore store, List<String> models) {
    this.store = store;
    this.models = String.join(", ", models);
    if (store.hasMissedRecords()) {
      throw lost("records of their changelog topic are missing");
    }
    Slice birth = store.get(KeySpace.BIRTH.begin(new Sink()).slice());
    if (birth == null) {
      throw lost("their changelog topic has been emptied");
    }
    starts = Changelog.startOffsets(birth);
  }

  /**
   * Notes a pack's range, and refuses one that repeats offsets or skips some.
   *
   * @param isExact false for a pack of format 1, whose range begins at its first event
   */
  Progress advance(int partition, long from, long next, boolean isExact) {
    Slice stored = store.get(keyOf(partition));
    OptionalLong counted =
        stored == null ? start(partition) : OptionalLong.of(stored.readUnsigned());
    long expected = counted.orElse(from);
    if (from < expected) {
      throw lost(
          "partition " + partition + " went back to offset " + from + ", which is counted already");
    }
    // Format 1 also committed the offset of the next event, past any markers before it.
    if (from > expected && isExact && (stored == null || !stored.isEmpty())) {
      throw lost(
          "offsets %s to %s of partition %s never arrived: the stream's offsets were moved forward, or Kafka lost records"
              .formatted(expected, from - 1, partition));
    }
    Sink value = new Sink();
    value.writeUnsigned(next);
    if (isExact) {
      value.writeByte(EXACT);
    }
    store.put(keyOf(partition), value.slice());
    return new Progress(partition, counted, next, next);
  }

  /** Where the generation began, unless it was made in format 1. */
  OptionalLong start(int partition) {
    return starts == null
        ? OptionalLong.empty()
        : OptionalLong.of(starts.getOrDefault(partition, 0L));
  }

  private static Slice keyOf(int partition) {
    Sink key = KeySpace.PROGRESS.begin(new Sink());
    key.writeUnsigned(partition);
    return key.slice();
  }

  StateLostException lost(String cause) {
    return new StateLostException("can't go on with " + models + ": " + cause);
  }
}
