package dev.accrue.engine.refresh;

import static dev.accrue.compiler.rollup.StreamedSource.OFFSET_COLUMN;
import static dev.accrue.compiler.rollup.StreamedSource.PARTITION_COLUMN;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.write.SqlWriter;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.publish.ValueSql;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Pairs the rows that an import offers with the events that the raw table has. What is left on one
 * side is history, and on the other late events, unless a loader changed the events as it stored
 * them. Then the two look alike, and importing would count them twice.
 */
final class Overlap {
  /** The condition that a row of {@link #pair} is one that the raw table lacks. */
  static final String ONLY_OFFERED = "_accrue_landed = 0 and _accrue_paired = 0";

  /** So many events may be late, with nothing to show that they came after the loader stopped. */
  private static final int UNEXPLAINED_EVENTS = 10;

  private static final String BOTH_SIDES = "min(_accrue_landed) < max(_accrue_landed)";

  private final Warehouse warehouse;
  private final Dialect dialect;
  private final TableName from;
  private final List<Column> columns;
  private final Column time;
  private final List<Column> key;

  /** With no {@code key}, whole rows are compared. */
  Overlap(
      Warehouse warehouse, TableName from, List<Column> columns, Column time, List<Column> key) {
    this.warehouse = warehouse;
    this.dialect = warehouse.dialect();
    this.from = from;
    this.columns = columns;
    this.time = time;
    this.key = key;
  }

  /**
   * A query of the rows of both sides, marked by {@code _accrue_landed} and {@code _accrue_paired}.
   * It counts repeats, like the EXCEPT ALL that BigQuery and Redshift lack.
   *
   * @param period the condition that the offered rows meet
   */
  String pair(String offered, RawEvents raw, String period) {
    String names = raw.names(columns);
    String place = PARTITION_COLUMN + ", " + OFFSET_COLUMN;
    // A key finds its event even if the loader's time for it is in another period.
    String landed = raw.select(names + ", 1, " + place, key.isEmpty() ? period : "true");
    return """
        select * from (
          select %1$s, _accrue_landed, %2$s,
            case when row_number() over (partition by %3$s, _accrue_landed order by %2$s)
              <= count(*) over (partition by %3$s) - count(*) over (partition by %3$s, _accrue_landed)
              then 1 else 0 end as _accrue_paired
          from (
            select %1$s, 0 as _accrue_landed, cast(null as bigint) as %6$s, cast(null as bigint) as %7$s
            from %4$s union all %5$s
          ) as sides
        ) as counted where _accrue_paired = 1 or %8$s"""
        .formatted(
            names,
            place,
            comparable(key.isEmpty() ? columns : key),
            offered,
            landed,
            PARTITION_COLUMN,
            OFFSET_COLUMN,
            period);
  }

  /** Takes a table of what {@link #pair} gave. */
  void requireAgreement(String paired) {
    long pairs = number("select count(*) from " + paired + " where _accrue_paired = 1") / 2;
    String unpaired = "(select * from " + paired + " where _accrue_paired = 0) as unpaired";
    List<Column> exact = columns.stream().filter(Overlap::isExact).toList();
    if (!key.isEmpty()) {
      requireTellingKey(paired);
      // The key is trusted unless it misses more copies than it finds, as a rounded time would.
      requireNoneAlike(unpaired, "second", exact, pairs);
      return;
    }
    requireNoneAlike(unpaired, "second", exact, 0);
    String suspects = pairs == 0 ? unpaired : passedOver(paired);
    requireNoneAlike(suspects, "second", List.of(), 0);
    requireNoneAlike(suspects, "day", exact, 0);
    long among =
        number(
            """
            select count(*) from %1$s
            cross join (select min(%2$s) as _accrue_first, max(%2$s) as _accrue_last from %3$s where %4$s) as span
            where _accrue_landed = 1 and %2$s between _accrue_first and _accrue_last"""
                .formatted(suspects, dialect.quote(time.name()), paired, ONLY_OFFERED));
    if (among > UNEXPLAINED_EVENTS) {
      throw disagreement("it has no equal row for " + among + " events from its own period");
    }
  }

  /** A loader reads a partition in order, so it saw every event before one that it stored. */
  private String passedOver(String paired) {
    return """
        (select events.* from %1$s as events
          left join (select %2$s as number, max(%3$s) as reached from %1$s where _accrue_paired = 1 group by 1) as loader
            on loader.number = events.%2$s
          where _accrue_paired = 0 and (_accrue_landed = 0 or events.%3$s < loader.reached)) as suspects"""
        .formatted(paired, PARTITION_COLUMN, OFFSET_COLUMN);
  }

  /** Looks for rows of both sides that agree in a unit of time and in the given columns. */
  private void requireNoneAlike(String rows, String unit, List<Column> same, long allowed) {
    List<Column> others = columns.stream().filter(column -> !same.contains(column)).toList();
    String groups =
        "select sum(_accrue_landed) as events, min(%s) as example%s from %s group by %s having %s"
            .formatted(
                dialect.quote(time.name()),
                each(others, c -> ", " + differs(c) + " as differs_" + columns.indexOf(c), ""),
                rows,
                truncatedTime(unit) + each(same, column -> ", " + comparable(column), ""),
                BOTH_SIDES);
    Batch found =
        warehouse.query(
            "select cast(coalesce(sum(events), 0) as bigint), min(example)%s from (%s) as alike"
                .formatted(
                    each(others, c -> ", min(differs_" + columns.indexOf(c) + ")", "")
                        + each(others, c -> ", max(differs_" + columns.indexOf(c) + ")", ""),
                    groups));
    long events = found.vector(0).getLong(0);
    if (events > allowed) {
      Object example = found.vector(1).get(0);
      List<Column> always = flagged(others, found, 2);
      List<Column> differing =
          always.isEmpty() ? flagged(others, found, 2 + others.size()) : always;
      throw disagreement(
          events
              + " of the topic's events look like rows of the table"
              + (differing.isEmpty()
                  ? ""
                  : ", but differ in " + each(differing, Column::name, ", "))
              + (example == null
                  ? ""
                  : " (the first at " + ValueText.format(time.type(), example) + ")"));
    }
  }

  private static List<Column> flagged(List<Column> columns, Batch found, int first) {
    return columns.stream()
        .filter(column -> found.vector(first + columns.indexOf(column)).getLong(0) == 1)
        .toList();
  }

  /** Which of a key's rows the topic has must not be left to chance. */
  private void requireTellingKey(String paired) {
    long unclear =
        number(
            """
            select count(*) from (
              select 1 as one from (
                select *, dense_rank() over (partition by %2$s, _accrue_landed order by %3$s) as _accrue_version from %1$s
              ) as versions group by %2$s
              having %4$s and (max(case when %5$s then 1 else 0 end) = 1 or (
                max(case when _accrue_landed = 0 then _accrue_version end) > 1 and sum(_accrue_landed) * 2 < count(*)))
            ) as unclear"""
                .formatted(
                    paired,
                    comparable(key),
                    comparable(columns),
                    BOTH_SIDES,
                    each(key, column -> dialect.quote(column.name()) + " is null", " and ")));
    if (unclear > 0) {
      throw new AccrueException(
              ErrorCode.IMPORT,
              "--key %s doesn't identify an event: %s of its values are NULL, or stand for several rows of %s that differ"
                  .formatted(each(key, Column::name, ","), unclear, from))
          .withHelp("add columns to --key; nothing was imported");
    }
  }

  private AccrueException disagreement(String evidence) {
    return new AccrueException(
            ErrorCode.IMPORT,
            from
                + " doesn't match the topic where they overlap, so events could count twice: "
                + evidence)
        .withHelp(
            "nothing was imported; name the columns that identify an event, and that the table kept exactly, with --key");
  }

  /** Loaders round times and floats. */
  private static boolean isExact(Column column) {
    SqlType.Kind kind = column.type().kind();
    return !column.type().isFloat()
        && kind != SqlType.Kind.TIMESTAMP
        && kind != SqlType.Kind.DATETIME
        && kind != SqlType.Kind.TIME;
  }

  private String differs(Column column) {
    return "case when count(distinct %1$s) + max(case when %2$s is null then 1 else 0 end) > 1 then 1 else 0 end"
        .formatted(comparable(column), dialect.quote(column.name()));
  }

  private String truncatedTime(String unit) {
    String name = dialect.quote(time.name());
    if (time.type().kind() == SqlType.Kind.DATE) {
      return name;
    }
    Expr moment = Exprs.cast(new Expr.ColumnRef(0, time.type()), SqlType.DATETIME);
    List<Expr> arguments = List.of(Expr.Literal.of(unit), moment);
    return SqlWriter.write(
        Functions.bind(Dialect.DUCKDB, "date_trunc", arguments), dialect, column -> name);
  }

  private String comparable(Column column) {
    return ValueSql.comparable(dialect, column);
  }

  private String comparable(List<Column> some) {
    return each(some, this::comparable, ", ");
  }

  private static String each(List<Column> some, Function<Column, String> text, String separator) {
    return some.stream().map(text).collect(Collectors.joining(separator));
  }

  private long number(String sql) {
    return warehouse.query(sql).vector(0).getLong(0);
  }
}
