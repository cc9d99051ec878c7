package dev.accrue.compiler.job;

import java.util.Locale;

/** What the work of one update grows with, the cheapest first. */
public enum Growth {
  /** The rows that changed, and those that share a key with them. */
  CHANGE,
  /** The number of groups in a table that is read whole. */
  GROUPS,
  /** The number of events so far. */
  HISTORY;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
