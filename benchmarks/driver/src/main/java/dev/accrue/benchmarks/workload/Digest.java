package dev.accrue.benchmarks.workload;

/** A table's rows, in any order, as their number and a 64-bit sum of their hashes. */
public record Digest(long rows, long sum) {
  public static final Digest EMPTY = new Digest(0, 0);

  /** With one more row, given as the hashes of its key columns and of its others. */
  public Digest with(long key, long values) {
    return new Digest(rows + 1, sum + hash(key, values));
  }

  /** Dates go in as days, moments as microseconds, prices as cents, and text by {@link #text}. */
  public static long hash(long... columns) {
    long hash = 0;
    for (long column : columns) {
      hash = (hash + column + 1) * 0x9E3779B97F4A7C15L;
      hash = (hash ^ (hash >>> 32)) * 0xD6E8FEB86659FD93L;
      hash ^= hash >>> 32;
    }
    return hash;
  }

  public static long text(String text) {
    return hash(text.chars().asLongStream().toArray());
  }
}
