package dev.accrue.compiler.plan;

import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The tables that a query may read. */
@FunctionalInterface
public interface Tables {
  /** A table's columns in order, or null if there is no such table. */
  @Nullable List<Column> columns(TableName table);

  /** For a wildcard table whose {@code _TABLE_SUFFIX} is a row's day: the column of that day. */
  default @Nullable String suffixColumn(TableName table) {
    return null;
  }

  /** The columns of a table's primary key; none if it has none. */
  default List<String> primaryKey(TableName table) {
    return List.of();
  }

  /** Whether the target is PostgreSQL, on which Accrue writes all JSON as {@code jsonb}. */
  default boolean holdsJsonAsJsonb() {
    return false;
  }

  /** The schema of a table that is named without one. */
  default String defaultSchema() {
    return "main";
  }

  /**
   * The TimeZone setting of the warehouse's sessions. It is asked only if a query depends on it.
   */
  default String timeZone() {
    return "UTC";
  }
}
