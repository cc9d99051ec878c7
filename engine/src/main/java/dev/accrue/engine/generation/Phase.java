package dev.accrue.engine.generation;

/** The stages of a generation's life, in order. */
public enum Phase {
  /** The warehouse builds its shadow tables and its first state. A crash here abandons it. */
  BACKFILLING,
  /** It reads from the cut into its shadows, while an older generation may still serve. */
  CATCHING_UP,
  /** Its shadows are taking the tables' places. Nothing is published until that is complete. */
  SWAPPING,
  /** The tables are its own, and are getting their grants and hooks. */
  FINISHING,
  SERVING,
  /** It has lost state or records. Its tables stay as they were until a successor takes them. */
  BROKEN,
  /** It writes nothing more, and waits to be cleaned up. */
  RETIRED;

  /** Whether a generation may go from this phase straight to the other. */
  public boolean canBecome(Phase next) {
    return switch (next) {
      case BACKFILLING -> false;
      case CATCHING_UP -> this == BACKFILLING;
      case SWAPPING -> this == CATCHING_UP;
      case FINISHING -> this == SWAPPING;
      case SERVING -> this == FINISHING;
      case BROKEN -> this == SERVING;
      case RETIRED -> this != RETIRED;
    };
  }

  /** Whether its folds and reducers run. */
  public boolean streams() {
    return this == CATCHING_UP || this == SWAPPING || this == FINISHING || this == SERVING;
  }

  /** Whether the swap is known to be complete. */
  public boolean hasWrittenTables() {
    return this == FINISHING || this == SERVING || this == BROKEN;
  }

  /** Where a swap isn't atomic, some tables may have changed before it is complete. */
  public boolean mayHaveWrittenTables() {
    return this == SWAPPING || hasWrittenTables();
  }
}
