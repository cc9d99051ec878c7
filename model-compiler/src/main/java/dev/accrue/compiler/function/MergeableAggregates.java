package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.isNull;
import static dev.accrue.compiler.function.Exprs.not;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.BOOLEAN;
import static dev.accrue.compiler.type.SqlType.BYTES;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.INT32;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.JSON;
import static dev.accrue.compiler.type.SqlType.STRING;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.SortKey;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Aggregates that are expressions over the few whose partial results merge, which are named as the
 * stream's accumulators are.
 */
final class MergeableAggregates {
  private MergeableAggregates() {}

  static void define(FunctionTable table) {
    table
        .define("count")
        .spelt(
            "count(any?)",
            s -> s.has(0) ? s.aggregate("count", INT64, counted(s)) : s.aggregate("count", INT64))
        .spelt("duck: count_star()", s -> s.aggregate("count", INT64))
        .spelt("bq: countif(boolean)", s -> countIf(s, s.get(0)))
        .spelt("duck: count_if, countif(boolean)", s -> sum(s, cast(s.get(0), INT32)))
        .sql(
            w -> w.fill(w.arguments().isEmpty() ? "count(*){over}" : "count({distinct}{0}){over}"));
    table
        .define("sum")
        .spelt("sum(number)", s -> sum(s, s.get(0)))
        .spelt("duck: sum(boolean)", s -> sum(s, cast(s.get(0), INT32)))
        .sql(MergeableAggregates::writeSum);
    table.spell("avg(number)", MergeableAggregates::average);
    table.spell("duck: mean(number)", MergeableAggregates::average);
    extreme(table, "min", "and")
        .spelt("min(value)", MergeableAggregates::minimum)
        .spelt("any_value(value)", MergeableAggregates::anyValue);
    extreme(table, "max", "or").spelt("max(value)", s -> s.aggregate("max", s.type(0), s.get(0)));
    table.spell(
        "bq: logical_and, logical_or(boolean)",
        s -> s.aggregate(s.name().endsWith("or") ? "max" : "min", BOOLEAN, s.get(0)));
    table.spell(
        "rs pg duck: bool_and, bool_or, every(boolean)",
        s -> s.aggregate(s.name().endsWith("or") ? "max" : "min", BOOLEAN, s.get(0)));
    table
        .define("squared_deviations")
        .spelt("variance, var_samp, var_pop(float)", MergeableAggregates::variance)
        .spelt("stddev, stddev_samp, stddev_pop(float)", s -> apply("sqrt", variance(s)))
        .sql("var_pop({distinct}{0}){over} * count({distinct}{0}){over}");
    for (String end : List.of("min", "max")) {
      table
          .define(end + "_by")
          .spelt("bq: " + end + "_by(any, value)", s -> by(s, end, s.get(0), s.get(1)))
          .spelt(
              "duck: " + end + "_by, arg_" + end + ", arg" + end + "(any, value)",
              s -> by(s, end, s.get(0), when(not(isNull(s.get(0))), s.get(1))))
          .spelt("duck: arg_" + end + "_null(any, value)", s -> by(s, end, s.get(0), s.get(1)))
          .sql(w -> writeBy(w, end.equals("max")));
    }
    table
        .define("approx_distinct")
        .spelt(
            "bq rs duck: approx_count_distinct(any)",
            s -> s.aggregate("approx_distinct", INT64, Comparisons.asKey(s.dialect(), s.get(0))))
        // An exact count is within every tolerance, and DuckDB's own estimate is not.
        .sql("count(distinct {0}){over}")
        .sql("approx_count_distinct({0}){over}", BIGQUERY);
  }

  private static Entry extreme(FunctionTable table, String name, String connective) {
    return table
        .define(name)
        .sql(
            w -> {
              if (w.type().equals(BOOLEAN)) {
                return w.fill((w.on(BIGQUERY) ? "logical_" : "bool_") + connective + "({0}){over}");
              }
              if (w.type().equals(BYTES) && w.on(POSTGRES)) {
                return w.fill(
                    "decode(" + name + "(encode({0}, 'hex') collate \"C\"){over}, 'hex')");
              }
              return w.uncollated(
                  w.fill(
                      name + "({a}){over}",
                      CallWriter.collated(w.target(), w.type(), w.sql(w.get(0)))));
            });
  }

  private static Expr counted(Site site) {
    return site.distinct() ? Comparisons.asKey(site.dialect(), site.get(0)) : site.get(0);
  }

  private static Expr countIf(Site site, Expr condition) {
    return site.aggregate("count", INT64, when(condition, Literal.of(1)));
  }

  private static Expr sum(Site site, Expr value) {
    SqlType type = value.type();
    if (type.isFloat()) {
      Expr sum = site.aggregate("sum", FLOAT64, cast(value, FLOAT64));
      return site.in(POSTGRES) ? cast(sum, type) : sum;
    }
    boolean wide = site.in(DUCKDB) || (site.in(POSTGRES) && type.equals(INT64));
    return site.aggregate(
        "sum",
        !type.isInteger()
            ? Decimals.ofSum(site.dialect(), type)
            : wide ? Decimals.WIDE_INTEGER : INT64,
        value);
  }

  /** The sum is wide enough that it can't overflow where the average itself doesn't. */
  private static Expr average(Site site) {
    Expr value = site.get(0);
    SqlType type = value.type();
    Expr sum =
        type.isInteger()
            ? site.aggregate("sum", type.equals(INT64) ? Decimals.WIDE_INTEGER : INT64, value)
            : type.isFloat()
                ? site.aggregate("sum", FLOAT64, cast(value, FLOAT64))
                : sum(site, value);
    Expr count = Conditionals.nullIfZero(site.aggregate("count", INT64, value));
    if (type.isFloat() || site.in(DUCKDB) || (site.in(BIGQUERY) && type.isInteger())) {
      return apply("/", cast(sum, FLOAT64), cast(count, FLOAT64));
    }
    if (site.in(REDSHIFT)) {
      return sum.type().isInteger()
          ? apply("div", sum, count)
          : cast(
              apply("truncating_divide", sum, Decimals.exact(count)),
              type.isInteger() ? INT64 : sum.type());
    }
    return Arithmetic.divide(site.dialect(), Decimals.exact(sum), count);
  }

  /** In BigQuery a NaN is the result of MIN as it is of MAX. */
  private static Expr minimum(Site site) {
    return site.in(BIGQUERY) && site.type(0).isFloat()
        ? Arithmetic.negate(site.aggregate("max", site.type(0), Arithmetic.negate(site.get(0))))
        : site.aggregate("min", site.type(0), site.get(0));
  }

  /** The lowest value will do, and is the same in the stream and in every warehouse. */
  private static Expr anyValue(Site site) {
    SqlType type = site.type(0);
    boolean ordered = !type.isNested() && type.kind() != Kind.JSON && type.kind() != Kind.OTHER;
    return ordered && site.order().isEmpty()
        ? site.aggregate("min", type, site.get(0))
        : site.orderedAggregate("any_value", type, site.get(0));
  }

  private static Expr variance(Site site) {
    Expr count = site.aggregate("count", INT64, site.get(0));
    Expr divisor =
        Conditionals.nullIfZero(site.name().endsWith("pop") ? count : apply("-", count, 1));
    return apply(
        "/", site.aggregate("squared_deviations", FLOAT64, site.get(0)), cast(divisor, FLOAT64));
  }

  private static Expr by(Site site, String end, Expr value, Expr key) {
    return site.aggregate(end + "_by", value.type(), value, key);
  }

  private static String writeSum(CallWriter w) {
    if (w.on(BIGQUERY) || w.on(REDSHIFT)) {
      // Here a sum of integers is an integer, and fails where that overflows.
      boolean widens = w.type(0).isInteger() && !w.type().isInteger();
      Expr term =
          widens || !Casts.sameIn(BIGQUERY, w.type(0), w.type())
              ? cast(w.get(0), w.type())
              : w.get(0);
      return w.fill("sum({distinct}{a}){over}", term);
    }
    String sum = w.fill("sum({distinct}{0}){over}");
    return w.type().isFloat() ? sum : w.typed(sum);
  }

  private static @Nullable String writeBy(CallWriter w, boolean descending) {
    List<SortKey> keys = new ArrayList<>(List.of(new SortKey(w.get(1), descending, false)));
    if (!w.type().isNested() && !w.type().equals(JSON)) {
      keys.add(new SortKey(w.get(0), descending, !descending));
    }
    String order = w.order(keys);
    if (w.on(DUCKDB)) {
      return w.fill("first({0} order by {a}) filter (where {1} is not null){over}", order);
    }
    if (w.on(REDSHIFT) || !w.over().isEmpty()) {
      return null;
    }
    return w.on(BIGQUERY)
        ? w.fill(
            "array_agg(if({1} is null, null, struct({0} as v)) ignore nulls order by {a} limit 1)[safe_offset(0)].v",
            order)
        : w.fill(
            "(array_agg({b} order by {a}) filter (where {1} is not null))[1]",
            order, w.type().equals(STRING) ? w.fill("cast({0} as text)") : w.get(0));
  }
}
