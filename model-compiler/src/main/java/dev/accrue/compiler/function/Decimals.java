package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** The type that each dialect gives to the result of decimal arithmetic. */
final class Decimals {
  static final int MAX_DIGITS = 38;

  /** The scale kept where a warehouse of 38 digits stands in for a wider type. */
  static final int FALLBACK_SCALE = 18;

  static final SqlType UNLIMITED = SqlType.decimal(0, 0);
  static final SqlType NUMERIC = SqlType.decimal(38, 9);
  static final SqlType BIGNUMERIC = SqlType.decimal(76, 38);
  static final SqlType WIDE_INTEGER = SqlType.decimal(38, 0);

  /** DuckDB keeps a result in 64 bits, and fails on overflow, if both operands fit them. */
  static final int LONG_DIGITS = 18;

  private static final int POSTGRES_MAX_DIGITS = 1000;
  private static final int REDSHIFT_MIN_QUOTIENT_SCALE = 4;

  private Decimals() {}

  /** The narrowest decimal type that holds an integer or decimal type. */
  static SqlType typeOf(SqlType type) {
    return switch (type.kind()) {
      case INT16 -> SqlType.decimal(5, 0);
      case INT32 -> SqlType.decimal(10, 0);
      case INT64 -> SqlType.decimal(19, 0);
      default -> type;
    };
  }

  static Expr exact(Expr number) {
    return cast(number, typeOf(number.type()));
  }

  static int wholeDigits(SqlType type) {
    return type.precision() == 0 ? POSTGRES_MAX_DIGITS : type.precision() - type.scale();
  }

  static SqlType common(Dialect dialect, SqlType a, SqlType b) {
    return result(
        dialect, a, b, Math.max(wholeDigits(a), wholeDigits(b)), Math.max(a.scale(), b.scale()));
  }

  static SqlType ofOperator(Dialect dialect, String operator, SqlType a, SqlType b) {
    if (operator.equals("%")) {
      return common(dialect, a, b);
    }
    boolean product = operator.equals("*");
    int scale = product ? a.scale() + b.scale() : Math.max(a.scale(), b.scale());
    int whole =
        product
            ? wholeDigits(a) + wholeDigits(b) + (dialect == REDSHIFT ? 1 : 0)
            : Math.max(wholeDigits(a), wholeDigits(b)) + 1;
    if (dialect == DUCKDB
        && Math.max(a.precision(), b.precision()) <= LONG_DIGITS
        && scale < LONG_DIGITS) {
      whole = Math.min(whole, LONG_DIGITS - scale);
    }
    return result(dialect, a, b, whole, scale);
  }

  static SqlType ofQuotient(Dialect dialect, SqlType a, SqlType b) {
    if (dialect != REDSHIFT) {
      return dialect == BIGQUERY ? common(dialect, a, b) : UNLIMITED;
    }
    int whole = wholeDigits(a) + b.scale();
    int scale =
        Math.max(
            REDSHIFT_MIN_QUOTIENT_SCALE,
            Math.min(a.scale() + wholeDigits(b) + 1, MAX_DIGITS - whole));
    return result(dialect, a, b, whole, scale);
  }

  /** Sums have 38 digits; in PostgreSQL, more if their terms nearly fill those. */
  static SqlType ofSum(Dialect dialect, SqlType type) {
    int whole = Math.max(wholeDigits(type) + 10, MAX_DIGITS - type.scale());
    return result(
        dialect,
        type,
        type,
        type.precision() == MAX_DIGITS && type.scale() == 0 ? MAX_DIGITS : whole,
        type.scale());
  }

  private static SqlType result(Dialect dialect, SqlType a, SqlType b, int whole, int scale) {
    if (dialect == BIGQUERY) {
      return Casts.sameIn(dialect, a, NUMERIC) && Casts.sameIn(dialect, b, NUMERIC)
          ? NUMERIC
          : BIGNUMERIC;
    }
    if (a.precision() == 0 || b.precision() == 0 || whole + scale > POSTGRES_MAX_DIGITS) {
      return UNLIMITED;
    }
    if (dialect != POSTGRES && scale > MAX_DIGITS) {
      throw new AccrueException(
              ErrorCode.SQL_MEANING,
              "the result would have " + scale + " decimal places, and at most 38 fit")
          .withHelp("cast an operand to a smaller scale");
    }
    return SqlType.decimal(
        dialect == POSTGRES ? whole + scale : Math.min(whole + scale, MAX_DIGITS), scale);
  }

  /** The value at the type's scale, with halves rounded away from zero. */
  static BigDecimal fit(SqlType type, BigDecimal value) {
    if (type.precision() == 0) {
      return value.scale() < 0 ? value.setScale(0, RoundingMode.UNNECESSARY) : value;
    }
    BigDecimal scaled = value.setScale(type.scale(), RoundingMode.HALF_UP);
    if (scaled.precision() > type.precision()) {
      throw Casts.overflow(value.toPlainString(), type);
    }
    return scaled;
  }

  /** An integer that counts units of {@code 10^-scale}, as a decimal. */
  static Expr scaled(Expr unscaled, int scale) {
    Expr digits = exact(unscaled);
    Literal unit = new Literal(BigDecimal.valueOf(1, scale), SqlType.decimal(scale + 1, scale));
    return scale == 0
        ? digits
        : call(
            "*",
            SqlType.decimal(Math.max(digits.type().precision(), scale + 1), scale),
            digits,
            unit);
  }
}
