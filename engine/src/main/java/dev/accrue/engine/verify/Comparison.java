package dev.accrue.engine.verify;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.write.SqlWriter;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.topology.aggregate.DistinctSketch;
import dev.accrue.warehouse.publish.Partitions;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The SQL that sets a rollup's table against its plain SELECT. The warehouse cancels the rows that
 * are the same on both sides, so only those that may differ leave it.
 */
final class Comparison {
  /** How often the table has a row, less how often the SELECT has it; 0 marks a key in flight. */
  private static final String SURPLUS = "_accrue_surplus";

  private static final double FLOAT_TOLERANCE = 1e-9;

  private final Dialect dialect;
  private final Family family;
  private final Rollup rollup;
  private final @Nullable LocalDate since;
  private final List<Column> keys;
  private final List<Column> values;

  Comparison(Dialect dialect, Family family, Rollup rollup, @Nullable LocalDate since) {
    this.dialect = dialect;
    this.family = family;
    this.rollup = rollup;
    this.since = since;
    List<Column> columns = rollup.table().columns();
    keys = columns.stream().filter(column -> rollup.keyColumns().contains(column.name())).toList();
    values =
        columns.stream()
            .filter(column -> !keys.contains(column))
            .filter(
                column ->
                    output(column)
                        .descendants()
                        .noneMatch(
                            expr ->
                                expr instanceof Expr.Call call
                                    && (Functions.readsClock(call) || Functions.isVolatile(call))))
            .toList();
  }

  List<Column> keys() {
    return keys;
  }

  /** The other columns, but for those that depend on when a row was published. */
  List<Column> values() {
    return values;
  }

  Optional<Column> timeKey() {
    return keys.stream().filter(key -> key.type().hasDate()).findFirst();
  }

  /** The relative difference that a column's values may have. */
  double tolerance(Column column) {
    Grouping grouping = family.groupings().get(rollup.grouping());
    boolean approximate =
        output(column)
            .descendants()
            .anyMatch(
                expr ->
                    expr instanceof Expr.ColumnRef ref
                        && ref.id() >= grouping.keys().size()
                        && grouping.accumulators().get(ref.id() - grouping.keys().size()).kind()
                            == Accumulator.Kind.APPROX_DISTINCT);
    if (approximate) {
      return DistinctSketch.TOLERANCE;
    }
    // A decimal with no stated precision is rounded where each warehouse sees fit.
    return column.type().isFloat() || column.type().equals(SqlType.decimal(0, 0))
        ? FLOAT_TOLERANCE
        : 0;
  }

  String unmatchedRows(String expected) {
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
            column ->
                (isComposite(column) ? RawEvents.comparable(dialect, column) + " as " : "")
                    + dialect.quote(column.name()));
    String names = list(all(), column -> dialect.quote(column.name()));
    return "select sum(_accrue_side) as "
        + SURPLUS
        + names
        + " from (select 1 as _accrue_side"
        + columns
        + " from "
        + dialect.quote(rollup.table().name())
        + " where "
        + Partitions.everyRow(dialect, rollup.table(), "")
        + " and "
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

  /**
   * The surplus, the keys and the values of the unmatched rows, and the keys of the events in
   * flight.
   */
  String byKey(TableName unmatched, Optional<String> eventsInFlight) {
    StringBuilder sql =
        new StringBuilder("select * from (select * from " + dialect.quote(unmatched));
    if (eventsInFlight.isPresent()) {
      for (Feed feed : family.groupings().get(rollup.grouping()).feeds()) {
        sql.append(" union all select distinct 0")
            .append(list(keys, key -> overEvents(withKeys(output(key), feed))))
            .append(
                list(
                    values,
                    value ->
                        "cast(null as "
                            + TypeNames.write(
                                dialect,
                                isComposite(value) && dialect != Dialect.DUCKDB
                                    ? SqlType.STRING
                                    : value.type())
                            + ")"))
            .append(" from ")
            .append(eventsInFlight.get())
            .append(" as in_flight where ")
            .append(overEvents(feed.filter()));
      }
    }
    return sql
        + ") as by_key"
        + (keys.isEmpty()
            ? ""
            : " order by " + list(keys, key -> dialect.quote(key.name())).substring(2));
  }

  private static Expr withKeys(Expr output, Feed feed) {
    return output instanceof Expr.ColumnRef key
        ? feed.keys().get(key.id())
        : output.mapChildren(child -> withKeys(child, feed));
  }

  private String overEvents(Expr expr) {
    return SqlWriter.write(
        expr, dialect, input -> dialect.quote(family.inputs().get(input).name()));
  }

  private static boolean isComposite(Column column) {
    return column.type().isNested() || column.type().kind() == SqlType.Kind.JSON;
  }

  private Expr output(Column column) {
    return rollup.outputs().get(rollup.table().columns().indexOf(column));
  }

  private List<Column> all() {
    return Stream.concat(keys.stream(), values.stream()).toList();
  }

  /** Each item after a comma. */
  private static String list(List<Column> columns, Function<Column, String> item) {
    return columns.stream().map(column -> ", " + item.apply(column)).collect(Collectors.joining());
  }
}
