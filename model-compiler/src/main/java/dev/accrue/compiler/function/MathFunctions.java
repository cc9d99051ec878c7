package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.equal;
import static dev.accrue.compiler.function.Exprs.nullOf;
import static dev.accrue.compiler.function.Exprs.real;
import static dev.accrue.compiler.function.Exprs.test;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.BOOLEAN;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.INT16;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;

/** Functions of doubles. An argument outside the domain is an error. */
final class MathFunctions {
  private MathFunctions() {}

  static void define(FunctionTable table) {
    unary(table, "sqrt", Math::sqrt);
    unary(table, "exp", Math::exp);
    unary(table, "ln", Math::log);
    unary(table, "log10", Math::log10)
        .spelt("rs pg duck: log(float)", FLOAT64)
        .sql("log({0})", REDSHIFT);
    unary(table, "cbrt", Math::cbrt);
    unary(table, "sin", Math::sin);
    unary(table, "cos", Math::cos);
    unary(table, "tan", Math::tan);
    unary(table, "asin", Math::asin);
    unary(table, "acos", Math::acos);
    unary(table, "atan", Math::atan);
    table
        .define("atan2")
        .spelt("atan2(float, float)", FLOAT64)
        .sql("atan2({0}, {1})")
        .doubles(r -> Math.atan2(r.real(0), r.real(1)));
    table.spell(
        "bq: log(float, float?)",
        s -> s.has(1) ? logarithm(s.get(0), s.get(1)) : apply("ln", s.get(0)));
    table.spell("rs pg duck: log(float, float)", s -> logarithm(s.get(1), s.get(0)));
    table.spell("duck: log2(float)", s -> logarithm(s.get(0), real(2)));
    table
        .define("pow")
        .spelt("pow, power(float, float)", FLOAT64)
        .spelt("rs pg duck: ^(float, float)", FLOAT64)
        .spelt("duck: **(float, float)", FLOAT64)
        .sql("power({0}, {1})")
        .doubles(
            r -> {
              boolean one = r.real(0) == 1 || (r.real(0) == -1 && Double.isInfinite(r.real(1)));
              return one ? 1 : defined("power", Math.pow(r.real(0), r.real(1)), r);
            });
    table.spell("rs pg duck: pi()", s -> real(Math.PI));
    table.spell("rs pg duck: radians(float)", s -> apply("*", s.get(0), real(Math.PI / 180)));
    table.spell("rs pg duck: degrees(float)", s -> apply("*", s.get(0), real(180 / Math.PI)));
    table.spell("sign(number)", MathFunctions::sign);
    table
        .define("is_nan")
        .spelt("bq: is_nan(float)", BOOLEAN)
        .spelt("duck: isnan(float)", BOOLEAN)
        .sql("{0} = cast('NaN' as double precision)")
        .sql("is_nan({0})", BIGQUERY)
        .sql("isnan({0})", DUCKDB)
        .booleans(r -> Double.isNaN(r.real(0)));
    table.spell("bq: is_inf(float)", s -> isInfinite(s.get(0)));
    table.spell("duck: isinf(float)", s -> isInfinite(s.get(0)));
    table.spell(
        "duck: isfinite(float)",
        s -> test("<", apply("abs", s.get(0)), real(Double.POSITIVE_INFINITY)));
    table
        .define("random")
        .spelt("bq: rand()", FLOAT64)
        .spelt("rs pg duck: random()", FLOAT64)
        .sql("random()")
        .sql("rand()", BIGQUERY)
        .differsEachTime();
  }

  private static Entry unary(FunctionTable table, String name, DoubleUnaryOperator function) {
    return table
        .define(name)
        .spelt(name + "(float)", FLOAT64)
        .sql(name + "({0})")
        .doubles(r -> defined(name, function.applyAsDouble(r.real(0)), r));
  }

  private static double defined(String name, double result, Row row) {
    if (Double.isFinite(result)) {
      return result;
    }
    List<Double> arguments = IntStream.range(0, row.size()).mapToObj(row::real).toList();
    if (arguments.stream().anyMatch(a -> a.isNaN() || (a.isInfinite() && !Double.isNaN(result)))) {
      return result;
    }
    throw new AccrueException(
        ErrorCode.VALUE, "'" + name + "' has no finite result for " + arguments);
  }

  private static Expr logarithm(Expr value, Expr base) {
    return apply("/", apply("ln", value), apply("ln", base));
  }

  private static Expr isInfinite(Expr value) {
    return equal(apply("abs", value), real(Double.POSITIVE_INFINITY));
  }

  private static Expr sign(Site site) {
    Expr value = site.get(0);
    boolean exact = value.type().kind() == Kind.DECIMAL;
    SqlType type =
        switch (site.dialect()) {
          case BIGQUERY -> Types.inDialect(BIGQUERY, value.type());
          case REDSHIFT, POSTGRES ->
              exact ? SqlType.decimal(1, 0) : site.in(POSTGRES) ? FLOAT64 : value.type();
          case DUCKDB -> INT16;
        };
    Expr sign = nullOf(type);
    for (int result = -1; result <= 1; result++) {
      sign =
          when(
              compare(value, result < 0 ? "<" : result > 0 ? ">" : "=", 0),
              cast(Literal.of(result), type),
              sign);
    }
    return value.type().isFloat()
        ? when(test("is_nan", value), cast(real(site.in(BIGQUERY) ? Double.NaN : 0), type), sign)
        : sign;
  }
}
