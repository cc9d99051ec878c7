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
                      "array(select {a}(t) from unnest(generate_timestamp_array(timestamp({0}), timestamp({1}), interval {b} microsecond)) as t order by t)",
                      w.type(0).toString(),
                      Intervals.nominalMicros(
                          (Interval) requireNonNull(((Literal) w.get(2)).value())))
                  : null;
            },
            BIGQUERY)
        .sql(
            "case when {0} is not null and {1} is not null and {2} is not null then array(select generate_series({0}, {1}, {2})) end",
            POSTGRES)
        .sql("generate_series({*})", DUCKDB);
  }

  private static Expr integerSeries(Site site) {
    return call(
        "series",
        SqlType.array(INT64),
        site.as(0, INT64),
        site.as(1, INT64),
        cast(site.get(2, Literal.of(1)), INT64));
  }

  private static Expr momentSeries(Site site, SqlType type) {
    return call(
        "series",
        SqlType.array(type),
        site.as(0, type),
        site.as(1, type),
        site.get(2, new Literal(new Interval(0, 1, 0), INTERVAL)));
  }
}
