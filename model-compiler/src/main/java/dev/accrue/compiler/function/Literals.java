package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.SqlType;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Constants as SQL text. */
public final class Literals {
  /** Redshift's FROM_HEX takes a VARCHAR, and by default a VARBYTE has at most 64,000 bytes. */
  public static final int REDSHIFT_CONSTANT_BYTES = 32_000;

  private Literals() {}

  /** A number as a query spells it, with the type that the dialect gives it. */
  public static Literal number(Dialect dialect, String text) {
    String digits = text.replace("_", "").toLowerCase(Locale.ROOT);
    if (digits.matches("0x[0-9a-f]{1,15}")) {
      return number(dialect, Long.toString(Long.parseLong(digits.substring(2), 16)));
    }
    BigDecimal value = (BigDecimal) ValueText.parse(Decimals.UNLIMITED, digits);
    boolean whole = digits.matches("[-+]?\\d+");
    int bits = value.toBigInteger().bitLength();
    if (whole && bits < Long.SIZE) {
      boolean narrow = dialect != BIGQUERY && bits < Integer.SIZE;
      return new Literal(value.longValueExact(), narrow ? SqlType.INT32 : SqlType.INT64);
    }
    if (dialect == BIGQUERY && whole) {
      throw new AccrueException(ErrorCode.SQL_MEANING, text + " is out of range for INT64");
    }
    boolean exact =
        dialect == POSTGRES
            || (dialect != BIGQUERY
                && !digits.contains("e")
                && digits(value) <= Decimals.MAX_DIGITS);
    return exact
        ? new Literal(value, SqlType.decimal(digits(value), value.scale()))
        : new Literal(ValueText.parse(SqlType.FLOAT64, digits), SqlType.FLOAT64);
  }

  /**
   * SQL whose value is {@code value} and whose type is {@code type}, whatever the session's zone.
   */
  public static String write(Dialect dialect, SqlType type, @Nullable Object value) {
    if (value == null) {
      return type.kind() == SqlType.Kind.NULL ? "null" : cast(dialect, "null", type);
    }
    return switch (type.kind()) {
      case BOOLEAN, NULL -> value.toString();
      case INT16, INT32, INT64 -> integer(dialect, type, ((Number) value).longValue());
      case FLOAT32, FLOAT64 -> floating(dialect, type, ((Number) value).doubleValue());
      case DECIMAL -> decimal(dialect, type, (BigDecimal) value);
      case STRING, OTHER -> string(dialect, (String) value);
      case JSON ->
          dialect == BIGQUERY
              ? "json " + string(dialect, (String) value)
              : cast(dialect, string(dialect, (String) value), type);
      case BYTES -> bytes(dialect, HexFormat.of().formatHex((byte[]) value));
      case DATE, TIME, DATETIME, TIMESTAMP ->
          TypeNames.write(dialect, type)
              + " '"
              + ValueText.format(type, value).replace('T', ' ').replace("Z", "+00")
              + "'";
      case INTERVAL -> interval(dialect, (Interval) value);
      case ARRAY, MAP, STRUCT -> nested(dialect, type, value);
    };
  }

  /** A string constant that stays one string whatever it holds. */
  public static String string(Dialect dialect, String text) {
    if (text.indexOf('\0') >= 0 && dialect != BIGQUERY) {
      if (dialect != DUCKDB) {
        throw new AccrueException(
            ErrorCode.SQL_MEANING, dialect.adapterType() + " can't hold text with a NUL character");
      }
      return "concat('" + text.replace("'", "''").replace("\0", "', chr(0), '") + "')";
    }
    String escaped =
        switch (dialect) {
          case BIGQUERY ->
              text.replace("\\", "\\\\")
                  .replace("'", "\\'")
                  .replace("\n", "\\n")
                  .replace("\r", "\\r")
                  .replace("\0", "\\x00");
          case REDSHIFT -> text.replace("\\", "\\\\").replace("'", "''");
          case POSTGRES, DUCKDB -> text.replace("'", "''");
        };
    return "'" + escaped + "'";
  }

  static String cast(Dialect dialect, String sql, SqlType type) {
    return "cast(" + sql + " as " + TypeNames.write(dialect, type) + ")";
  }

  /** The digits that a literal of this value has, counting a zero before the point. */
  private static int digits(BigDecimal value) {
    return Math.max(value.precision(), value.scale() + 1);
  }

  private static String integer(Dialect dialect, SqlType type, long value) {
    // The lowest value of a type has no positive twin, so engines take it for a wider type.
    boolean natural =
        value != Long.MIN_VALUE
            && value != Integer.MIN_VALUE
            && type.equals(value == (int) value ? SqlType.INT32 : SqlType.INT64);
    return natural || dialect == BIGQUERY
        ? Long.toString(value)
        : cast(dialect, Long.toString(value), type);
  }

  private static String floating(Dialect dialect, SqlType type, double value) {
    if (dialect == BIGQUERY && Double.isFinite(value)) {
      return Double.toString(value);
    }
    return cast(
        dialect,
        "'" + ValueText.format(dialect == BIGQUERY ? SqlType.FLOAT64 : type, value) + "'",
        type);
  }

  private static String decimal(Dialect dialect, SqlType type, BigDecimal value) {
    String text = value.toPlainString();
    if (dialect == BIGQUERY) {
      return TypeNames.write(dialect, type) + " '" + text + "'";
    }
    boolean natural =
        value.scale() > 0
            && digits(value) <= Decimals.MAX_DIGITS
            && type.equals(SqlType.decimal(digits(value), value.scale()));
    return natural ? text : cast(dialect, "'" + text + "'", type);
  }

  private static String bytes(Dialect dialect, String hex) {
    if (dialect == REDSHIFT && hex.length() > 2 * REDSHIFT_CONSTANT_BYTES) {
      return Splitter.fixedLength(2 * REDSHIFT_CONSTANT_BYTES)
          .splitToStream(hex)
          .map(piece -> bytes(dialect, piece))
          .collect(joining(" || ", "(", ")"));
    }
    return dialect == POSTGRES ? "decode('" + hex + "', 'hex')" : "from_hex('" + hex + "')";
  }

  private static String interval(Dialect dialect, Interval value) {
    if (dialect == BIGQUERY) {
      return "interval '" + yearToSecond(value) + "' year to second";
    }
    return "interval '" + Intervals.toSql(value) + "'";
  }

  /** An interval in BigQuery's canonical form. */
  public static String yearToSecond(Interval span) {
    Duration time = Duration.of(span.micros(), ChronoUnit.MICROS).abs();
    int months = Math.abs(span.months());
    return String.format(
        Locale.ROOT,
        "%s%d-%d %d %s%d:%d:%d.%06d",
        span.months() < 0 ? "-" : "",
        months / 12,
        months % 12,
        span.days(),
        span.micros() < 0 ? "-" : "",
        time.toHours(),
        time.toMinutesPart(),
        time.toSecondsPart(),
        time.toNanosPart() / 1000);
  }

  private static String nested(Dialect dialect, SqlType type, Object value) {
    if (dialect == REDSHIFT) {
      return "json_parse(" + string(dialect, ValueText.format(type, value)) + ")";
    }
    if (dialect == POSTGRES && TypeNames.write(dialect, type).equals("jsonb")) {
      return cast(dialect, string(dialect, ValueText.format(type, value)), type);
    }
    if (value instanceof Map<?, ?> map) {
      String entries =
          map.entrySet().stream()
              .map(
                  entry ->
                      String.format(
                          dialect == BIGQUERY ? "(%s, %s)" : "%s: %s",
                          write(dialect, type.fields().get(0).type(), entry.getKey()),
                          write(dialect, type.element(), entry.getValue())))
              .collect(joining(", "));
      return dialect == BIGQUERY
          ? TypeNames.write(dialect, type) + "[" + entries + "]"
          : cast(dialect, "map {" + entries + "}", type);
    }
    List<?> values = (List<?>) value;
    boolean array = type.kind() == SqlType.Kind.ARRAY;
    String items =
        IntStream.range(0, values.size())
            .mapToObj(i -> write(dialect, type.fields().get(array ? 0 : i).type(), values.get(i)))
            .collect(joining(", "));
    if (dialect == BIGQUERY) {
      return TypeNames.write(dialect, type) + (array ? "[" + items + "]" : "(" + items + ")");
    }
    return cast(dialect, array ? "array[" + items + "]" : "row(" + items + ")", type);
  }
}
