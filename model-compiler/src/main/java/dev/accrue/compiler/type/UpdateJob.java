package dev.accrue.compiler.type;

/** The ways to bring a table up to date. All give the same rows, at different costs. */
public enum UpdateJob {
  /** Replaces the rows of the changed keys. */
  MERGE,
  /** Replaces the changed partitions. */
  INSERT_OVERWRITE,
  /** Replaces every row. */
  REBUILD
}
