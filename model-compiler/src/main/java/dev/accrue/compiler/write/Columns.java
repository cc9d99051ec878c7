package dev.accrue.compiler.write;

import java.util.function.IntFunction;

/** The columns that an expression can reach where it is written. */
interface Columns {
  Columns NONE =
      of(
          id -> {
            throw new IllegalArgumentException("no source in the plan has column " + id);
          });

  /** A column's SQL in a subquery, where only its table's alias keeps it from being hidden. */
  String qualified(int id);

  /** A column's SQL in the query that it belongs to. */
  default String sql(int id) {
    return qualified(id);
  }

  /** Whether a subquery's table of this name, in lower case, would hide one out here. */
  default boolean hasAlias(String key) {
    return false;
  }

  static Columns of(IntFunction<String> columnSql) {
    return columnSql::apply;
  }
}
