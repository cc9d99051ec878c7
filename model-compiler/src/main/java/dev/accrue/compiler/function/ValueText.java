package dev.accrue.compiler.function;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.SqlType;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * Values as text, apart from any dialect: ISO dates and times, every digit of a number, Base64 for
 * bytes and JSON for nested values. What {@link #format} writes, {@link #parse} reads back.
 */
public final class ValueText {
  private static final Pattern NUMBER =
      Pattern.compile(
          "[-+]?(?:\\d{1,1000}+(?:\\.\\d{0,1100}+)?|\\.\\d{1,1100}+)(?:[eE][-+]?\\d{1,3})?");
  private static final int QUOTED_LENGTH = 60;

  private ValueText() {}

  /**
   * The value that {@code text} spells, of the Java class that the type's kind names. A time with
   * no zone is taken as UTC; a DATETIME with a zone is converted to UTC.
   *
   * @throws AccrueException if it spells none, or one that the type can't hold exactly
   */
  public static Object parse(SqlType type, String text) {
    try {
      return switch (type.kind()) {
        case BOOLEAN -> parseBoolean(text);
        case INT16, INT32, INT64 -> parseInteger(type, text);
        case FLOAT32, FLOAT64 -> parseFloat(type, text);
        case DECIMAL -> parseDecimal(type, text);
        case STRING, OTHER, NULL -> parseString(type, text);
        case JSON -> JsonValues.validated(text);
        case BYTES ->
            text.startsWith("\\x")
                ? HexFormat.of().parseHex(text, 2, text.length())
                : Base64.getDecoder().decode(text.strip());
        case DATE -> parseDate(text);
        case TIME -> MomentText.parseTime(text);
        case DATETIME -> parseUtc(type, text);
        case TIMESTAMP -> parseUtc(type, text).toInstant(ZoneOffset.UTC);
        case INTERVAL -> Intervals.parse(text);
        case ARRAY, MAP, STRUCT -> JsonValues.parse(type, text);
      };
    } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
      throw invalid(text, type.toString());
    }
  }

  public static String format(SqlType type, Object value) {
    return switch (type.kind()) {
      case FLOAT32 -> Float.toString(((Number) value).floatValue());
      case DECIMAL -> ((BigDecimal) value).toPlainString();
      case BYTES -> Base64.getEncoder().encodeToString((byte[]) value);
      case TIME -> DateTimeFormatter.ISO_LOCAL_TIME.format((LocalTime) value);
      case DATETIME -> {
        // Instants print their fraction in groups of three digits, which more readers accept.
        String utc = ((LocalDateTime) value).toInstant(ZoneOffset.UTC).toString();
        yield utc.substring(0, utc.length() - 1);
      }
      case INTERVAL -> Intervals.toIso((Interval) value);
      case ARRAY, MAP, STRUCT -> JsonValues.format(type, value);
      default -> value.toString();
    };
  }

  static AccrueException invalid(String text, String typeName) {
    return new AccrueException(ErrorCode.VALUE, quoted(text) + " is not a valid " + typeName);
  }

  /** The start of a value, for a message. */
  static String quoted(String text) {
    return "'"
        + (text.length() > QUOTED_LENGTH ? text.substring(0, QUOTED_LENGTH) + "..." : text)
        + "'";
  }

  private static AccrueException outOfRange(String text, SqlType type) {
    return new AccrueException(ErrorCode.VALUE, quoted(text) + " is out of range for " + type);
  }

  private static boolean parseBoolean(String text) {
    return switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "true", "t", "yes", "y", "on", "1" -> true;
      case "false", "f", "no", "n", "off", "0" -> false;
      default -> throw invalid(text, "boolean");
    };
  }

  private static BigDecimal parseNumber(SqlType type, String text) {
    String digits = text.strip();
    if (!NUMBER.matcher(digits).matches()) {
      throw invalid(text, type.toString());
    }
    BigDecimal value = new BigDecimal(digits);
    return value.scale() < 0 ? value.setScale(0, RoundingMode.UNNECESSARY) : value;
  }

  private static long parseInteger(SqlType type, String text) {
    long value;
    try {
      value = Long.parseLong(text);
    } catch (NumberFormatException notPlain) {
      var whole = parseNumber(type, text).toBigIntegerExact();
      if (whole.bitLength() >= Long.SIZE) {
        throw outOfRange(text, type);
      }
      value = whole.longValue();
    }
    if (!fits(type, value)) {
      throw outOfRange(text, type);
    }
    return value;
  }

  static boolean fits(SqlType integerType, long value) {
    return switch (integerType.kind()) {
      case INT16 -> value == (short) value;
      case INT32 -> value == (int) value;
      default -> true;
    };
  }

  private static double parseFloat(SqlType type, String text) {
    String digits = text.strip();
    if (!NUMBER.matcher(digits).matches()) {
      return switch (digits.toLowerCase(Locale.ROOT)) {
        case "nan", "-nan" -> Double.NaN;
        case "inf", "+inf", "infinity", "+infinity" -> Double.POSITIVE_INFINITY;
        case "-inf", "-infinity" -> Double.NEGATIVE_INFINITY;
        default -> throw invalid(text, type.toString());
      };
    }
    double value =
        type.kind() == SqlType.Kind.FLOAT32 ? Float.parseFloat(digits) : Double.parseDouble(digits);
    if (Double.isInfinite(value)) {
      throw outOfRange(text, type);
    }
    return value;
  }

  private static BigDecimal parseDecimal(SqlType type, String text) {
    BigDecimal value = parseNumber(type, text);
    if (type.precision() == 0) {
      return value;
    }
    BigDecimal scaled = value.setScale(type.scale(), RoundingMode.DOWN);
    if (scaled.compareTo(value) != 0) {
      throw new AccrueException(
          ErrorCode.VALUE, quoted(text) + " has more decimal places than " + type + " holds");
    }
    if (scaled.precision() > type.precision()) {
      throw outOfRange(text, type);
    }
    return scaled;
  }

  private static String parseUuid(String text) {
    String digits = text.strip();
    boolean braced = digits.startsWith("{") && digits.endsWith("}");
    digits = (braced ? digits.substring(1, digits.length() - 1) : digits).replace("-", "");
    if (digits.length() != 32) {
      throw invalid(text, "uuid");
    }
    return new UUID(
            HexFormat.fromHexDigitsToLong(digits, 0, 16),
            HexFormat.fromHexDigitsToLong(digits, 16, 32))
        .toString();
  }

  private static String parseString(SqlType type, String text) {
    if (type.equals(SqlType.UUID)) {
      return parseUuid(text);
    }
    if (type.precision() > 0 && text.codePointCount(0, text.length()) > type.precision()) {
      throw new AccrueException(
          ErrorCode.VALUE, quoted(text) + " is longer than " + type.precision() + " characters");
    }
    return text;
  }

  private static LocalDate parseDate(String text) {
    LocalDateTime local = MomentText.parse(text, "date").local();
    if (!local.toLocalTime().equals(LocalTime.MIDNIGHT)) {
      throw new AccrueException(
          ErrorCode.VALUE, quoted(text) + " has a time of day, which a date can't hold");
    }
    if (local.getYear() < 1) {
      throw outOfRange(text, SqlType.DATE);
    }
    return local.toLocalDate();
  }

  private static LocalDateTime parseUtc(SqlType type, String text) {
    Instant instant = MomentText.parse(text, type.toString()).instant();
    LocalDateTime utc = LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
    if (utc.getYear() < 1 || utc.getYear() > 9999) {
      throw outOfRange(text, type);
    }
    return utc;
  }
}
