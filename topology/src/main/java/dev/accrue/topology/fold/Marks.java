package dev.accrue.topology.fold;

/**
 * The number that starts a mark's key in a step over changing rows, where marks are of two kinds.
 */
public final class Marks {
  private Marks() {}

  /** For the values that a feed counts once. */
  static int ofSet(int set) {
    return 2 * set;
  }

  /** For the rows that may be an accumulator's first. */
  static int ofCandidates(int accumulator) {
    return 2 * accumulator + 1;
  }

  public static boolean isCandidate(int tag) {
    return tag % 2 == 1;
  }

  public static int accumulatorOf(int candidateTag) {
    return candidateTag / 2;
  }
}
