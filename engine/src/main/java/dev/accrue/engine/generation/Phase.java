package dev.accrue.engine.generation;

/** The stages of a generation's life, in order. It may be retired from any. */
public enum Phase {
  /** The warehouse builds its shadow tables and its first state. A crash here abandons it. */
  SEEDING,
  /** It reads from the cut into its shadows, while an older generation may still serve. */
  CATCHING_UP,
  /** Its shadows are taking the tables' places. Nothing is published until that is complete. */
  SWAPPING,
  SERVING,
  /** It writes nothing more, and waits to be cleaned up. */
  RETIRED;

  public boolean streams() {
    return this != SEEDING && this != RETIRED;
  }
}
