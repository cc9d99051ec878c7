package dev.accrue.engine.jobs;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.job.Trend;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Asks whether a table knows of events that its model's SELECT doesn't. The table may also be
 * behind, so a value that differs proves nothing where a count or a version has moved on.
 */
final class HistorySql {
  private final WarehouseJob job;
  private final Dialect dialect;
  private final List<Column> keys;
  private final List<Trend> trends;
  private final List<Column> others;

  /**
   * @param existing the table's columns, which may be those of another definition
   */
  HistorySql(WarehouseJob job, Dialect dialect, List<Column> existing) {
    this.job = job;
    this.dialect = dialect;
    Predicate<Column> shared =
        column -> existing.stream().anyMatch(old -> isComparable(old, column));
    keys = job.identity().stream().filter(shared).toList();
    trends =
        job.trends().stream()
            .filter(trend -> shared.test(trend.column()) && !keys.contains(trend.column()))
            .toList();
    others =
        job.repeatableColumns().stream()
            .filter(shared)
            .filter(column -> Rewrites.canBeKey(column.type()))
            .filter(column -> !keys.contains(column))
            .toList();
  }

  /** A row if it does. Both arguments are relations. */
  String lostRows(String kept, String fresh) {
    String columns =
        Stream.of(keys.stream(), trends.stream().map(Trend::column), others.stream())
            .flatMap(part -> part)
            .distinct()
            .map(column -> ", " + name(column))
            .collect(joining());
    return """
        select 1 as found, count(*) as compared from (
          select 1 as _accrue_side%1$s from %2$s as kept
          union all
          select -1%1$s from %3$s as fresh
        ) as sides%4$s
        having %5$s
        limit 1"""
        .formatted(
            columns,
            kept,
            fresh,
            keys.isEmpty()
                ? ""
                : keys.stream().map(this::name).collect(joining(", ", "\ngroup by ", "")),
            String.join(" or ", losses()));
  }

  private List<String> losses() {
    boolean counts = has(Trend.Kind.COUNT);
    // A table that dbt has built may have a key twice, which is no history.
    List<String> losses =
        new ArrayList<>(
            List.of(job.query().keepsLatest() ? "min(_accrue_side) = 1" : "sum(_accrue_side) > 0"));
    List<String> gains = new ArrayList<>(List.of("sum(_accrue_side) < 0"));
    for (Trend trend : trends) {
      if (trend.kind() != Trend.Kind.SUM || !counts) {
        losses.add(isAhead(trend, 1));
        gains.add(isAhead(trend, -1));
      }
    }
    if (!counts && !has(Trend.Kind.VERSION) && !others.isEmpty()) {
      losses.add(
          "((%s) and not coalesce(%s, false))"
              .formatted(
                  others.stream().map(this::differs).collect(joining(" or ")),
                  String.join(" or ", gains)));
    }
    return losses;
  }

  private boolean has(Trend.Kind kind) {
    return trends.stream().anyMatch(trend -> trend.kind() == kind);
  }

  private String isAhead(Trend trend, int side) {
    String one = on(side, trend.column());
    String other = on(-side, trend.column());
    String form =
        switch (trend.kind()) {
          case COUNT -> "sum(%s) > sum(%s)";
          case SUM ->
              "abs(sum(%s)) > abs(sum(%s))"
                  + (trend.column().type().isFloat() ? " * 1.000000001" : "");
          case VERSION, MAX -> "max(%s) > max(%s)";
          case MIN -> "min(%s) < min(%s)";
        };
    return form.formatted(one, other);
  }

  /** Whether the table has a value that the SELECT lacks. */
  private String differs(Column column) {
    return (column.type().isFloat()
            ? "abs(sum(_accrue_side * %1$s)) > 0.000000001 * sum(abs(%1$s))"
            : "count(distinct %s) > count(distinct %s)")
        .formatted(name(column), on(-1, column));
  }

  private String on(int side, Column column) {
    return "case when _accrue_side = " + side + " then " + name(column) + " end";
  }

  private String name(Column column) {
    return dialect.quote(column.name());
  }

  private static boolean isComparable(Column old, Column column) {
    return old.name().equalsIgnoreCase(column.name())
        && (old.type().kind() == column.type().kind()
            || (old.type().isNumeric() && column.type().isNumeric()));
  }
}
