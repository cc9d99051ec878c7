package dev.accrue.topology.encoding;

import dev.accrue.topology.StateLostException;

/** What every record of the shuffle, changelog and changes topics has in common. */
public final class Format {
  /** Raise it with any change to these bytes, or to {@link Slice#hash}. */
  public static final int VERSION = 2;

  /** The oldest that is still read. Its packs and changes don't say where the ones before ended. */
  public static final int FIRST_VERSION = 1;

  /** The most that the generation's topics take in one record. Hosted clusters allow this much. */
  public static final int MAX_RECORD_BYTES = 8_000_000;

  /** A record that can be cut anywhere is cut once it has passed this size. */
  public static final int FULL_RECORD_BYTES = 256 << 10;

  private Format() {}

  /** Starts a record in an empty sink. */
  public static Sink begin(Sink record) {
    record.writeByte(VERSION);
    return record;
  }

  /** What follows a record's version. */
  public static Slice open(byte[] record, String what) {
    Slice bytes = Slice.of(record);
    int version = bytes.isEmpty() ? 0 : bytes.readByte();
    if (version < FIRST_VERSION || version > VERSION) {
      throw new StateLostException(
          what + " has format " + version + ", and this Accrue reads formats up to " + VERSION,
          "use the Accrue that wrote it, or rebuild with `accrue run --full-refresh`");
    }
    return bytes;
  }

  /** Whether a record that {@link #open} took has the {@link #FIRST_VERSION}. */
  public static boolean isFirstVersion(byte[] record) {
    return record[0] == FIRST_VERSION;
  }

  /** The reducer that keeps the groups with this shuffle key. */
  public static int reducerOf(Slice shuffleKey, int reducers) {
    // Hash tables use the high half, which must stay evenly spread within one reducer.
    return (int) (((shuffleKey.hash() & 0xFFFFFFFFL) * reducers) >>> 32);
  }
}
