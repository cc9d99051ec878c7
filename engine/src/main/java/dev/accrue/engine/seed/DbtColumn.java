package dev.accrue.engine.seed;

import com.google.common.base.CharMatcher;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.engine.file.TabularFile;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.ResolverStyle;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A column by dbt's rules: numbers, else ISO dates, else ISO times, else booleans, else text. */
final class DbtColumn implements SeedColumn {
  private static final CharMatcher PERCENT = CharMatcher.is('%');
  private static final CharMatcher CURRENCY = CharMatcher.anyOf("$£€¥¢ƒ؋៛₡₱﷼₪₩₭₮₦฿₤₫");
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][-+]?\\d{1,4})?");
  private static final Pattern NOT_FINITE = Pattern.compile("(?i)[-+]?(?:nan|inf|infinity)");
  private static final Pattern THOUSANDS =
      Pattern.compile("\\D*[1-9]\\d{0,2}(?:,\\d{3})+(?:\\.\\d*)?\\D*");
  private static final DateTimeFormatter DATE = strict("uuuu-M-d");
  private static final DateTimeFormatter DATETIME = strict("uuuu-M-d H:m:s");
  private static final Pattern ISO_DATETIME =
      Pattern.compile(
          "(\\d{4}-?\\d\\d-?\\d\\d)T(\\d\\d)(?::?(\\d\\d)(?::?(\\d\\d)(?:[.,](\\d+))?)?)?(Z|[-+]\\d\\d(?::?\\d\\d)?)?");

  private enum Sort {
    NUMBER,
    DATE,
    DATETIME,
    ISO_DATETIME,
    BOOLEAN
  }

  private final int position;
  private final Consumer<Diagnostic> warnings;
  private final Set<Sort> fitting = EnumSet.allOf(Sort.class);
  private boolean hasFraction;
  private int bits;
  private int digits;
  private boolean isFirst = true;
  private @Nullable Diagnostic lostComma;

  DbtColumn(int position, Consumer<Diagnostic> warnings) {
    this.position = position;
    this.warnings = warnings;
  }

  private static DateTimeFormatter strict(String pattern) {
    return DateTimeFormatter.ofPattern(pattern, Locale.ROOT)
        .withResolverStyle(ResolverStyle.STRICT);
  }

  @Override
  public void see(TabularFile file, String cell) {
    if (fitting.isEmpty()) {
      return;
    }
    SqlType soFar = type();
    String text = TabularFile.tidy(cell);
    fitting.removeIf(sort -> read(sort, text) == null);
    if (fitting.contains(Sort.NUMBER)) {
      measure(file, text);
    } else if (fitting.isEmpty() && !isFirst) {
      warnings.accept(SeedColumn.becomesText(file, position, soFar));
    } else if (fitting.isEmpty() && LocalColumn.isDay(text)) {
      warnings.accept(
          new Diagnostic(
              "column '%s' is loaded as text, as in dbt, which doesn't take '%s' for a date or a time"
                  .formatted(file.header().get(position), text),
              file.location(),
              "write it as 2024-03-31 or 2024-03-31 23:59:59, or give its type in column_types"));
    }
    isFirst = false;
  }

  private void measure(TabularFile file, String text) {
    if (read(Sort.NUMBER, text) instanceof BigDecimal number
        && number.stripTrailingZeros().scale() <= 0) {
      bits = Math.max(bits, number.toBigInteger().bitLength());
      digits = Math.max(digits, number.precision() - number.scale());
    } else {
      hasFraction = true;
    }
    if (lostComma == null && text.contains(",") && !THOUSANDS.matcher(text).matches()) {
      lostComma =
          new Diagnostic(
              "column '%s': '%s' is loaded as a number without its commas, as in dbt"
                  .formatted(file.header().get(position), text),
              file.location(),
              "write decimals with a point, or give the column's type in column_types");
    }
  }

  @Override
  public void finish() {
    if (lostComma != null && type().isNumeric()) {
      warnings.accept(lostComma);
    }
  }

  @Override
  public SqlType type() {
    return fitting.stream()
        .findFirst()
        .map(
            sort ->
                switch (sort) {
                  case NUMBER -> numberType();
                  case DATE -> SqlType.DATE;
                  case DATETIME, ISO_DATETIME -> SqlType.DATETIME;
                  case BOOLEAN -> SqlType.BOOLEAN;
                })
        .orElse(SqlType.STRING);
  }

  /** dbt fails on a whole number that its type can't hold. Too many digits for any are an id. */
  private SqlType numberType() {
    if (hasFraction) {
      return SqlType.FLOAT64;
    } else if (bits < Long.SIZE) {
      return bits < Integer.SIZE ? SqlType.INT32 : SqlType.INT64;
    }
    return digits <= LONG_INTEGER.precision() ? LONG_INTEGER : SqlType.STRING;
  }

  @Override
  public void add(TabularFile file, String cell, Vector out) {
    SqlType type = out.type();
    Object value =
        type.kind() == SqlType.Kind.STRING
            ? cell
            : read(fitting.iterator().next(), TabularFile.tidy(cell));
    if (value instanceof BigDecimal number) {
      value =
          type.isInteger()
              ? (Object) number.longValueExact()
              : type.isFloat() ? (Object) number.doubleValue() : number.setScale(0);
    }
    out.add(value);
  }

  /** Null if the text is not of this sort. */
  private static @Nullable Object read(Sort sort, String text) {
    try {
      return switch (sort) {
        case NUMBER -> number(text);
        case DATE -> LocalDate.parse(text, DATE);
        case DATETIME -> LocalDateTime.parse(text, DATETIME);
        case ISO_DATETIME -> isoDatetime(text);
        case BOOLEAN ->
            (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"))
                ? Boolean.valueOf(text)
                : null;
      };
    } catch (DateTimeException noSuchTime) {
      return null;
    }
  }

  private static @Nullable Object number(String text) {
    String signed = PERCENT.trimFrom(text);
    boolean negative = signed.startsWith("-");
    String plain =
        CURRENCY
            .trimFrom(signed.substring(negative ? 1 : 0))
            .replace(",", "")
            .replace("_", "")
            .strip();
    if (NUMBER.matcher(plain).matches()) {
      return negative ? new BigDecimal(plain).negate() : new BigDecimal(plain);
    } else if (NOT_FINITE.matcher(plain).matches()) {
      double infinity = negative ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
      return plain.toLowerCase(Locale.ROOT).endsWith("nan") ? Double.NaN : infinity;
    }
    return null;
  }

  /** A time with an offset becomes the clock reading in UTC. */
  private static @Nullable LocalDateTime isoDatetime(String text) {
    Matcher parts = ISO_DATETIME.matcher(text);
    if (!parts.matches()) {
      return null;
    }
    IntFunction<String> part = group -> Objects.requireNonNullElse(parts.group(group), "0");
    LocalTime time =
        LocalTime.of(
            Integer.parseInt(part.apply(2)),
            Integer.parseInt(part.apply(3)),
            Integer.parseInt(part.apply(4)),
            Integer.parseInt((part.apply(5) + "00000").substring(0, 6)) * 1000);
    return LocalDate.parse(parts.group(1).replace("-", ""), DateTimeFormatter.BASIC_ISO_DATE)
        .atTime(time)
        .minusSeconds(parts.group(6) == null ? 0 : ZoneOffset.of(parts.group(6)).getTotalSeconds());
  }
}
