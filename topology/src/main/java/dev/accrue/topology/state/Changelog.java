package dev.accrue.topology.state;

import dev.accrue.topology.encoding.Format;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes a store's changelog, thousands of entries to a record. Kafka's cost is by the record, so
 * that is many times cheaper than a record for each entry.
 *
 * <p>A record's key is its sequence number, so the broker can't tell by itself what is out of date.
 * Once the log is several times the size of the live entries, a <i>sweep</i> logs all of them
 * again, a few with each flush, and then the records from before the sweep get tombstones.
 */
public final class Changelog {
  /** Takes the records, of which a tombstone has no value. */
  public interface Records {
    void send(byte[] key, byte @Nullable [] value);
  }

  static final long NOT_SWEEPING = -1;

  private static final long BIRTH_SEQUENCE = -1;
  private static final int SWEEP_AT_TIMES_LIVE = 4;
  private static final int RECORD_OVERHEAD_BYTES = 100;
  private static final int TOMBSTONES_AT_ONCE = 256;

  private final Records records;
  private final Sink record = Format.begin(new Sink());
  private long nextSequence;
  private long oldestSequence;
  private long obsoleteBefore;
  private long liveBytes;
  private long loggedBytes;
  private long sweepStart = NOT_SWEEPING;
  private byte[] sweptTo = {};

  public Changelog(Records records) {
    this.records = records;
  }

  /** Sends the record that each partition starts with. Sending it again does no harm. */
  public static void sendBirth(Records records, Map<Integer, Long> startOffsets) {
    Sink record = Format.begin(new Sink());
    record.writeChunk(KeySpace.BIRTH.begin(new Sink()).slice());
    int value = record.beginChunk();
    record.writeUnsigned(startOffsets.size());
    new TreeMap<>(startOffsets)
        .forEach(
            (partition, offset) -> {
              record.writeUnsigned(partition);
              record.writeUnsigned(offset);
            });
    record.endChunk(value);
    records.send(recordKey(BIRTH_SEQUENCE), record.take());
  }

  /** What {@link #sendBirth} was given, from its entry; null for the empty one of format 1. */
  public static @Nullable Map<Integer, Long> startOffsets(Slice birth) {
    if (birth.isEmpty()) {
      return null;
    }
    Map<Integer, Long> offsets = new HashMap<>();
    for (int left = birth.readInt(); left > 0; left--) {
      offsets.put(birth.readInt(), birth.readUnsigned());
    }
    return offsets;
  }

  /** The number of the record with this key, which is negative for the birth. */
  static long sequenceOf(byte[] key) {
    return Slice.of(key).readSigned();
  }

  static void read(byte[] record, BiConsumer<Slice, Slice> entries) {
    Slice bytes = Format.open(record, "a record of the changelog topic");
    while (!bytes.isEmpty()) {
      entries.accept(bytes.readChunk(), bytes.readChunk());
    }
  }

  static Slice stateKey() {
    return KeySpace.CHANGELOG.begin(new Sink()).slice();
  }

  /** Goes on from the state that {@link #flush} returned. */
  void resume(Slice state) {
    nextSequence = state.readSigned();
    oldestSequence = state.readSigned();
    obsoleteBefore = state.readSigned();
    liveBytes = state.readSigned();
    loggedBytes = state.readSigned();
    sweepStart = state.readSigned();
    sweptTo = state.readChunk().toArray();
  }

  /** Logs an entry's new value, in place of {@code previous} if it had one. */
  public void append(Slice key, Slice value, @Nullable Slice previous) {
    liveBytes += liveBytes(key, value) - liveBytes(key, previous);
    if (record.size() > 1 && record.size() + value.length() > Format.FULL_RECORD_BYTES) {
      send();
    }
    record.writeChunk(key);
    record.writeChunk(value);
  }

  private static int liveBytes(Slice key, @Nullable Slice value) {
    return value == null || KeySpace.isRemoval(key, value) ? 0 : key.length() + value.length() + 2;
  }

  /** Sends all that was appended, ending with the log's own state, and returns that state. */
  public Slice flush() {
    for (int i = 0; i < TOMBSTONES_AT_ONCE && oldestSequence < obsoleteBefore; i++) {
      records.send(recordKey(oldestSequence++), null);
    }
    Sink state = new Sink();
    state.writeSigned(nextSequence + 1);
    state.writeSigned(oldestSequence);
    state.writeSigned(obsoleteBefore);
    state.writeSigned(liveBytes);
    state.writeSigned(loggedBytes + record.size() + RECORD_OVERHEAD_BYTES);
    state.writeSigned(sweepStart);
    state.writeChunk(sweptTo);
    record.writeChunk(stateKey());
    record.writeChunk(state.slice());
    send();
    return state.slice();
  }

  /** Records before this one may be gone, since a sweep has logged their entries again. */
  long obsoleteBefore() {
    return obsoleteBefore;
  }

  long nextSequence() {
    return nextSequence;
  }

  /** The first record of the sweep that is under way, if any; this starts one when it is due. */
  long sweepStart(long slackBytes) {
    if (sweepStart == NOT_SWEEPING && loggedBytes > SWEEP_AT_TIMES_LIVE * liveBytes + slackBytes) {
      sweepStart = nextSequence;
      loggedBytes = 0;
    }
    return sweepStart;
  }

  byte[] sweptTo() {
    return sweptTo;
  }

  /** Notes where the sweep goes on, or with null that it has logged every entry. */
  void sweptTo(byte @Nullable [] position) {
    sweptTo = position == null ? new byte[0] : position;
    if (position == null) {
      obsoleteBefore = sweepStart;
      sweepStart = NOT_SWEEPING;
    }
  }

  private void send() {
    loggedBytes += record.size() + RECORD_OVERHEAD_BYTES;
    records.send(recordKey(nextSequence++), record.take());
    Format.begin(record);
  }

  private static byte[] recordKey(long sequence) {
    Sink key = new Sink();
    key.writeSigned(sequence);
    return key.take();
  }
}
