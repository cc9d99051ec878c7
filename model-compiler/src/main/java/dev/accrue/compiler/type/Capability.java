package dev.accrue.compiler.type;

import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;

import com.google.common.collect.ImmutableSet;

/**
 * What a target can do, or how it behaves, whatever dialect the project is written in. Each names
 * all the warehouses that have it.
 */
public enum Capability {
  /** It runs inside Accrue's process, which no other can reach. */
  EMBEDDED(DUCKDB),
  /** Several processes can commit side by side, and share no budget or quota. */
  SEVERAL_WRITERS(POSTGRES),
  /** A query can read another database's tables. */
  CROSS_DATABASE_QUERIES(BIGQUERY),

  /** A query costs by the bytes of the columns and partitions that it reads. */
  BILLS_BYTES(BIGQUERY),
  /** Any query, however small, can keep it running at a charge. */
  BILLS_TIME_AWAKE(REDSHIFT),
  /** Even reading the ledger costs money or counts against a quota. */
  METERED(BIGQUERY, REDSHIFT),

  /** It finds keys by B-tree indexes, and plans by statistics that ANALYZE renews. */
  INDEXES(POSTGRES),
  /** It skips partitions or blocks only by constants in the statement. */
  PRUNES_BY_CONSTANTS(BIGQUERY, REDSHIFT),
  /** Its catalog has each table's exact number of rows. */
  EXACT_ROW_COUNTS(BIGQUERY),
  /** Its statistics count the rows deleted from each table. */
  DELETION_COUNTS(POSTGRES),

  TRANSACTIONAL_DDL(REDSHIFT, POSTGRES, DUCKDB),
  /** UPDATE, DELETE and MERGE take an alias for their table. */
  ALIASED_WRITES(BIGQUERY, POSTGRES, DUCKDB),
  /** A correlated subquery may compare with more than a plain equality. */
  ANY_CORRELATION(REDSHIFT, POSTGRES, DUCKDB),
  /** MERGE fails when two new rows match one old one. */
  CHECKED_MERGE(BIGQUERY, REDSHIFT, POSTGRES),
  ADD_COLUMN_IF_NOT_EXISTS(BIGQUERY, POSTGRES, DUCKDB),
  /** ALTER COLUMN widens numbers as well as text, and does so in a transaction. */
  WIDENS_IN_PLACE(BIGQUERY, POSTGRES, DUCKDB),
  /** ALTER COLUMN gives a column any type, by an expression. */
  RETYPES_IN_PLACE(POSTGRES, DUCKDB),
  /** A text column's length has to be raised for longer values. */
  TEXT_LENGTHS(REDSHIFT, POSTGRES, DUCKDB),
  MATERIALIZED_VIEWS(BIGQUERY, REDSHIFT, POSTGRES),
  /** It has views that are bound when read, and only those can read an external table. */
  LATE_BINDING_VIEWS(REDSHIFT),
  /** A name without quotes is stored in lower case. */
  LOWER_CASE_NAMES(REDSHIFT, POSTGRES),

  /** Texts that differ only in trailing blanks count as different. */
  EXACT_TEXT_EQUALITY(BIGQUERY, POSTGRES, DUCKDB),
  /** Arrays, structs and JSON can be compared and grouped as they are. */
  COMPARES_NESTED_VALUES(DUCKDB),
  /** Text can hold the character U+0000. */
  NUL_IN_TEXT(BIGQUERY, DUCKDB),
  NULL_IN_ARRAYS(REDSHIFT, POSTGRES, DUCKDB),
  /** A text or a nested value has a size limit that an event can exceed. */
  SHORT_VALUES(REDSHIFT);

  private final ImmutableSet<Dialect> warehouses;

  Capability(Dialect... warehouses) {
    this.warehouses = ImmutableSet.copyOf(warehouses);
  }

  boolean isOf(Dialect warehouse) {
    return warehouses.contains(warehouse);
  }
}
