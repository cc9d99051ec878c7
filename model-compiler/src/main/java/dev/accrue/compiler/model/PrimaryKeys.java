package dev.accrue.compiler.model;

import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import java.util.List;
import java.util.stream.IntStream;

/** Reads primary keys from the catalogs of the warehouses that enforce them. */
final class PrimaryKeys {
  private static final String ON_POSTGRES =
      """
      select cast(attname as text) from pg_catalog.pg_constraint
      join pg_catalog.pg_attribute on attrelid = conrelid and attnum = any(conkey)
      where contype = 'p' and not condeferrable and conrelid = to_regclass(%s)\
      """;
  private static final String ON_DUCKDB =
      """
      select unnest(constraint_column_names) from duckdb_constraints()
      where constraint_type = 'PRIMARY KEY' and database_name = %s
        and schema_name = %s and table_name = %s\
      """;

  private PrimaryKeys() {}

  static List<String> of(TableName table, Dialect target, WarehouseAccess warehouse) {
    if ((target != Dialect.POSTGRES && target != Dialect.DUCKDB) || !warehouse.exists(table)) {
      return List.of();
    }
    String sql =
        target == Dialect.POSTGRES
            ? ON_POSTGRES.formatted(Literals.string(target, target.quote(table)))
            : ON_DUCKDB.formatted(
                table.database() == null
                    ? "current_database()"
                    : Literals.string(target, table.database()),
                Literals.string(target, table.schema()),
                Literals.string(target, table.name()));
    Batch names = warehouse.query(SqlText.of(sql, "the primary key of " + table), target);
    return IntStream.range(0, names.size())
        .mapToObj(row -> String.valueOf(names.vector(0).get(row)))
        .toList();
  }
}
