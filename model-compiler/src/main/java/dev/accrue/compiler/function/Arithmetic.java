package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.FLOAT32;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.INT64;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.math.BigDecimal;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;
import java.util.function.UnaryOperator;

/**
 * Operators on numbers. Overflow and division by zero are errors; a dialect that gives NULL or
 * infinity instead is bound onto other entries.
 */
final class Arithmetic {
  private Arithmetic() {}

  static void define(FunctionTable table) {
    operator(table, "+", Math::addExact, Double::sum, BigDecimal::add);
    operator(table, "-", Math::subtractExact, (a, b) -> a - b, BigDecimal::subtract);
    operator(table, "*", Math::multiplyExact, (a, b) -> a * b, BigDecimal::multiply);
    table.spell("+(number)", s -> s.get(0));
    table
        .define("negate")
        .spelt("-(number)", s -> negate(operand(s)))
        .sql("-{0}")
        .jvm(call -> unary(call, Math::negateExact, a -> -a, BigDecimal::negate));
    table
        .define("abs")
        .spelt("abs(number)", s -> apply("abs", operand(s)))
        .sql("abs({0})")
        .jvm(call -> unary(call, Math::absExact, Math::abs, BigDecimal::abs));
    defineDivision(table);
    defineBits(table);
  }

  private static void defineDivision(FunctionTable table) {
    table
        .define("/")
        .spelt("/(number, number)", s -> divide(s.dialect(), s.get(0), s.get(1)))
        .spelt(
            "bq: safe_divide(number, number)",
            s -> {
              Expr quotient = divide(BIGQUERY, s.get(0), Conditionals.nullIfZero(s.get(1)));
              // No whole divisor makes a number larger.
              return s.type(1).isInteger()
                  ? quotient
                  : SafeCalls.nullOnOverflow(quotient, s.name());
            })
        .sql(w -> checkDivisor(w, w.fill("{0} / {1}")))
        .jvm(call -> floats(call, (a, b) -> a / divisor(b)));
    table
        .define("ieee_divide")
        .spelt("bq: ieee_divide(float, float)", FLOAT64)
        .sql(
            "case when {1} = 0 then {0} * cast(case when atan2({1}, -1) < 0 then '-Infinity' else 'Infinity' end as {type}) else {0} / {1} end")
        .sql("ieee_divide({0}, {1})", BIGQUERY)
        .sql("{0} / {1}", DUCKDB)
        .jvm(
            call ->
                Kernels.doubles(
                    call.type().equals(FLOAT32)
                        ? r -> (float) (r.real(0) / r.real(1))
                        : r -> r.real(0) / r.real(1)));
    table
        .define("div")
        .spelt("bq pg: div(number, number)", Arithmetic::wholeQuotient)
        .spelt(
            "duck: //, divide(number, number)",
            s ->
                isWhole(s.type(0)) && isWhole(s.type(1))
                    ? wholeQuotient(s)
                    : divide(DUCKDB, s.get(0), Conditionals.nullIfZero(s.get(1))))
        .sql(w -> checkDivisor(w, w.pick("div({0}, {1})", "{0} / {1}", "{0} / {1}", "{0} // {1}")))
        .jvm(call -> integers(call, (a, b) -> b == -1 ? Math.negateExact(a) : a / divisor(b)));
    table
        .define("floor_div")
        .longs(r -> Math.floorDiv(r.integer(0), r.integer(1)))
        .means(
            c -> {
              Expr value = c.arguments().get(0);
              Expr divisor = c.arguments().get(1);
              Expr borrow =
                  when(compare(apply("%", value, divisor), "<", 0), Literal.of(1), Literal.of(0));
              return apply("-", apply("div", value, divisor), borrow);
            });
    table
        .define("%")
        .spelt("rs pg duck: %(number, number)", s -> combine(s, "%"))
        .spelt("mod(number, number)", s -> combine(s, "%"))
        .sql(Arithmetic::writeRemainder)
        .jvm(
            call ->
                binary(
                    call,
                    (a, b) -> a % divisor(b),
                    (a, b) -> a % b,
                    (a, b) -> a.remainder(DecimalArithmetic.divisor(b))));
  }

  private static void defineBits(FunctionTable table) {
    bits(table, "&", "&(integer, integer)", "{0} & {1}", (a, b) -> a & b);
    bits(table, "|", "|(integer, integer)", "{0} | {1}", (a, b) -> a | b);
    bits(table, "xor", "rs pg: #(integer, integer)", "{0} # {1}", (a, b) -> a ^ b)
        .spelt("bq: ^(integer, integer)", s -> onIntegers(s, "xor"))
        .spelt("duck: xor(integer, integer)", s -> onIntegers(s, "xor"))
        .sql("{0} ^ {1}", BIGQUERY)
        .sql("xor({0}, {1})", DUCKDB);
    table.spell("~(integer)", s -> apply("xor", s.get(0), cast(Literal.of(-1), s.type(0))));
    table.spell(
        "<<(integer, count)",
        s -> apply("*", operand(s), cast(Literal.of(powerOfTwo(s)), operand(s).type())));
    table.spell(
        ">>(integer, count)",
        s -> {
          Expr shifted = cast(floorDivide(cast(s.get(0), INT64), powerOfTwo(s)), operand(s).type());
          // BigQuery shifts zeros in; the others keep the sign.
          return s.in(BIGQUERY)
              ? apply("&", shifted, Long.divideUnsigned(-1, powerOfTwo(s)))
              : shifted;
        });
  }

  private static void operator(
      FunctionTable table,
      String name,
      LongBinaryOperator longs,
      DoubleBinaryOperator doubles,
      BinaryOperator<BigDecimal> decimals) {
    table
        .define(name)
        .spelt(name + "(number, number)", s -> combine(s, name))
        .sql(
            w ->
                w.type().kind() == Kind.DECIMAL
                    ? DecimalArithmetic.write(w, name)
                    : w.fill("{0} " + name + " {1}"))
        .jvm(call -> binary(call, longs, doubles, decimals));
  }

  private static Entry bits(
      FunctionTable table, String name, String signature, String sql, LongBinaryOperator longs) {
    return table
        .define(name)
        .spelt(signature, s -> onIntegers(s, name))
        .sql(sql)
        .jvm(call -> integers(call, longs));
  }

  private static Expr operand(Site site) {
    return cast(site.get(0), Types.inDialect(site.dialect(), site.type(0)));
  }

  private static Expr onIntegers(Site site, String function) {
    SqlType type = operandType(site.dialect(), site.get(0), site.get(1));
    return call(function, type, site.as(0, type), site.as(1, type));
  }

  private static long powerOfTwo(Site site) {
    long places = site.constantNumber(1).longValue();
    SqlType type = operand(site).type();
    if (places < 0 || places >= Long.SIZE - 1 || !ValueText.fits(type, 1L << places)) {
      throw site.unsupported("for a shift of " + type + " by " + places + " bits");
    }
    return 1L << places;
  }

  static Expr negate(Expr number) {
    return Exprs.isCall(number, "negate") && number.type().isFloat()
        ? number.children().get(0)
        : apply("negate", number);
  }

  private static SqlType operandType(Dialect dialect, Expr a, Expr b) {
    SqlType type = Types.inDialect(dialect, Types.common(dialect, List.of(a, b)));
    return type.equals(FLOAT32) && dialect != DUCKDB && !a.type().equals(b.type()) ? FLOAT64 : type;
  }

  /** DuckDB's HUGEINT counts as an integer. */
  private static boolean isWhole(SqlType type) {
    return type.isInteger() || type.equals(Decimals.WIDE_INTEGER);
  }

  private static Expr combine(Site site, String operator) {
    Dialect dialect = site.dialect();
    SqlType type = operandType(dialect, site.get(0), site.get(1));
    boolean nullForZero = dialect == DUCKDB && operator.equals("%") && !type.isFloat();
    Expr right = nullForZero ? Conditionals.nullIfZero(site.get(1)) : site.get(1);
    if (type.kind() != Kind.DECIMAL) {
      return call(operator, type, cast(site.get(0), type), cast(right, type));
    }
    Expr a = exact(site.get(0));
    Expr b = exact(right);
    return call(operator, Decimals.ofOperator(dialect, operator, a.type(), b.type()), a, b);
  }

  /** An operand of decimal arithmetic; a float there is a constant that BigQuery takes as exact. */
  private static Expr exact(Expr operand) {
    return operand instanceof Literal literal && literal.value() instanceof Double real
        ? Decimals.exact(Literals.number(POSTGRES, BigDecimal.valueOf(real).toPlainString()))
        : Decimals.exact(operand);
  }

  static Expr divide(Dialect dialect, Expr a, Expr b) {
    SqlType type = operandType(dialect, a, b);
    if (dialect == DUCKDB || type.isFloat() || (dialect == BIGQUERY && type.isInteger())) {
      SqlType real = type.isFloat() ? type : FLOAT64;
      return call(
          dialect == DUCKDB && !isNonZero(b) ? "ieee_divide" : "/",
          real,
          cast(a, real),
          cast(b, real));
    }
    if (type.isInteger()) {
      return call("div", type, cast(a, type), cast(b, type));
    }
    SqlType quotient = Decimals.ofQuotient(dialect, exact(a).type(), exact(b).type());
    return call(
        dialect == REDSHIFT ? "truncating_divide" : "rounding_divide",
        quotient,
        exact(a),
        exact(b));
  }

  private static Expr wholeQuotient(Site site) {
    SqlType type = operandType(site.dialect(), site.get(0), site.get(1));
    if (type.isFloat()) {
      throw site.unsupported("for floats");
    }
    Expr divisor = site.in(DUCKDB) ? Conditionals.nullIfZero(site.get(1)) : site.get(1);
    if (type.isInteger() && !site.in(POSTGRES)) {
      return call("div", type, site.as(0, type), cast(divisor, type));
    }
    Expr quotient =
        call("truncating_divide", Decimals.WIDE_INTEGER, exact(site.get(0)), exact(divisor));
    return site.in(BIGQUERY) ? cast(quotient, type) : quotient;
  }

  /** The quotient rounded down, of a 64-bit integer and a positive constant. */
  static Expr floorDivide(Expr value, long divisor) {
    return divisor == 1 ? value : apply("floor_div", value, divisor);
  }

  private static boolean isNonZero(Expr divisor) {
    if (Exprs.isCall(divisor, "cast")
        && (divisor.type().equals(FLOAT64)
            || Casts.widens(divisor.children().get(0).type(), divisor.type()))) {
      return isNonZero(divisor.children().get(0));
    }
    if (Exprs.isCall(divisor, "nullif")) {
      return divisor.children().get(1) instanceof Literal zero
          && zero.value() instanceof Number n
          && n.doubleValue() == 0;
    }
    return divisor instanceof Literal literal
        && literal.value() instanceof Number n
        && n.doubleValue() != 0;
  }

  /** DuckDB alone doesn't fail on a zero divisor. */
  static String checkDivisor(CallWriter w, String quotient) {
    return w.on(DUCKDB) && !isNonZero(w.get(1))
        ? w.fill(
            "case when {1} = 0 and {0} is not null then error('division by zero') else {a} end",
            quotient)
        : quotient;
  }

  private static String writeRemainder(CallWriter w) {
    if (w.type().isFloat() && !w.on(DUCKDB)) {
      throw w.unsupported("the remainder of floats");
    }
    // DuckDB falls back on doubles if the operands have no common type of 38 digits.
    String template = w.on(POSTGRES) || w.on(DUCKDB) ? "{a} % {b}" : "mod({0}, {1})";
    String sql = w.fill(template, cast(w.get(0), w.type()), cast(w.get(1), w.type()));
    return w.type().isFloat() ? sql : checkDivisor(w, w.type().isInteger() ? sql : w.typed(sql));
  }

  static AccrueException divisionByZero() {
    return new AccrueException(ErrorCode.VALUE, "division by zero");
  }

  private static long divisor(long value) {
    if (value == 0) {
      throw divisionByZero();
    }
    return value;
  }

  private static double divisor(double value) {
    if (value == 0) {
      throw divisionByZero();
    }
    return value;
  }

  private static Kernel unary(
      Call call,
      LongUnaryOperator longs,
      DoubleUnaryOperator doubles,
      UnaryOperator<BigDecimal> decimals) {
    SqlType type = call.type();
    return type.isInteger()
        ? Kernels.longs(r -> Casts.checked(type, longs.applyAsLong(r.integer(0))))
        : type.isFloat()
            ? Kernels.doubles(r -> doubles.applyAsDouble(r.real(0)))
            : Kernels.values(r -> decimals.apply(r.decimal(0)));
  }

  private static Kernel binary(
      Call call,
      LongBinaryOperator longs,
      DoubleBinaryOperator doubles,
      BinaryOperator<BigDecimal> decimals) {
    SqlType type = call.type();
    return type.isInteger()
        ? integers(call, longs)
        : type.isFloat()
            ? floats(call, doubles)
            : Kernels.values(r -> Decimals.fit(type, decimals.apply(r.decimal(0), r.decimal(1))));
  }

  private static Kernel integers(Call call, LongBinaryOperator operator) {
    SqlType type = call.type();
    return Kernels.longs(
        r -> {
          try {
            return Casts.checked(type, operator.applyAsLong(r.integer(0), r.integer(1)));
          } catch (ArithmeticException e) {
            throw Casts.overflow(r.integer(0) + " " + call.function() + " " + r.integer(1), type);
          }
        });
  }

  private static Kernel floats(Call call, DoubleBinaryOperator operator) {
    boolean single = call.type().equals(FLOAT32);
    return Kernels.doubles(
        r -> {
          double exact = operator.applyAsDouble(r.real(0), r.real(1));
          double result = single ? (float) exact : exact;
          if (Double.isInfinite(result)
              && Double.isFinite(r.real(0))
              && Double.isFinite(r.real(1))) {
            throw Casts.overflow(r.real(0) + " " + call.function() + " " + r.real(1), call.type());
          }
          return result;
        });
  }
}
