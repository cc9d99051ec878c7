package dev.accrue.compiler.python;

/** Python's {@code None}. No value is ever Java's null. */
public enum None {
  NONE;

  @Override
  public String toString() {
    return "None";
  }
}
