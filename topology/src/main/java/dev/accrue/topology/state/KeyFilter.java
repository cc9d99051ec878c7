package dev.accrue.topology.state;

/**
 * A Bloom filter of the hashes of the keys on disk, which spares a new key its read. It starts out
 * knowing nothing and is filled in the order of the hashes, so it can be used before it is whole.
 */
final class KeyFilter {
  static final long ALL_HASHES = 1L << 32;

  /** At this load about one absent key in forty passes. */
  private static final int FULL_KEYS_A_WORD = 6;

  private final long[] words;
  private long keys;
  private long knownBelow;

  @SuppressWarnings("UnusedVariable") // Keeps the compiler from dropping the loads.
  private long prefetched;

  KeyFilter(long bytes) {
    words = new long[(int) Math.max(1, Math.min(bytes / Long.BYTES, 1 << 28))];
  }

  /** A size with room for eight times the keys, since a larger filter has to learn them anew. */
  static long bytesFor(long keys) {
    return keys * 8 / FULL_KEYS_A_WORD * Long.BYTES;
  }

  long bytes() {
    return (long) words.length * Long.BYTES;
  }

  boolean isFull() {
    return keys > (long) words.length * FULL_KEYS_A_WORD;
  }

  /** Every key with a lower unsigned hash has been added. */
  long knownBelow() {
    return knownBelow;
  }

  void knownBelow(long hash) {
    knownBelow = hash;
  }

  void add(int hash) {
    int word = word(hash);
    long bits = bits(hash);
    if ((words[word] & bits) != bits) {
      words[word] |= bits;
      keys++;
    }
  }

  boolean mayContain(int hash) {
    long bits = bits(hash);
    return Integer.toUnsignedLong(hash) >= knownBelow || (words[word(hash)] & bits) == bits;
  }

  /** As {@link dev.accrue.topology.encoding.ByteMap#prefetch} does. */
  void prefetch(int[] hashes, int count) {
    long seen = 0;
    for (int i = 0; i < count; i++) {
      seen += words[word(hashes[i])];
    }
    prefetched = seen;
  }

  private int word(int hash) {
    return (int) ((Integer.toUnsignedLong(hash) * words.length) >>> 32);
  }

  private static long bits(int hash) {
    long mixed = hash * 0x9E3779B97F4A7C15L;
    return 1L << (mixed >>> 58)
        | 1L << (mixed >>> 52)
        | 1L << (mixed >>> 46)
        | 1L << (mixed >>> 40);
  }
}
