package dev.accrue.engine.generation;

/** A generation, and where it stood when the ledger was read. */
public record Standing(Generation generation, Published published) {
  public Phase phase() {
    return published.phase();
  }
}
