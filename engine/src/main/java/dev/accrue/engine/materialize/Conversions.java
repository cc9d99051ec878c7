package dev.accrue.engine.materialize;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.project.NodeConfig;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.publish.KeySql;
import dev.accrue.warehouse.publish.Partitions;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where a model's column has another type than its table's, either the old values or the new ones
 * are converted. Warehouses round and truncate without a word, so the values are tried first.
 */
record Conversions(Warehouse warehouse, NodeConfig config) {
  /** {@code written} has the columns as they will be, each with its name among the new rows. */
  void requireLossless(TableSpec table, TableSpec fresh, Map<Column, String> written) {
    Columns stored = new Columns(table.columns());
    Columns given = new Columns(fresh.columns());
    written.forEach(
        (column, freshName) -> {
          Column old = stored.find(column.name()).orElse(column);
          if (!old.type().equals(column.type()) && !(isText(old) && isText(column))) {
            requireLossless(
                table,
                old,
                column.type(),
                "old",
                "cast the column to its old type in the model, or run with --full-refresh");
          }
          Column now = given.find(freshName).orElse(column);
          if (mayRound(now.type(), column.type())) {
            requireLossless(
                fresh,
                now,
                column.type(),
                "new",
                "cast the column in the model, set on_schema_change to sync_all_columns, or run with --full-refresh");
          }
        });
  }

  private static boolean isText(Column column) {
    return column.type().kind() == SqlType.Kind.STRING;
  }

  /** Any other insert keeps its values or fails. */
  private static boolean mayRound(SqlType from, SqlType to) {
    return !from.equals(to)
        && ((from.isNumeric() && to.isNumeric() && !(from.isInteger() && to.isInteger()))
            || (from.hasDate() && to.kind() == SqlType.Kind.DATE));
  }

  /** A value survives if converting it there and back gives it again. */
  private void requireLossless(
      TableSpec rows, Column column, SqlType to, String which, String help) {
    Dialect dialect = warehouse.dialect();
    String name = dialect.quote(column.name());
    String from = TypeNames.write(dialect, column.type());
    String back = "cast(cast(%s as %s) as %s)".formatted(name, TypeNames.write(dialect, to), from);
    long changed;
    try {
      changed =
          warehouse
              .query(
                  "select count(*) from %s where %s and %s is not null and not coalesce(%s, false)"
                      .formatted(
                          dialect.quote(rows.name()),
                          Partitions.everyRow(dialect, rows, ""),
                          name,
                          KeySql.same(dialect, column, name, back, false)))
              .vector(0)
              .getLong(0);
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      throw refusal(column, to, "fail on its " + which + " values: " + e.diagnostic().reason(), e)
          .withHelp(help);
    }
    if (changed > 0) {
      throw refusal(column, to, "change " + changed + " of its " + which + " values", null)
          .withHelp(help);
    }
  }

  private AccrueException refusal(
      Column column, SqlType to, String effect, @Nullable Throwable cause) {
    return new AccrueException(
            ErrorCode.TABLE_MISMATCH,
            "converting the column %s from %s to %s would %s"
                .formatted(column.name(), column.type(), to, effect),
            cause)
        .at(config.values().location("on_schema_change"));
  }
}
