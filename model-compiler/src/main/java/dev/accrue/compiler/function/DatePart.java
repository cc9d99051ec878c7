package dev.accrue.compiler.function;

import com.google.common.base.Splitter;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.Micros;
import java.time.DayOfWeek;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A unit or a field of dates and times. A call carries it as a string literal of its name. */
enum DatePart {
  MICROSECOND(0, 0, 1, "us,usec,usecs,microsec,microsecs,usecond,useconds"),
  MILLISECOND(0, 0, 1000, "ms,msec,msecs,millisec,millisecs,msecond,mseconds"),
  SECOND(0, 0, Micros.PER_SECOND, "s,sec,secs"),
  MINUTE(0, 0, 60 * Micros.PER_SECOND, "m,min,mins"),
  HOUR(0, 0, 3600 * Micros.PER_SECOND, "h,hr,hrs"),
  DAY(0, 1, 0, "d,dayofmonth"),
  /** The ISO week, which starts on Monday. */
  WEEK(0, 7, 0, "w,isoweek,weekofyear"),
  WEEK_MONDAY(0, 7, 0, "week(monday)"),
  WEEK_TUESDAY(0, 7, 0, "week(tuesday)"),
  WEEK_WEDNESDAY(0, 7, 0, "week(wednesday)"),
  WEEK_THURSDAY(0, 7, 0, "week(thursday)"),
  WEEK_FRIDAY(0, 7, 0, "week(friday)"),
  WEEK_SATURDAY(0, 7, 0, "week(saturday)"),
  WEEK_SUNDAY(0, 7, 0, "week(sunday)"),
  MONTH(1, 0, 0, "mon,mons"),
  QUARTER(3, 0, 0, "qtr,qtrs"),
  YEAR(12, 0, 0, "y,yr,yrs"),
  ISOYEAR(0, 0, 0, "iso_year"),
  /** From 0 for Sunday. */
  DOW(0, 0, 0, "dayofweek,dw,weekday"),
  /** From 1 for Monday. */
  ISODOW(0, 0, 0, "iso_dow"),
  DOY(0, 0, 0, "dayofyear,dy,yearday"),
  EPOCH(0, 0, 0, "epoch_second"),
  DATE(0, 0, 0, ""),
  TIME(0, 0, 0, ""),
  DATETIME(0, 0, 0, "");

  private static final Map<String, DatePart> NAMES = new HashMap<>();

  static {
    for (DatePart part : values()) {
      NAMES.put(part.text(), part);
      NAMES.put(part.text() + "s", part);
      Splitter.on(',').omitEmptyStrings().split(part.aliases).forEach(a -> NAMES.put(a, part));
    }
  }

  final int months;
  final int days;
  final long micros;
  private final String aliases;

  DatePart(int months, int days, long micros, String aliases) {
    this.months = months;
    this.days = days;
    this.micros = micros;
    this.aliases = aliases;
  }

  static @Nullable DatePart find(String name) {
    return NAMES.get(name.toLowerCase(Locale.ROOT).replace(" ", ""));
  }

  static DatePart named(String name) {
    DatePart part = find(name);
    if (part == null) {
      throw new AccrueException(
              ErrorCode.UNSUPPORTED, "unknown or unsupported date part '" + name + "'")
          .withHelp(Suggestions.didYouMean(name, NAMES.keySet()));
    }
    return part;
  }

  /** The part that a call carries. */
  static DatePart of(Expr literal) {
    return named(Exprs.constantText(literal, "a date part"));
  }

  Expr literal() {
    return Literal.of(text());
  }

  /** The keyword in BigQuery, whose plain WEEK starts on Sunday. */
  String inBigQuery() {
    return switch (this) {
      case WEEK -> "isoweek";
      case WEEK_SUNDAY -> "week";
      case DOY -> "dayofyear";
      default -> isWeek() ? aliases : text();
    };
  }

  String text() {
    return name().toLowerCase(Locale.ROOT);
  }

  boolean isUnit() {
    return months != 0 || days != 0 || micros != 0;
  }

  Interval length() {
    if (!isUnit()) {
      throw new AccrueException(ErrorCode.SQL_MEANING, "'" + text() + "' is not a unit of time");
    }
    return new Interval(months, days, micros);
  }

  boolean isWeek() {
    return days == 7;
  }

  /** How many days after Monday this kind of week starts. */
  int weekStart() {
    return this == WEEK ? 0 : DayOfWeek.valueOf(name().substring("WEEK_".length())).getValue() - 1;
  }
}
