package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.DATETIME;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.INTERVAL;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;
import static java.util.Objects.requireNonNull;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;

/** Series of numbers and moments. They feed UNNEST, so only warehouses make them. */
final class Series {
  private Series() {}

  static void define(FunctionTable table) {
    table
        .define("series")
        .spelt("bq: generate_array(count, count, count?)", Series::integerSeries)
        .spelt("pg duck: generate_series(count, count, count?)", Series::integerSeries)
        .spelt(
            "duck: range(count, count?)",
            s ->
                call(
                    "series",
                    SqlType.array(INT64),
                    s.has(1) ? s.as(0, INT64) : Literal.of(0),
                    apply("-", s.get(1, s.get(0)), 1),
                    Literal.of(1)))
        .spelt(
            "bq: generate_date_array(date, date, interval?)",
            s -> cast(momentSeries(s, DATETIME), SqlType.array(DATE)))
        .spelt(
            "bq: generate_timestamp_array(moment, moment, interval)",
            s -> momentSeries(s, TIMESTAMP))
        .spelt(
            "pg duck: generate_series(moment, moment, interval)",
            s -> {
              SqlType common = Types.common(s.dialect(), s.type(0), s.type(1));
              return momentSeries(
                  s, !common.equals(DATE) ? common : s.in(POSTGRES) ? TIMESTAMP : DATETIME);
            })
        .sql(
            w -> {
              if (w.type(0).isInteger()) {
                return w.fill("generate_array({*})");
              }
              boolean daily =
                  w.get(2) instanceof Literal literal
                      && literal.value() instanceof Interval step
                      && step.months() == 0;
              return daily
                  ? w.fill(
                      "if({0} is null or {1} is null, null, array(select {a}(t) from unnest(generate_timestamp_array(timestamp({0}), timestamp({1}), interval {b} microsecond)) as t order by t))",
                      w.type(0).toString(),
                      Intervals.nominalMicros(
                          (Interval) requireNonNull(((Literal) w.get(2)).value())))
                  : null;
            },
            BIGQUERY)
        .sql(
            w ->
                w.fill(
                    "case when {0} is not null and {1} is not null and {a} is not null then array(select generate_series({0}, {1}, {a})) end",
                    step(w)),
            POSTGRES)
        .sql(
            w ->
                w.type(0).isInteger()
                    ? w.fill("generate_series({*})")
                    : w.fill("generate_series({0}, {1}, {a})", step(w)),
            DUCKDB);
  }

  private static Expr integerSeries(Site site) {
    return call(
        "series",
        SqlType.array(INT64),
        site.as(0, INT64),
        site.as(1, INT64),
        cast(site.get(2, Literal.of(1)), INT64));
  }

  /** A fourth argument says that days and months are those of that zone, which is the session's. */
  private static Expr momentSeries(Site site, SqlType type) {
    Expr step = site.get(2, new Literal(new Interval(0, 1, 0), INTERVAL));
    List<Expr> arguments = new ArrayList<>(List.of(site.as(0, type), site.as(1, type), step));
    if (site.zone().shifts(arguments.get(0))) {
      arguments.add(Literal.of(site.zone().id().getId()));
    }
    return call("series", SqlType.array(type), arguments);
  }

  /** A day in UTC has 24 hours, whatever the session's zone. */
  private static Expr step(CallWriter w) {
    return w.arguments().size() == 3
            && w.type(0).equals(TIMESTAMP)
            && w.get(2) instanceof Literal literal
            && literal.value() instanceof Interval step
            && step.months() == 0
        ? new Literal(new Interval(0, 0, Intervals.nominalMicros(step)), INTERVAL)
        : w.get(2);
  }
}
