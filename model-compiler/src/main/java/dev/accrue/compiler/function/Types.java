package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.BOOLEAN;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.DATETIME;
import static dev.accrue.compiler.type.SqlType.FLOAT32;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.STRING;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;

/** How each dialect brings values of several types to one. */
final class Types {
  private static final List<Kind> INTEGERS = List.of(Kind.INT16, Kind.INT32, Kind.INT64);
  private static final List<Kind> MOMENTS = List.of(Kind.DATE, Kind.DATETIME, Kind.TIMESTAMP);

  private Types() {}

  /** Text constants take the type of the other values, as NULL does. */
  static SqlType common(Dialect dialect, List<Expr> values) {
    SqlType common = SqlType.NULL;
    boolean hasText = false;
    boolean exact = values.stream().anyMatch(value -> value.type().kind() == Kind.DECIMAL);
    for (Expr value : values) {
      if (value instanceof Literal literal
          && literal.value() != null
          && value.type().kind() == Kind.STRING) {
        hasText = true;
      } else {
        common = common(dialect, common, exact ? exactType(dialect, value) : value.type());
      }
    }
    boolean plainText = isText(common) && !common.equals(SqlType.UUID);
    return hasText && (common.kind() == Kind.NULL || plainText) ? STRING : common;
  }

  /**
   * The type of a result that is any one of the values. Where decimals need more digits than there
   * are, DuckDB gives up places here, though not when it compares them or meets an integer.
   */
  static SqlType ofAnyOf(Dialect dialect, List<Expr> values) {
    SqlType common = common(dialect, values);
    if (dialect != DUCKDB || common.kind() != Kind.DECIMAL || common.precision() == 0) {
      return common;
    }
    int whole =
        values.stream()
            .map(Expr::type)
            .filter(type -> type.kind() == Kind.DECIMAL && !type.equals(Decimals.WIDE_INTEGER))
            .mapToInt(Decimals::wholeDigits)
            .max()
            .orElse(0);
    return SqlType.decimal(
        common.precision(), Math.min(common.scale(), Decimals.MAX_DIGITS - whole));
  }

  /** Beside a NUMERIC, BigQuery takes a constant such as 1.5 for one too. */
  private static SqlType exactType(Dialect dialect, Expr value) {
    if (dialect == BIGQUERY
        && value instanceof Literal literal
        && literal.value() instanceof Double real
        && Math.abs(real) < 1e15) {
      return BigDecimal.valueOf(real).scale() <= Decimals.NUMERIC.scale()
          ? Decimals.NUMERIC
          : FLOAT64;
    }
    return value.type();
  }

  static SqlType common(Dialect dialect, SqlType a, SqlType b) {
    if (a.equals(b) || b.kind() == Kind.NULL) {
      return a;
    }
    if (a.kind() == Kind.NULL) {
      return b;
    }
    if (a.isNumeric() && b.isNumeric()) {
      return commonNumber(dialect, a, b);
    }
    if (a.hasDate() && b.hasDate()) {
      return later(MOMENTS, a, b);
    }
    if (isText(a) && isText(b)) {
      // DuckDB reads text as a UUID to compare them; PostgreSQL refuses.
      boolean uuid = a.kind() == b.kind() && (a.equals(SqlType.UUID) || b.equals(SqlType.UUID));
      return uuid && dialect == DUCKDB ? SqlType.UUID : STRING;
    }
    if (a.kind() == b.kind() && a.isNested() && a.fields().size() == b.fields().size()) {
      List<Column> fields = new ArrayList<>();
      for (Column field : a.fields()) {
        SqlType other = b.fields().get(fields.size()).type();
        fields.add(new Column(field.name(), common(dialect, field.type(), other)));
      }
      return new SqlType(a.kind(), 0, 0, fields);
    }
    boolean flagAndInteger =
        (a.equals(BOOLEAN) && b.isInteger()) || (b.equals(BOOLEAN) && a.isInteger());
    if (flagAndInteger && (dialect == REDSHIFT || dialect == DUCKDB)) {
      return a.isInteger() ? a : b;
    }
    throw new AccrueException(ErrorCode.SQL_MEANING, "types " + a + " and " + b + " don't match")
        .withHelp("cast one to the other");
  }

  private static SqlType commonNumber(Dialect dialect, SqlType a, SqlType b) {
    if (a.isFloat() || b.isFloat()) {
      return a.equals(FLOAT64) || b.equals(FLOAT64) || dialect == BIGQUERY ? FLOAT64 : FLOAT32;
    }
    if (a.isInteger() && b.isInteger()) {
      return later(INTEGERS, a, b);
    }
    return Decimals.common(dialect, Decimals.typeOf(a), Decimals.typeOf(b));
  }

  private static SqlType later(List<Kind> order, SqlType a, SqlType b) {
    return order.indexOf(a.kind()) >= order.indexOf(b.kind()) ? a : b;
  }

  static boolean isText(SqlType type) {
    return type.kind() == Kind.STRING || type.kind() == Kind.OTHER;
  }

  /** BigQuery has one integer, one float and two decimal types, whatever an event's schema says. */
  static SqlType inDialect(Dialect dialect, SqlType type) {
    if (dialect != BIGQUERY || !type.isNumeric()) {
      return type;
    }
    return type.isInteger()
        ? INT64
        : type.isFloat() ? FLOAT64 : TypeNames.storedDecimal(dialect, type);
  }

  /** The values, each of their common type. */
  static List<Expr> unify(Dialect dialect, SessionZone zone, List<Expr> values) {
    SqlType common = ofAnyOf(dialect, values);
    return values.stream().map(value -> coerce(dialect, zone, value, common)).toList();
  }

  /** An implicit cast. A text constant that spells no such value is an error at once. */
  static Expr coerce(Dialect dialect, SessionZone zone, Expr value, SqlType type) {
    if (value instanceof Literal literal
        && literal.value() instanceof Double real
        && type.kind() == Kind.DECIMAL) {
      return new Literal(Decimals.fit(type, BigDecimal.valueOf(real)), type);
    }
    Expr converted = zone.cast(dialect, value, type, false);
    if (value instanceof Literal literal
        && literal.value() instanceof String text
        && converted.descendants().anyMatch(part -> Exprs.isCall(part, "read"))) {
      if (dialect == BIGQUERY) {
        throw ValueText.invalid(text, type.toString());
      }
      boolean isLocal =
          type.equals(TIMESTAMP)
              && !zone.isUtc()
              && MomentText.parse(text, "timestamp").zone() == null;
      return isLocal
          ? zone.instant(new Literal(ValueText.parse(DATETIME, text), DATETIME))
          : new Literal(ValueText.parse(type, text), type);
    }
    return converted;
  }

  /** The type of a text constant that stands where any date or time may. */
  static SqlType momentType(Dialect dialect, String text) {
    if (!text.contains(":")) {
      return DATE;
    }
    return dialect == BIGQUERY || MomentText.parse(text, "timestamp").zone() != null
        ? TIMESTAMP
        : DATETIME;
  }
}
