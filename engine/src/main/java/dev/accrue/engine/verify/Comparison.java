package dev.accrue.engine.verify;

import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.topology.aggregate.DistinctSketch;
import dev.accrue.warehouse.publish.Partitions;
import dev.accrue.warehouse.publish.ValueSql;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sets a table against its plain SELECT. The warehouse cancels the rows that are the same on both
 * sides, so only those that may differ leave it.
 *
 * @param values the compared columns that aren't keys
 * @param approximate those of them that come from a sketch
 */
record Comparison(
    TableSpec table, List<Column> keys, List<Column> values, Set<Column> approximate) {
  private static final double FLOAT_TOLERANCE = 1e-9;

  /** A decimal with no stated precision is rounded where each warehouse sees fit. */
  static boolean isInexact(Column column) {
    return column.type().isFloat() || column.type().equals(SqlType.decimal(0, 0));
  }

  Optional<Column> timeKey() {
    return keys.stream().filter(key -> key.type().hasDate()).findFirst();
  }

  /** The relative difference that a column's values may have. */
  double tolerance(Column column) {
    if (approximate.contains(column)) {
      return DistinctSketch.TOLERANCE;
    }
    return isInexact(column) ? FLOAT_TOLERANCE : 0;
  }

  /** Each row's keys and values, after how much more often the table has it than the SELECT. */
  String unmatchedRows(Dialect dialect, String expected, @Nullable LocalDate since) {
    String rows =
        "select * from "
            + dialect.quote(table.name())
            + " where "
            + Partitions.everyRow(dialect, table, "");
    return unmatched(dialect, rows, expected, since, false);
  }

  /**
   * Rows in the form of the unmatched ones that mark the keys where two SELECTs differ, by no
   * surplus.
   */
  String tied(Dialect dialect, String one, String other) {
    return marks(
        dialect,
        "cast(null as " + TypeNames.write(dialect, SqlType.INT64) + ")",
        key -> dialect.quote(key.name()),
        "from (" + unmatched(dialect, one, other, null, true) + ") as tied");
  }

  /** With {@code roughly}, floats count as equal if their leading digits are. */
  private String unmatched(
      Dialect dialect, String actual, String expected, @Nullable LocalDate since, boolean roughly) {
    String filter =
        timeKey()
            .filter(key -> since != null)
            .map(
                key ->
                    dialect.quote(key.name())
                        + " >= cast('"
                        + since
                        + "' as "
                        + TypeNames.write(dialect, key.type())
                        + ")")
            .orElse("true");
    String columns =
        list(
            all(),
            column -> {
              String name = dialect.quote(column.name());
              if (roughly && values.contains(column) && isInexact(column)) {
                return "cast("
                    + name
                    + " as "
                    + TypeNames.write(dialect, SqlType.FLOAT32)
                    + ") as "
                    + name;
              }
              return (isComposite(column) ? ValueSql.comparable(dialect, column) + " as " : "")
                  + name;
            });
    String names = list(all(), column -> dialect.quote(column.name()));
    return "select sum(_accrue_side) as _accrue_surplus"
        + names
        + " from (select 1 as _accrue_side"
        + columns
        + " from ("
        + actual
        + "\n) as actual where "
        + filter
        + " union all select -1"
        + columns
        + " from ("
        + expected
        + "\n) as expected where "
        + filter
        + ") as sides"
        + (names.isEmpty() ? "" : " group by " + names.substring(2))
        + " having sum(_accrue_side) <> 0";
  }

  /** Rows in the form of the unmatched ones that mark keys as in flight, by a surplus of 0. */
  String inFlight(Dialect dialect, Function<Column, String> key, String fromAndWhere) {
    return marks(dialect, "0", key, fromAndWhere);
  }

  private String marks(
      Dialect dialect, String surplus, Function<Column, String> key, String fromAndWhere) {
    Function<Column, SqlType> compared =
        value ->
            isComposite(value) && !dialect.has(Capability.COMPARES_NESTED_VALUES)
                ? SqlType.STRING
                : value.type();
    return "select distinct "
        + surplus
        + list(keys, key)
        + list(
            values,
            value -> "cast(null as " + TypeNames.write(dialect, compared.apply(value)) + ")")
        + " "
        + fromAndWhere;
  }

  /** The rows of these queries, with those of one key next to each other. */
  String byKey(Dialect dialect, List<String> queries) {
    String order =
        list(
            all().stream().filter(column -> keys.contains(column) || !isComposite(column)).toList(),
            column -> dialect.quote(column.name()));
    return "select * from ("
        + String.join(" union all ", queries)
        + ") as by_key"
        + (order.isEmpty() ? "" : " order by " + order.substring(2));
  }

  private static boolean isComposite(Column column) {
    return column.type().isNested() || column.type().kind() == SqlType.Kind.JSON;
  }

  private List<Column> all() {
    return Stream.concat(keys.stream(), values.stream()).toList();
  }

  /** Each item after a comma. */
  private static String list(List<Column> columns, Function<Column, String> item) {
    return columns.stream().map(column -> ", " + item.apply(column)).collect(Collectors.joining());
  }
}
