package dev.accrue.compiler.project;

/** What a model becomes in the warehouse. */
public enum Materialization {
  VIEW,
  TABLE,
  INCREMENTAL,
  EPHEMERAL,
  MATERIALIZED_VIEW,
  /** One that a project or a package defines, which Accrue names and skips. */
  CUSTOM
}
