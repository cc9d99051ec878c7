package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.and;
import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.isNull;
import static dev.accrue.compiler.function.Exprs.not;
import static dev.accrue.compiler.function.Exprs.real;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.BYTES;
import static dev.accrue.compiler.type.SqlType.FLOAT32;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.STRING;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.SortKey;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Aggregates whose partial results the stream can't merge, so that only warehouses compute them.
 */
final class WarehouseAggregates {
  /** These keep NULLs, so a filter can't become a NULL argument. */
  private static final Set<String> KEEP_NULLS = Set.of("array_agg", "first");

  private WarehouseAggregates() {}

  static void define(FunctionTable table) {
    table
        .define("string_agg")
        .spelt("bq pg duck: string_agg(any, chars?)", s -> stringAgg(s, ","))
        .spelt("duck: group_concat, listagg(any, chars?)", s -> stringAgg(s, ","))
        .spelt("rs: listagg(any, chars?)", s -> stringAgg(s, ""))
        .sql(
            w ->
                w.uncollated(
                    w.fill(
                        "string_agg({distinct}{a}, {1}{order}){over}",
                        CallWriter.collated(w.target(), STRING, w.sql(w.get(0))))))
        .sql(
            w ->
                w.fill(
                    "listagg({distinct}{0}, {1})"
                        + (w.aggregate().order().isEmpty() ? "" : " within group (order by {a})")
                        + "{over}",
                    w.order(w.aggregate().order())),
            REDSHIFT);
    table
        .define("array_agg")
        .spelt(
            "bq pg duck: array_agg(any)",
            s -> s.orderedAggregate("array_agg", SqlType.array(s.type(0)), s.get(0)))
        .spelt(
            "duck: list(any)",
            s -> s.orderedAggregate("array_agg", SqlType.array(s.type(0)), s.get(0)))
        .spelt(
            "bq: array_agg ignore nulls(any)",
            s ->
                new AggregateCall(
                    "array_agg",
                    s.arguments(),
                    s.distinct(),
                    present(s.filter(), s.get(0)),
                    s.order(),
                    SqlType.array(s.type(0))))
        .sql(WarehouseAggregates::writeArrayAgg, BIGQUERY, POSTGRES, DUCKDB);
    table
        .define("array_concat_agg")
        .spelt(
            "bq: array_concat_agg(array)",
            s -> s.orderedAggregate("array_concat_agg", s.type(0), s.get(0)))
        .sql("array_concat_agg({0}{order}){over}", BIGQUERY)
        .sql("flatten(array_agg({0}{order}) filter (where {0} is not null){over})", DUCKDB);
    table
        .define("first")
        .spelt("duck: first, arbitrary(any)", s -> s.orderedAggregate("first", s.type(0), s.get(0)))
        .spelt(
            "duck: last(any)",
            s -> {
              if (s.order().isEmpty()) {
                throw s.unsupported("without ORDER BY");
              }
              List<SortKey> reversed =
                  s.order().stream()
                      .map(key -> new SortKey(key.expr(), !key.descending(), !key.nullsFirst()))
                      .toList();
              return new AggregateCall(
                  "first", s.arguments(), s.distinct(), s.filter(), reversed, s.type(0));
            })
        .sql(w -> w.fill("first({0}{order}){a}{over}", filter(w, w.aggregate().filter())), DUCKDB)
        .sql(
            w -> w.fill("(array_agg({0}{order}){a}{over})[1]", filter(w, w.aggregate().filter())),
            POSTGRES);
    table
        .define("any_value")
        .sql("any_value({0}{order}){over}")
        .sql(
            w -> w.aggregate().order().isEmpty() ? w.fill("any_value({0}){over}") : null,
            BIGQUERY,
            REDSHIFT)
        .sql(
            w ->
                w.type().kind() == Kind.ARRAY
                    ? null
                    : w.fill("(array_agg({0}{order}) filter (where {0} is not null){over})[1]"),
            POSTGRES);
    definePercentiles(table);
    for (String name : List.of("corr", "covar_pop", "covar_samp")) {
      table
          .define(name)
          .spelt(
              "bq pg duck: " + name + "(float, float)",
              s -> s.aggregate(name, FLOAT64, s.get(0), s.get(1)))
          .sql(name + "({0}, {1}){over}", BIGQUERY, POSTGRES, DUCKDB);
    }
    for (String name : List.of("bit_and", "bit_or")) {
      table
          .define(name)
          .spelt(name + "(integer)", s -> s.aggregate(name, s.type(0), s.get(0)))
          .sql(name + "({0}){over}");
    }
  }

  private static void definePercentiles(FunctionTable table) {
    percentile(table, "cont")
        .spelt("rs duck: median(number)", s -> percentile(s, "cont", s.get(0), 0.5))
        .spelt(
            "duck: quantile_cont(number, fraction)",
            s -> percentile(s, "cont", s.get(0), s.constantNumber(1).doubleValue()));
    percentile(table, "disc")
        .spelt(
            "duck: quantile_disc, quantile, approx_quantile(number, fraction)",
            s -> percentile(s, "disc", s.get(0), s.constantNumber(1).doubleValue()));
    table
        .define("approx_quantiles")
        .spelt(
            "bq: approx_quantiles(number, count)",
            s -> {
              long parts = s.constantNumber(1).longValue();
              if (parts < 1 || parts > 10_000 || s.distinct()) {
                throw s.unsupported("with DISTINCT, or outside 1 to 10,000 quantiles");
              }
              return s.aggregate(
                  "approx_quantiles", SqlType.array(s.type(0)), s.get(0), Literal.of(parts));
            })
        .sql(
            w -> {
              long parts = (Long) requireNonNull(((Literal) w.get(1)).value());
              String fractions =
                  LongStream.rangeClosed(0, parts)
                      .mapToObj(i -> Double.toString((double) i / (double) parts))
                      .collect(joining(", "));
              return w.pick(
                      "approx_quantiles({0}, {#1})",
                      "",
                      "percentile_disc(cast(array[{a}] as double precision[])) within group (order by {0})",
                      "quantile_disc({0}, [{a}])",
                      fractions)
                  + w.over();
            },
            BIGQUERY,
            POSTGRES,
            DUCKDB);
  }

  /** BigQuery has percentiles only over windows, and PostgreSQL only over groups. */
  private static Entry percentile(FunctionTable table, String kind) {
    String name = "percentile_" + kind;
    return table
        .define(name)
        .spelt(
            "bq: " + name + "(number, fraction)",
            s -> percentile(s, kind, s.get(0), s.constantNumber(1).doubleValue()))
        .spelt(
            "rs pg duck: " + name + "(fraction)",
            s -> {
              if (s.order().size() != 1 || (s.order().get(0).descending() && kind.equals("disc"))) {
                throw s.unsupported("without WITHIN GROUP and one ascending key");
              }
              double fraction = s.constantNumber(0).doubleValue();
              return percentile(
                  s,
                  kind,
                  s.order().get(0).expr(),
                  s.order().get(0).descending() ? 1 - fraction : fraction);
            })
        .sql(
            w -> {
              if (w.on(BIGQUERY) && w.over().isEmpty()) {
                return percentileFromArray(w, kind);
              }
              if (w.on(POSTGRES) && !w.over().isEmpty()) {
                return null;
              }
              String within = name + "({a}) within group (order by {0}){over}";
              return w.pick(
                  name + "({0}, {a}){over}",
                  within,
                  within,
                  "quantile_" + kind + "({0}, {a}){over}",
                  requireNonNull(((Literal) w.get(1)).value()));
            });
  }

  /** A group whose values pass BigQuery's limit for a row fails there; none is approximated. */
  private static String percentileFromArray(CallWriter w, String kind) {
    Object fraction = requireNonNull(((Literal) w.get(1)).value());
    String sorted = w.fill("array_agg({0} ignore nulls order by {0})");
    if (kind.equals("disc")) {
      return w.fill(
          "{a}[safe_ordinal(greatest(1, cast(ceil({b} * count({0})) as int64)))]",
          sorted, fraction);
    }
    String place = w.fill("({a} * (count({0}) - 1))", fraction);
    String below = w.fill("{a}[safe_offset(cast(floor{b} as int64))]", sorted, place);
    String above = w.fill("{a}[safe_offset(cast(ceil{b} as int64))]", sorted, place);
    return w.fill("if({a} = {b}, {a}, {a} + ({b} - {a}) * ({c} - floor{c}))", below, above, place);
  }

  private static Expr percentile(Site site, String kind, Expr value, double fraction) {
    if (fraction < 0 || fraction > 1 || site.distinct()) {
      throw site.unsupported("with DISTINCT, or a fraction outside 0 to 1");
    }
    SqlType type = value.type();
    if (kind.equals("cont")
        && site.in(DUCKDB)
        && type.kind() == Kind.DECIMAL
        && !type.equals(Decimals.WIDE_INTEGER)) {
      // DuckDB interpolates a decimal's digits as an integer, and drops the fraction.
      Expr digits =
          apply("round", apply("*", cast(value, FLOAT64), real(Math.pow(10, type.scale()))));
      Expr between = apply("trunc", percentile(site, kind, digits, fraction));
      return cast(Decimals.scaled(cast(between, Decimals.WIDE_INTEGER), type.scale()), type);
    }
    Expr term = kind.equals("cont") ? cast(value, FLOAT64) : value;
    Expr result = site.aggregate("percentile_" + kind, term.type(), term, real(fraction));
    return site.in(DUCKDB) && type.equals(FLOAT32) ? cast(result, type) : result;
  }

  private static Expr stringAgg(Site site, String separator) {
    if (site.type(0).equals(BYTES)) {
      throw site.unsupported("for bytes");
    }
    Expr text = site.print(site.get(0));
    if (site.distinct() && site.order().stream().anyMatch(key -> !key.expr().equals(text))) {
      throw site.unsupported("with DISTINCT and an order by anything but its text");
    }
    return site.orderedAggregate("string_agg", STRING, text, site.get(1, Literal.of(separator)));
  }

  private static Expr present(@Nullable Expr filter, Expr value) {
    return and(filter == null ? Literal.TRUE : filter, not(isNull(value)));
  }

  private static String filter(CallWriter w, @Nullable Expr condition) {
    return condition == null ? "" : " filter (where " + w.sql(condition) + ")";
  }

  private static String writeArrayAgg(CallWriter w) {
    Expr filter = w.aggregate().filter();
    if (w.on(BIGQUERY)
        && filter == null
        && w.aggregate().distinct()
        && w.aggregate().order().stream().anyMatch(key -> key.nullsFirst() == key.descending())) {
      // No key can put the NULL at the other end of distinct values, so it is added there.
      return w.fill(
          "if(countif({0} is null) = 0, {a}, array_concat("
              + (w.aggregate().order().get(0).nullsFirst()
                  ? "{type}[null], ifnull({a}, {type}[])"
                  : "ifnull({a}, {type}[]), {type}[null]")
              + "))",
          w.fill("array_agg(distinct {0} ignore nulls{order})"));
    }
    if (w.on(BIGQUERY)) {
      // BigQuery's arrays hold no NULLs, so dropping them is its way to filter.
      boolean onlyNulls = filter == null || filter.equals(not(isNull(w.get(0))));
      return w.fill(
          filter == null
              ? "array_agg({distinct}{a}{order}){over}"
              : "array_agg({distinct}{a} ignore nulls{order}){over}",
          filter == null || onlyNulls ? w.get(0) : when(filter, w.get(0)));
    }
    String name = w.on(POSTGRES) && w.type(0).isNested() ? "jsonb_agg" : "array_agg";
    String value = CallWriter.collated(w.target(), w.type(0), w.sql(w.get(0)));
    String sql = w.fill(name + "({distinct}{a}{order}){b}{over}", value, filter(w, filter));
    return w.on(POSTGRES) && w.type(0).kind() == Kind.STRING
        ? CallWriter.enclose(POSTGRES, sql) + " collate \"default\""
        : sql;
  }

  /** The same aggregate with no FILTER clause, which BigQuery and Redshift lack. */
  static AggregateCall withoutFilter(AggregateCall call) {
    Expr filter = call.filter();
    if (filter == null || KEEP_NULLS.contains(call.function())) {
      return call;
    }
    List<Expr> arguments =
        new ArrayList<>(call.arguments().isEmpty() ? List.of(Literal.of(1)) : call.arguments());
    int position = call.function().endsWith("_by") ? 1 : 0;
    Expr value = arguments.get(position);
    Expr filtered = when(filter, value);
    arguments.set(position, filtered);
    List<SortKey> order =
        call.order().stream()
            .map(key -> key.map(expr -> expr.equals(value) ? filtered : expr))
            .toList();
    return new AggregateCall(call.function(), arguments, call.distinct(), null, order, call.type());
  }
}
