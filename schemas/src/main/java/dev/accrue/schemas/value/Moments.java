package dev.accrue.schemas.value;

import com.google.common.math.LongMath;
import dev.accrue.compiler.source.EpochUnit;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Dates and times as programs write them: as counts, and in each language's own spelling. */
public final class Moments {
  private static final long CENTURY_START = LocalDate.of(2000, 1, 1).toEpochDay() * Micros.PER_DAY;
  private static final long CENTURY_END = LocalDate.of(2100, 1, 1).toEpochDay() * Micros.PER_DAY;

  /** March 1973. A thousand times as much is in the year 5138, so no two units overlap. */
  private static final long FIRST_PLAUSIBLE_MICRO = 100_000_000_000_000L;

  private static final List<EpochUnit> UNITS = List.of(EpochUnit.values());

  /** Longer text is no time in any spelling, and isn't worth the patterns' work. */
  private static final int LONGEST = 120;

  private record Respelling(Pattern from, String to) {
    Respelling(String from, String to) {
      this(Pattern.compile(from), to);
    }
  }

  /** Applied in this order, each to what the one before left. */
  private static final List<Respelling> RESPELLINGS =
      List.of(
          // Java 20 and browsers put a narrow space before AM; C pads the day with a space.
          new Respelling("[\\s\\u00a0\\u202f]+", " "),
          // Go's monotonic clock.
          new Respelling(" m=[-+][\\d.]+$", ""),
          // A zone's name after its offset: Java's brackets, JavaScript's parentheses, Go's word.
          new Respelling(
              "(Z|[-+]\\d\\d:?\\d\\d(?::\\d\\d)?)(?:(?:\\[[^]]+])+| \\(.+\\)| [A-Za-z]{1,5}| [-+]\\d+)$",
              "$1"),
          new Respelling("\\[([^]]+)]$", " $1"),
          // Python's isoformat() + "Z", of a time that had its zone already.
          new Respelling("([-+]\\d\\d:\\d\\d)Z$", "$1"),
          // ISO 8601's basic form.
          new Respelling("^(\\d{8})T?(\\d\\d)(\\d\\d)(\\d\\d)(?=\\D|$)", "$1T$2:$3:$4"),
          // The year last, as in C's ctime, Java's Date and Go's UnixDate.
          new Respelling(
              "^[A-Za-z]{3} ([A-Za-z]{3} \\d{1,2}) (\\d[\\d:.]+(?: \\S+)?) (\\d{4})$", "$1 $3 $2"),
          // XML Schema's date or time in UTC.
          new Respelling("^(\\d{4}-\\d\\d-\\d\\d|\\d\\d:\\d\\d[\\d:.]*)Z$", "$1"));

  /** Those that mean one offset everywhere. CST, IST and BST don't. */
  private static final Map<String, String> ABBREVIATIONS =
      Map.ofEntries(
          Map.entry("WET", "+00:00"),
          Map.entry("WEST", "+01:00"),
          Map.entry("CET", "+01:00"),
          Map.entry("CEST", "+02:00"),
          Map.entry("EET", "+02:00"),
          Map.entry("EEST", "+03:00"),
          Map.entry("MSK", "+03:00"),
          Map.entry("SGT", "+08:00"),
          Map.entry("HKT", "+08:00"),
          Map.entry("JST", "+09:00"),
          Map.entry("KST", "+09:00"),
          Map.entry("AEST", "+10:00"),
          Map.entry("AEDT", "+11:00"),
          Map.entry("NZST", "+12:00"),
          Map.entry("NZDT", "+13:00"),
          Map.entry("BRT", "-03:00"),
          Map.entry("EDT", "-04:00"),
          Map.entry("EST", "-05:00"),
          Map.entry("MDT", "-06:00"),
          Map.entry("MST", "-07:00"),
          Map.entry("PDT", "-07:00"),
          Map.entry("PST", "-08:00"));

  /**
   * .NET's older serializers. The offset says where the writer was, and isn't part of the count.
   */
  private static final Pattern DOT_NET =
      Pattern.compile("\\\\?/Date\\((-?\\d{1,15})(?:[-+]\\d{4})?\\)\\\\?/");

  private Moments() {}

  /**
   * What a vector of the type holds for a count. Without a unit, it must be a time of this century
   * in some unit, and no count is that in two.
   */
  public static long ofCount(long count, @Nullable EpochUnit unit, SqlType type) {
    return stored(micros(count, unit == null ? unitOf(count, type) : unit), count, type);
  }

  /** As the other, for a count with a fraction. Digits past the microsecond are dropped. */
  public static long ofCount(BigDecimal count, @Nullable EpochUnit unit, SqlType type) {
    if (count.precision() - count.scale() > 19 || Math.abs(count.scale()) > 100) {
      throw Limits.outOfRange(count, type);
    }
    BigDecimal greatest = BigDecimal.valueOf(Long.MAX_VALUE);
    EpochUnit known =
        unit != null ? unit : unitOf(count.min(greatest).max(greatest.negate()).longValue(), type);
    BigDecimal micros =
        count.multiply(BigDecimal.valueOf(known.nanos(), 3)).setScale(0, RoundingMode.FLOOR);
    return stored(micros.min(greatest).max(greatest.negate()).longValue(), count, type);
  }

  /**
   * The microseconds of a count that a file gives for a field, unless it looks to be in another
   * unit.
   */
  public static long ofPlausibleCount(long count, EpochUnit unit) {
    long micros = micros(count, unit);
    if (micros < FIRST_PLAUSIBLE_MICRO || micros >= 1000 * FIRST_PLAUSIBLE_MICRO) {
      throw new InvalidValue(
          count
              + " doesn't look like the "
              + unit
              + " since 1970 that the schema counts; write it as in 2024-03-01T10:00:00Z");
    }
    return micros;
  }

  /** The text in a spelling that the compiler's reader of times knows, if it is in one of these. */
  static String respell(String text) {
    if (text.length() > LONGEST) {
      return text;
    }
    String spelt = text.strip();
    Matcher dotNet = DOT_NET.matcher(spelt);
    if (dotNet.matches()) {
      return Micros.toInstant(Long.parseLong(dotNet.group(1)) * 1000).toString();
    }
    for (Respelling respelling : RESPELLINGS) {
      spelt = respelling.from.matcher(spelt).replaceAll(respelling.to);
    }
    int lastWord = spelt.lastIndexOf(' ') + 1;
    String offset = ABBREVIATIONS.get(spelt.substring(lastWord));
    return offset == null ? spelt : spelt.substring(0, lastWord) + offset;
  }

  private static EpochUnit unitOf(long count, SqlType type) {
    for (EpochUnit unit : UNITS) {
      long micros = micros(count, unit);
      boolean fits = unit == EpochUnit.DAYS ? type.kind() == Kind.DATE : type.hasDate();
      if (fits && micros >= CENTURY_START && micros < CENTURY_END) {
        return unit;
      }
    }
    throw new InvalidValue(count + " is a number of no known unit; give the column a 'unit'");
  }

  private static long micros(long count, EpochUnit unit) {
    return unit == EpochUnit.NANOSECONDS
        ? Math.floorDiv(count, 1000)
        : LongMath.saturatedMultiply(count, unit.nanos() / 1000);
  }

  private static long stored(long micros, Object count, SqlType type) {
    boolean date = type.kind() == Kind.DATE;
    long value = date ? Math.floorDiv(micros, Micros.PER_DAY) : micros;
    if (value < Limits.least(type) || value > Limits.greatest(type)) {
      throw Limits.outOfRange(count, type);
    }
    if (date && micros % Micros.PER_DAY != 0) {
      throw new InvalidValue(count + " has a time of day, which a date can't hold");
    }
    return value;
  }
}
