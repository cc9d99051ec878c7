package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.and;
import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.equal;
import static dev.accrue.compiler.function.Exprs.isNull;
import static dev.accrue.compiler.function.Exprs.not;
import static dev.accrue.compiler.function.Exprs.real;
import static dev.accrue.compiler.function.Exprs.test;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.FLOAT32;
import static dev.accrue.compiler.type.SqlType.FLOAT64;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.math.RoundingMode;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;

/** Rounding. Halves go away from zero, except that PostgreSQL takes a double's to the even side. */
final class Rounding {
  private static final double LOWEST_WITHOUT_FRACTION = 0x1p52;

  private Rounding() {}

  static void define(FunctionTable table) {
    table
        .define("round")
        .spelt("round(number, count?)", s -> bind(s, "round"))
        .sql("round({0})", BIGQUERY, DUCKDB)
        .doubles(r -> halfAway(r.real(0)))
        .means(
            c -> {
              Expr value = c.arguments().get(0);
              Expr whole = apply("trunc", value);
              Expr carry = apply("trunc", apply("*", apply("-", value, whole), real(2)));
              return when(
                  test("<", apply("abs", value), real(LOWEST_WITHOUT_FRACTION)),
                  apply("+", whole, carry),
                  value);
            });
    table
        .define("round_even")
        .sql("round({0})", POSTGRES)
        .doubles(r -> Math.rint(r.real(0)))
        .means(
            c -> {
              Expr value = c.arguments().get(0);
              Expr tie = equal(apply("abs", apply("-", value, apply("trunc", value))), real(0.5));
              return when(
                  tie,
                  apply("*", apply("round", apply("/", value, real(2))), real(2)),
                  apply("round", value));
            });
    table
        .define("trunc")
        .spelt("trunc(number, count?)", s -> bind(s, "trunc"))
        .sql("trunc({0})")
        .doubles(r -> r.real(0) < 0 ? Math.ceil(r.real(0)) : Math.floor(r.real(0)));
    table
        .define("ceil")
        .spelt("ceil, ceiling(number)", s -> bind(s, "ceil"))
        .sql("ceil({0})")
        .doubles(r -> Math.ceil(r.real(0)));
    table
        .define("floor")
        .spelt("floor(number)", s -> bind(s, "floor"))
        .sql("floor({0})")
        .doubles(r -> Math.floor(r.real(0)));
    for (String name : List.of("round", "trunc")) {
      table
          .define(name + "_to_places")
          .sql(name + "({0}, {#1})", BIGQUERY)
          .sql(
              w ->
                  compare(w.get(1), ">=", 0).equals(Literal.TRUE)
                      ? w.fill(name + "({0}, {#1})")
                      : null,
              DUCKDB)
          .means(c -> toPlaces(name, c, (value, factor) -> apply(name, apply("*", value, factor))));
      table
          .define(name + "_exact_value")
          .sql(name + "({0}, {#1})", BIGQUERY)
          .doubles(r -> exactValueToPlaces(name.equals("round"), r.real(0), r.integer(1)))
          .means(c -> toPlaces(name, c, (value, factor) -> ofExactProduct(name, value, factor)));
    }
    decimal(table, "round", "round({0}, {#1})", RoundingMode.HALF_UP);
    decimal(table, "trunc", "trunc({0}, {#1})", RoundingMode.DOWN);
    decimal(table, "ceil", "ceil({0})", RoundingMode.CEILING);
    decimal(table, "floor", "floor({0})", RoundingMode.FLOOR);
  }

  private static void decimal(FunctionTable table, String name, String sql, RoundingMode mode) {
    table
        .define(name + "_decimal")
        .sql(sql)
        .typed()
        .jvm(
            call ->
                Kernels.values(
                    r ->
                        Decimals.fit(
                            call.type(), r.decimal(0).setScale((int) r.integer(1), mode))));
  }

  private static Expr bind(Site site, String name) {
    SqlType type = site.type(0);
    boolean keepsIntegers = site.in(REDSHIFT) || (site.in(DUCKDB) && name.matches("round|trunc"));
    if (type.kind() == Kind.DECIMAL
        || (type.isInteger() && (keepsIntegers || (site.in(POSTGRES) && site.has(1))))) {
      Expr rounded = bindExact(site, name);
      return type.isInteger() && keepsIntegers ? cast(rounded, type) : rounded;
    }
    Expr value = site.as(0, FLOAT64);
    Expr rounded =
        site.has(1)
            ? apply(name + (site.in(BIGQUERY) ? "_exact_value" : "_to_places"), value, site.get(1))
            : apply(name.equals("round") && site.in(POSTGRES) ? "round_even" : name, value);
    return site.in(DUCKDB) && type.equals(FLOAT32) ? cast(rounded, type) : rounded;
  }

  private static Expr bindExact(Site site, String name) {
    long places = site.has(1) ? site.constantNumber(1).longValue() : 0;
    if (Math.abs(places) > Decimals.MAX_DIGITS) {
      throw site.unsupported("for " + places + " decimal places");
    }
    Expr value = Decimals.exact(site.get(0));
    SqlType type = value.type();
    int scale = (int) Math.max(0, places);
    SqlType result =
        switch (site.dialect()) {
          case BIGQUERY -> Types.inDialect(BIGQUERY, type);
          case POSTGRES ->
              SqlType.decimal(
                  type.precision() == 0
                      ? Math.max(Decimals.MAX_DIGITS, scale + 20)
                      : Decimals.wholeDigits(type) + 1 + scale,
                  scale);
          case REDSHIFT, DUCKDB ->
              SqlType.decimal(
                  type.precision() == 0 ? Decimals.MAX_DIGITS : type.precision(),
                  Math.min(scale, type.scale()));
        };
    return call(name + "_decimal", result, value, Literal.of(places));
  }

  private static Expr toPlaces(String name, Call call, BinaryOperator<Expr> wholeProduct) {
    Expr value = call.arguments().get(0);
    Expr places = call.arguments().get(1);
    Expr factor = apply("pow", real(10), cast(apply("abs", places), FLOAT64));
    Expr fraction = apply("/", wholeProduct.apply(value, factor), factor);
    Expr tens = apply("*", apply(name, apply("/", value, factor)), factor);
    Expr whole = test(">=", apply("abs", value), real(LOWEST_WITHOUT_FRACTION));
    return when(
        compare(places, "<", 0), tens, when(and(whole, not(isNull(places))), value, fraction));
  }

  /**
   * BigQuery scales in more digits than a double has, so 2.675, which lies just below that, rounds
   * down. A product of doubles can be rounded up onto the boundary, and its error tells that.
   */
  private static double exactValueToPlaces(boolean rounds, double value, long places) {
    double factor = Math.pow(10, Math.abs((double) places));
    double size = Math.abs(value);
    if (!Double.isFinite(value) || (places >= 0 && !(size * factor < LOWEST_WITHOUT_FRACTION))) {
      return value;
    }
    double scaled = places < 0 ? size / factor : size * factor;
    if (places >= 0 && Math.fma(size, factor, -scaled) < 0) {
      scaled = Math.nextDown(scaled);
    }
    double whole = rounds ? halfAway(scaled) : Math.floor(scaled);
    return Math.copySign(whole == 0 ? 0 : places < 0 ? whole * factor : whole / factor, value);
  }

  /**
   * The same in SQL, where the product's error comes from the value's two halves (Dekker, 1971).
   */
  private static Expr ofExactProduct(String name, Expr value, Expr factor) {
    Expr product = apply("*", value, factor);
    Expr spread = apply("*", value, real(0x1p27 + 1));
    Expr high = apply("-", spread, apply("-", spread, value));
    Expr error =
        apply(
            "+",
            apply("-", apply("*", high, factor), product),
            apply("*", apply("-", value, high), factor));
    // One step of a double towards zero.
    Expr lower = apply("*", product, real(Math.nextDown(1.0)));
    return apply(name, when(test("<", apply("*", error, value), real(0)), lower, product));
  }

  /** The float that a cast to an integer takes, on a target whose casts round halves to even. */
  static Expr wholeForCast(CallWriter w) {
    Expr value = w.get(0);
    if (Exprs.isCall(value, "round_even")) {
      return value.children().get(0);
    }
    boolean whole =
        Stream.of("round", "trunc", "ceil", "floor").anyMatch(name -> Exprs.isCall(value, name));
    return whole ? value : apply("round", cast(value, FLOAT64));
  }

  static double halfAway(double value) {
    double nearest = Math.rint(value);
    return Math.abs(value - nearest) == 0.5 ? value + Math.copySign(0.5, value) : nearest;
  }
}
