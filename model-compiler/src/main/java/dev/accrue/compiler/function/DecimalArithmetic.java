package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.type.SqlType;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** Exact decimal arithmetic on targets whose own rules for scale and rounding differ. */
final class DecimalArithmetic {
  private static final int POSTGRES_SIGNIFICANT_DIGITS = 16;
  private static final int POSTGRES_DIGITS_A_WORD = 4;

  private DecimalArithmetic() {}

  static void define(FunctionTable table) {
    division(table, "rounding_divide", RoundingMode.HALF_UP);
    division(table, "truncating_divide", RoundingMode.DOWN);
  }

  private static void division(FunctionTable table, String name, RoundingMode mode) {
    table
        .define(name)
        .sql(w -> Arithmetic.checkDivisor(w, writeQuotient(w, mode == RoundingMode.HALF_UP)))
        .jvm(
            call ->
                Kernels.values(
                    r -> {
                      BigDecimal a = r.decimal(0);
                      BigDecimal b = divisor(r.decimal(1));
                      SqlType type = call.type();
                      return Decimals.fit(
                          type,
                          a.divide(
                              b, type.precision() == 0 ? postgresScale(a, b) : type.scale(), mode));
                    }));
  }

  static BigDecimal divisor(BigDecimal value) {
    if (value.signum() == 0) {
      throw Arithmetic.divisionByZero();
    }
    return value;
  }

  /** PostgreSQL aims at 16 digits, judging the quotient's size by the leading base-10000 words. */
  private static int postgresScale(BigDecimal a, BigDecimal b) {
    int words = weight(a) - weight(b) - (leadingWord(a) <= leadingWord(b) ? 1 : 0);
    return Math.max(
        POSTGRES_SIGNIFICANT_DIGITS - words * POSTGRES_DIGITS_A_WORD,
        Math.max(a.scale(), b.scale()));
  }

  private static int weight(BigDecimal value) {
    return value.signum() == 0
        ? 0
        : Math.floorDiv(value.precision() - value.scale() - 1, POSTGRES_DIGITS_A_WORD);
  }

  private static int leadingWord(BigDecimal value) {
    return value.abs().movePointLeft(weight(value) * POSTGRES_DIGITS_A_WORD).intValue();
  }

  /** A sum, difference or product. */
  static String write(CallWriter w, String operator) {
    SqlType a = stored(w, w.type(0));
    SqlType b = stored(w, w.type(1));
    SqlType result = stored(w, w.type());
    boolean product = operator.equals("*");
    if (w.on(BIGQUERY)) {
      return w.fill("{a} " + operator + " {1}", leftInBigQuery(w));
    }
    if (w.on(DUCKDB)
        && product
        && a.scale() + b.scale() > Math.max(Decimals.FALLBACK_SCALE, result.scale())) {
      // So many decimal places leave no room for a whole part, so that is multiplied apart.
      return w.fill(
          "cast(trunc({a}) * {b} + ({a} % 1) * trunc({b}) + cast(({a} % 1) * ({b} % 1) as {type}) as {type})",
          widest(w, 0), widest(w, 1));
    }
    boolean outgrowsLong =
        w.on(DUCKDB)
            && result.precision() > Decimals.LONG_DIGITS
            && Math.max(a.precision(), b.precision()) <= Decimals.LONG_DIGITS;
    String sql = w.fill("{a} " + operator + " {1}", outgrowsLong ? widest(w, 0) : w.get(0));
    return w.typed(
        w.on(REDSHIFT) && product && a.scale() + b.scale() > result.scale()
            ? "round(" + sql + ", " + result.scale() + ")"
            : sql);
  }

  private static Expr widest(CallWriter w, int operand) {
    return cast(
        w.get(operand), SqlType.decimal(Decimals.MAX_DIGITS, stored(w, w.type(operand)).scale()));
  }

  /** One BIGNUMERIC operand makes the result one. */
  private static Expr leftInBigQuery(CallWriter w) {
    return Casts.sameIn(BIGQUERY, w.type(), Decimals.NUMERIC)
        ? w.get(0)
        : cast(w.get(0), Decimals.BIGNUMERIC);
  }

  private static SqlType stored(CallWriter w, SqlType type) {
    return TypeNames.storedDecimal(w.target(), type);
  }

  private static String writeQuotient(CallWriter w, boolean rounds) {
    boolean unlimited = w.type().precision() == 0;
    SqlType a = stored(w, w.type(0));
    SqlType b = stored(w, w.type(1));
    int scale = w.on(BIGQUERY) ? w.type().scale() : stored(w, w.type()).scale();
    // One more digit, cut off, is all that rounding needs.
    int digits = rounds ? scale + 1 : scale;
    String finish = (rounds ? "round(" : "trunc(") + "{a} / {b}, " + scale + ")";
    return switch (w.target()) {
      case BIGQUERY ->
          unlimited || (rounds && w.type().equals(stored(w, w.type())))
              ? w.fill("{a} / {1}", leftInBigQuery(w))
              : Literals.cast(
                  BIGQUERY,
                  w.fill(finish, cast(w.get(0), Decimals.BIGNUMERIC), w.get(1)),
                  w.type());
      case POSTGRES ->
          unlimited
              ? w.fill("{0} / {1}")
              : w.typed(w.fill("div({0} * {a}, {1}) * {b}", power(digits), power(-digits)));
      case REDSHIFT -> {
        if (unlimited && a.scale() + b.scale() >= Decimals.FALLBACK_SCALE) {
          yield w.typed(w.fill("cast({0} as double precision) / cast({1} as double precision)"));
        }
        // Redshift gives a quotient as many decimal places as the dividend's whole part leaves.
        int whole =
            Math.max(
                1,
                Math.min(
                    Decimals.wholeDigits(a),
                    Decimals.MAX_DIGITS - Math.max(digits + b.scale(), a.scale())));
        yield w.typed(
            w.fill(
                finish,
                cast(w.get(0), SqlType.decimal(Decimals.MAX_DIGITS, Decimals.MAX_DIGITS - whole)),
                widest(w, 1)));
      }
      case DUCKDB -> duckDbQuotient(w, a.scale(), b.scale(), digits);
    };
  }

  /**
   * DuckDB divides decimals as doubles, so their digits are divided as 128-bit integers. Where the
   * type stands in for a wider one and those would overflow, 15 digits of the doubles' have to do.
   */
  private static String duckDbQuotient(CallWriter w, int leftScale, int rightScale, int digits) {
    int shift = digits + rightScale - leftScale;
    String dividend = unscaled(w, 0, leftScale);
    String divisor = unscaled(w, 1, rightScale);
    String quotient =
        shift >= 0
            ? dividend + " * " + power(shift) + " // " + divisor
            : dividend + " // " + divisor + " // " + power(-shift);
    String exact =
        w.typed(
            "cast("
                + quotient
                + " as decimal(38,0))"
                + (digits == 0 ? "" : " * " + power(-digits)));
    return w.type().equals(stored(w, w.type()))
        ? exact
        : w.fill(
            "case when abs({0}) < 1e{a} then {b} else cast(printf('%.15g', cast({0} as double) / cast({1} as double)) as {type}) end",
            Decimals.MAX_DIGITS - digits - rightScale, exact);
  }

  private static String unscaled(CallWriter w, int operand, int scale) {
    return w.fill(
        scale == 0
            ? "cast({a} as hugeint)"
            : "cast(replace(cast({a} as varchar), '.', '') as hugeint)",
        w.get(operand));
  }

  private static String power(int exponent) {
    return BigDecimal.ONE.scaleByPowerOfTen(exponent).toPlainString();
  }
}
