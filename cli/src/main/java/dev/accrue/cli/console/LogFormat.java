package dev.accrue.cli.console;

/** Whom standard error is for. */
public enum LogFormat {
  /** A person: Accrue's own few lines, while the libraries' go to a file. */
  TEXT,
  /** A log collector: all lines, one JSON object each. */
  JSON
}
