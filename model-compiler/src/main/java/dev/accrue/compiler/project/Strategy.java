package dev.accrue.compiler.project;

import java.util.Locale;

/** How an incremental model's new rows enter its table. */
public enum Strategy {
  APPEND,
  MERGE,
  DELETE_INSERT,
  INSERT_OVERWRITE,
  MICROBATCH;

  /** As {@code incremental_strategy} spells it. */
  public String spelling() {
    return this == DELETE_INSERT ? "delete+insert" : name().toLowerCase(Locale.ROOT);
  }
}
