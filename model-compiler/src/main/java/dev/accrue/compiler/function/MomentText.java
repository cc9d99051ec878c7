package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.SqlType.TIME;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A date with its time and zone, as text spelt them. Digits past the microsecond are dropped. */
record MomentText(LocalDateTime local, @Nullable ZoneId zone) {
  private static final String CLOCK =
      "(?<h>\\d{1,2}):(?<m>\\d{1,2})(?::(?<s>\\d{1,2})(?:[.,](?<f>\\d+))?)?(?: ?(?<half>[ap])m\\b)?";
  private static final String REST = "(?:(?:t|,? +)" + CLOCK + " ?(?<zone>[-+a-z][-+:/\\w]*)?)?";
  private static final Pattern TIME = compile(CLOCK);
  private static final Pattern YEAR_FIRST =
      compile("(?<y>\\d{4})[-/.](?<mo>\\d{1,2}|[a-z]{3,9})[-/.](?<d>\\d{1,2})" + REST);
  private static final Pattern COMPACT = compile("(?<y>\\d{4})(?<mo>\\d\\d)(?<d>\\d\\d)" + REST);
  private static final Pattern DAY_FIRST =
      compile("(?:[a-z]{3,9},? )?(?<d>\\d{1,2})[-/ ](?<mo>[a-z]{3,9})[-/, ]+(?<y>\\d{4})" + REST);
  private static final Pattern MONTH_FIRST =
      compile("(?:[a-z]{3,9},? )?(?<mo>[a-z]{3,9})\\.? (?<d>\\d{1,2}),? (?<y>\\d{4})" + REST);
  private static final Pattern YEAR_LAST =
      compile("(?<d>\\d{1,2})(?<mark>[-/.])(?<mo>\\d{1,2})[-/.](?<y>\\d{4})" + REST);
  private static final Pattern[] SPELLINGS = {
    YEAR_FIRST, COMPACT, DAY_FIRST, MONTH_FIRST, YEAR_LAST
  };

  /** Loaded only when a zone is named. */
  private static final class Zones {
    static final Map<String, String> BY_LOWER_CASE =
        ZoneId.getAvailableZoneIds().stream()
            .collect(Collectors.toMap(id -> id.toLowerCase(Locale.ROOT), id -> id));
  }

  private static Pattern compile(String regex) {
    return Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
  }

  /** Reads any spelling that can mean only one day. */
  static MomentText parse(String text, String typeName) {
    for (Pattern spelling : SPELLINGS) {
      Matcher match = spelling.matcher(text.strip());
      if (match.matches()) {
        try {
          String zone = match.group("zone");
          LocalTime time = match.group("h") == null ? LocalTime.MIDNIGHT : time(match);
          return new MomentText(
              date(match, spelling == YEAR_LAST).atTime(time), zone == null ? null : zone(zone));
        } catch (DateTimeException e) {
          break;
        }
      }
    }
    throw ValueText.invalid(text, typeName);
  }

  static LocalTime parseTime(String text) {
    Matcher match = TIME.matcher(text.strip());
    if (!match.matches()) {
      throw ValueText.invalid(text, "time");
    }
    return time(match);
  }

  /** A zone's name in any letter case, or an offset east of UTC such as {@code +05:30}. */
  static ZoneId zone(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    if (lower.equals("z") || lower.equals("utc")) {
      return ZoneOffset.UTC;
    }
    try {
      String known = Zones.BY_LOWER_CASE.get(lower);
      return ZoneId.of(known != null ? known : name.replaceFirst("([-+])(\\d:)", "$10$2"))
          .normalized();
    } catch (DateTimeException e) {
      throw new AccrueException(ErrorCode.VALUE, "unknown time zone " + ValueText.quoted(name))
          .withHelp("use a name such as 'America/New_York'");
    }
  }

  /** The moment, with UTC for a missing zone. */
  Instant instant() {
    return local.atZone(zone == null ? ZoneOffset.UTC : zone).toInstant();
  }

  private static LocalDate date(Matcher match, boolean yearLast) {
    int year = Integer.parseInt(match.group("y"));
    int month = month(match.group("mo"));
    int day = Integer.parseInt(match.group("d"));
    // Those who write dots put the day first; with other marks only the numbers can tell.
    if (yearLast && !match.group("mark").equals(".") && day != month && day <= 12) {
      if (month <= 12) {
        throw new AccrueException(
                ErrorCode.VALUE,
                ValueText.quoted(match.group())
                    + " is ambiguous: the day or the month may come first")
            .withHelp("write dates as YYYY-MM-DD");
      }
      return LocalDate.of(year, day, month);
    }
    return LocalDate.of(year, month, day);
  }

  /** The number of a month that is given in digits or by its English name; 0 if there is none. */
  static int month(String text) {
    if (Character.isDigit(text.charAt(0))) {
      return Integer.parseInt(text);
    }
    for (Month month : Month.values()) {
      if (month.name().regionMatches(true, 0, text, 0, text.length())) {
        return month.getValue();
      }
    }
    return 0;
  }

  private static LocalTime time(Matcher match) {
    int hour = Integer.parseInt(match.group("h"));
    String half = match.group("half");
    if (half != null && hour <= 12) {
      hour = hour % 12 + (half.equalsIgnoreCase("p") ? 12 : 0);
    }
    String fraction = match.group("f");
    return LocalTime.of(
        hour,
        Integer.parseInt(match.group("m")),
        match.group("s") == null ? 0 : Integer.parseInt(match.group("s")),
        fraction == null ? 0 : Integer.parseInt((fraction + "00000").substring(0, 6)) * 1000);
  }
}
