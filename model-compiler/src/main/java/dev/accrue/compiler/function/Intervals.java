package dev.accrue.compiler.function;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.Micros;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Intervals as text. */
final class Intervals {
  private static final Pattern TERM =
      Pattern.compile(
          "\\G[\\s,@]*(?:([-+]?)(\\d{1,10}):(\\d{1,2})(?::(\\d{1,2}(?:\\.\\d{1,9})?))?"
              + "|([-+]?\\s*(?:\\d{1,19}(?:\\.\\d{0,9})?|\\.\\d{1,9}))\\s*([a-z]+))");

  private Intervals() {}

  /**
   * Reads {@code 1 year 2 days}, {@code 3 days 04:05:06}, {@code 1 week ago} and {@code P1DT2H}.
   */
  static Interval parse(String text) {
    String terms = text.strip().toLowerCase(Locale.ROOT);
    if (terms.startsWith("p")) {
      int time = terms.indexOf('t') < 0 ? terms.length() : terms.indexOf('t');
      terms = terms.substring(1, time).replace("m", "mon") + terms.substring(time).replace("t", "");
    }
    boolean ago = terms.endsWith(" ago");
    terms = ago ? terms.substring(0, terms.length() - " ago".length()) : terms;
    Interval sum = new Interval(0, 0, 0);
    Matcher term = TERM.matcher(terms);
    int end = 0;
    while (term.find()) {
      sum = plus(sum, term.group(2) != null ? clock(term) : quantity(term));
      end = term.end();
    }
    if (end == 0 || end < terms.length()) {
      throw ValueText.invalid(text, "interval")
          .withHelp("write it like '1 day' or '2 hours 30 minutes'");
    }
    return ago ? times(sum, -1) : sum;
  }

  private static Interval clock(Matcher term) {
    long minutes = Long.parseLong(term.group(2)) * 60 + Long.parseLong(term.group(3));
    long micros =
        Math.multiplyExact(minutes, 60 * Micros.PER_SECOND)
            + (term.group(4) == null
                ? 0
                : new BigDecimal(term.group(4)).movePointRight(6).longValue());
    return new Interval(0, 0, term.group(1).equals("-") ? -micros : micros);
  }

  private static Interval quantity(Matcher term) {
    BigDecimal count = new BigDecimal(term.group(5).replaceAll("\\s", ""));
    Interval unit = DatePart.named(term.group(6)).length();
    BigDecimal months = count.multiply(BigDecimal.valueOf(unit.months()));
    if (months.remainder(BigDecimal.ONE).signum() != 0) {
      throw new AccrueException(ErrorCode.VALUE, "an interval can't hold a fraction of a month");
    }
    BigDecimal days = count.multiply(BigDecimal.valueOf(unit.days()));
    BigDecimal micros =
        count
            .multiply(BigDecimal.valueOf(unit.micros()))
            .add(days.remainder(BigDecimal.ONE).multiply(BigDecimal.valueOf(Micros.PER_DAY)));
    return new Interval(
        months.intValueExact(),
        days.toBigInteger().intValueExact(),
        micros.setScale(0, RoundingMode.HALF_UP).longValueExact());
  }

  static Interval plus(Interval a, Interval b) {
    return new Interval(
        Math.addExact(a.months(), b.months()),
        Math.addExact(a.days(), b.days()),
        Math.addExact(a.micros(), b.micros()));
  }

  static Interval times(Interval value, long factor) {
    return new Interval(
        Math.toIntExact(Math.multiplyExact(factor, value.months())),
        Math.toIntExact(Math.multiplyExact(factor, value.days())),
        Math.multiplyExact(factor, value.micros()));
  }

  /** The length by which intervals compare: a month counts as 30 days. */
  static long nominalMicros(Interval value) {
    return Math.addExact(
        Math.multiplyExact(value.months() * 30L + value.days(), Micros.PER_DAY), value.micros());
  }

  static String toIso(Interval value) {
    return "P" + value.months() + "M" + value.days() + "DT" + seconds(value) + "S";
  }

  /** The text of an interval literal in PostgreSQL, Redshift and DuckDB. */
  static String toSql(Interval value) {
    List<String> terms = new ArrayList<>();
    if (value.months() != 0) {
      terms.add(value.months() + " months");
    }
    if (value.days() != 0) {
      terms.add(value.days() + " days");
    }
    if (value.micros() != 0 || terms.isEmpty()) {
      terms.add(seconds(value) + " seconds");
    }
    return String.join(" ", terms);
  }

  private static String seconds(Interval value) {
    return BigDecimal.valueOf(value.micros(), 6).stripTrailingZeros().toPlainString();
  }
}
