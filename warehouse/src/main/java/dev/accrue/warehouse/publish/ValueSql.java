package dev.accrue.warehouse.publish;

import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;

/** Pieces of Accrue's own queries that each warehouse spells in its way. */
public final class ValueSql {
  private ValueSql() {}

  /** A column in a form that the warehouse can group and partition rows by. */
  public static String comparable(Dialect dialect, Column column) {
    boolean needsText =
        switch (dialect) {
          case BIGQUERY -> isComposite(column.type()) || column.type().isFloat();
          case REDSHIFT, POSTGRES -> isComposite(column.type());
          case DUCKDB -> false;
        };
    return needsText ? asText(dialect, column) : dialect.quote(column.name());
  }

  /** A column of any type as a text that differs when its values do. */
  public static String asText(Dialect dialect, Column column) {
    String name = dialect.quote(column.name());
    SqlType type = column.type();
    return switch (dialect) {
      case BIGQUERY -> "to_json_string(" + name + ")";
      case POSTGRES, DUCKDB -> "cast(" + name + " as varchar)";
      case REDSHIFT ->
          isComposite(type)
              ? "json_serialize(" + name + ")"
              : "cast(%s as varchar(65535))"
                  .formatted(type.equals(SqlType.BOOLEAN) ? "cast(" + name + " as integer)" : name);
    };
  }

  /** The hexadecimal MD5 of a text. */
  public static String md5(Dialect dialect, String text) {
    return dialect == Dialect.BIGQUERY ? "to_hex(md5(" + text + "))" : "md5(" + text + ")";
  }

  /** Ends a subquery so that no planner tries an outer filter on a row that it leaves out. */
  public static String planningFence(Dialect dialect) {
    return switch (dialect) {
      case BIGQUERY -> "";
      case REDSHIFT -> " limit all";
      case POSTGRES, DUCKDB -> " limit 4000000000000000000";
    };
  }

  private static boolean isComposite(SqlType type) {
    return type.isNested() || type.kind() == SqlType.Kind.JSON;
  }
}
