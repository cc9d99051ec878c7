package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.DATETIME;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.INTERVAL;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Intervals as values. Where one is only added or measured, binding leaves it out of the SQL. */
final class IntervalFunctions {
  private static final List<DatePart> FIELDS =
      List.of(
          DatePart.YEAR,
          DatePart.MONTH,
          DatePart.DAY,
          DatePart.HOUR,
          DatePart.MINUTE,
          DatePart.SECOND);

  private IntervalFunctions() {}

  static void define(FunctionTable table) {
    table
        .define("interval")
        .spelt("interval(count, part)", s -> of(s.get(0), s.part(1)))
        .spelt(
            "interval(text, part)",
            s ->
                s.constantText(0).matches("\\s*[-+]?[\\d.]+\\s*")
                    ? ofText(
                        Literal.of(
                            s.constantText(0) + (s.part(1).isWeek() ? "week" : s.part(1).text())))
                    : ofText(s.get(0)))
        .spelt(
            "duck: interval(float, part)",
            s -> of(cast(apply("trunc", s.get(0)), INT64), s.part(1)))
        .spelt("interval(text)", s -> ofText(s.get(0)))
        .spelt("interval(text, part, part)", IntervalFunctions::ofRange)
        .spelt(
            "duck: to_years, to_months, to_weeks, to_days, to_hours, to_minutes, to_seconds, to_milliseconds, to_microseconds(count)",
            s -> of(s.get(0), DatePart.named(s.name().substring("to_".length()))))
        .sql(
            w -> {
              String unit = w.part(1).text();
              if (w.get(0) instanceof Literal literal
                  && literal.value() != null
                  && !w.on(BIGQUERY)) {
                return w.fill("interval '{a} {b}'", literal.value(), unit);
              }
              if (w.on(DUCKDB)) {
                long micros = w.part(1).micros;
                return micros > 0
                    ? w.fill("to_microseconds({a})", apply("*", w.get(0), micros))
                    : w.fill("to_{a}s({#0})", unit);
              }
              // PostgreSQL multiplies intervals as doubles, which don't hold every count of
              // microseconds.
              return w.fill(
                  w.on(BIGQUERY)
                      ? "interval {0} {a}"
                      : w.part(1) == DatePart.MICROSECOND
                          ? "{0} / 1000000 * interval '1 second' + mod({0}, 1000000) * interval '1 microsecond'"
                          : "{0} * interval '1 {a}'",
                  unit);
            })
        .jvm(
            call -> {
              Interval unit = DatePart.of(call.arguments().get(1)).length();
              return Kernels.values(r -> Intervals.times(unit, r.integer(0)));
            });
    table
        .define("parse_interval")
        .sql("cast({0} as interval)", REDSHIFT, POSTGRES, DUCKDB)
        .values(r -> Intervals.parse(r.text(0)));
    table
        .define("interval_sum")
        .spelt("+(interval, interval)", INTERVAL)
        .spelt("-(interval, interval)", s -> apply("interval_sum", s.get(0), negate(s.get(1))))
        .sql("{0} + {1}")
        .values(r -> Intervals.plus(r.interval(0), r.interval(1)));
    table
        .define("interval_times")
        .spelt("*(interval, number)", s -> times(s, s.get(0), s.get(1)))
        .spelt("*(number, interval)", s -> times(s, s.get(1), s.get(0)))
        .spelt("-(interval)", s -> negate(s.get(0)))
        .sql("{0} * {1}")
        .values(r -> Intervals.times(r.interval(0), r.integer(1)));
    table
        .define("interval_between")
        .sql("{1} - {0}")
        .values(
            r -> {
              long micros = r.integer(1) - r.integer(0);
              return new Interval(0, (int) (micros / Micros.PER_DAY), micros % Micros.PER_DAY);
            });
    table
        .define("age")
        .spelt(
            "pg duck: age(moment, moment)",
            s -> {
              SqlType common = Types.common(s.dialect(), s.type(0), s.type(1));
              return call(
                  "age",
                  INTERVAL,
                  s.cast(s.as(0, common), DATETIME),
                  s.cast(s.as(1, common), DATETIME));
            })
        .spelt("pg duck: age(moment)", s -> s.bind("age", s.cast(Moments.now(), DATE), s.get(0)))
        .sql("age({0}, {1})", POSTGRES, DUCKDB);
    component(
        table, "months", Interval::months, "extract(year from {0}) * 12 + extract(month from {0})");
    component(table, "days", Interval::days, "extract(day from {0})");
    component(
            table,
            "micros",
            Interval::micros,
            "(extract(hour from {0}) * 60 + extract(minute from {0})) * 60000000 + extract(microsecond from {0})")
        .sql(
            "((extract(hour from {0}) * 60 + extract(minute from {0})) * 60 + extract(second from {0})) * 1000000 + extract(microsecond from {0})",
            BIGQUERY);
    table.spell("extract(part, interval)", s -> extract(s, s.get(1), s.part(0)));
    table.spell(
        "rs pg duck: date_part(part, interval)",
        s -> DateParts.asDatePart(s, extract(s, s.get(1), s.part(0))));
    table.spell("duck: epoch(interval)", s -> extract(s, s.get(0), DatePart.EPOCH));
  }

  private static Entry component(
      FunctionTable table, String name, ToLongFunction<Interval> value, String sql) {
    return table
        .define("interval_" + name)
        .sql(sql, BIGQUERY, POSTGRES, DUCKDB)
        .typed()
        .longs(r -> value.applyAsLong(r.interval(0)));
  }

  private static Expr of(Expr count, DatePart unit) {
    Interval length = unit.length();
    return unit.isWeek() || unit == DatePart.QUARTER
        ? of(
            apply("*", count, length.days() + length.months()),
            unit.isWeek() ? DatePart.DAY : DatePart.MONTH)
        : call("interval", INTERVAL, cast(count, INT64), unit.literal());
  }

  static Expr ofText(Expr text) {
    return text instanceof Literal literal && literal.value() instanceof String constant
        ? new Literal(ValueText.parse(INTERVAL, constant), INTERVAL)
        : call("parse_interval", INTERVAL, text);
  }

  /** Such as {@code '3:30:00' HOUR TO SECOND}. A sign holds up to the next space. */
  private static Expr ofRange(Site site) {
    int field = FIELDS.indexOf(site.part(1));
    int last = FIELDS.indexOf(site.part(2));
    StringBuilder terms = new StringBuilder();
    for (String group : Splitter.on(' ').omitEmptyStrings().split(site.constantText(0))) {
      for (String number :
          Splitter.onPattern("(?<=\\d)[-:]")
              .split(CharMatcher.anyOf("+-").trimLeadingFrom(group))) {
        if (field >= 0 && field <= last) {
          terms
              .append(group.startsWith("-") ? " -" : " ")
              .append(number)
              .append(FIELDS.get(field).text());
        }
        field++;
      }
    }
    if (field != last + 1) {
      throw ValueText.invalid(
          site.constantText(0),
          "interval of " + site.part(1).text() + " to " + site.part(2).text());
    }
    return ofText(Literal.of(terms.toString()));
  }

  /** Days and a time of day; between BigQuery's timestamps, only a time. */
  static Expr between(Site site, Expr start, Expr end) {
    if (site.in(BIGQUERY) && Types.common(BIGQUERY, start.type(), end.type()).equals(TIMESTAMP)) {
      return of(MomentArithmetic.microsBetween(start, end), DatePart.MICROSECOND);
    }
    if (Types.common(site.dialect(), start.type(), end.type()).equals(TIMESTAMP)) {
      if (site.in(DUCKDB)) {
        MomentArithmetic.requireUtcForTimestamps(site);
      }
      return between(site.zone().instant(start), site.zone().instant(end));
    }
    return between(start, end);
  }

  private static Expr between(Expr start, Expr end) {
    return call("interval_between", INTERVAL, cast(start, DATETIME), cast(end, DATETIME));
  }

  /** An interval's three counts. One that is known to be none is the constant 0. */
  static List<Expr> monthsDaysAndMicros(Expr interval) {
    if (!Exprs.isCall(interval, "interval")) {
      return Stream.of("months", "days", "micros")
          .map(unit -> call("interval_" + unit, INT64, interval))
          .toList();
    }
    Interval unit = DatePart.of(interval.children().get(1)).length();
    return LongStream.of(unit.months(), unit.days(), unit.micros())
        .mapToObj(each -> each == 0 ? Literal.of(0) : apply("*", interval.children().get(0), each))
        .toList();
  }

  static Expr negate(Expr interval) {
    return Exprs.isCall(interval, "interval")
        ? of(Arithmetic.negate(interval.children().get(0)), DatePart.of(interval.children().get(1)))
        : apply("interval_times", interval, Literal.of(-1));
  }

  private static Expr times(Site site, Expr interval, Expr factor) {
    boolean whole =
        factor.type().isInteger() || (factor.type().precision() > 0 && factor.type().scale() == 0);
    if (interval instanceof Literal literal && literal.value() instanceof Interval span) {
      if (whole && span.days() == 0 && span.micros() == 0) {
        return of(apply("*", factor, span.months()), DatePart.MONTH);
      }
      if (whole && span.months() == 0 && (span.days() == 0 || span.micros() == 0)) {
        DatePart unit =
            span.days() != 0
                ? DatePart.DAY
                : span.micros() % Micros.PER_SECOND == 0 ? DatePart.SECOND : DatePart.MICROSECOND;
        return of(
            apply(
                "*",
                factor,
                Intervals.nominalMicros(span) / Intervals.nominalMicros(unit.length())),
            unit);
      }
      if (span.months() == 0) {
        return of(
            Moments.toMicros(cast(factor, FLOAT64), Intervals.nominalMicros(span)),
            DatePart.MICROSECOND);
      }
    }
    if (!whole) {
      throw site.unsupported("for a fraction of an interval that has months or isn't constant");
    }
    return apply("interval_times", interval, cast(factor, INT64));
  }

  private static Expr extract(Site site, Expr interval, DatePart part) {
    Expr months = call("interval_months", INT64, interval);
    Expr days = call("interval_days", INT64, interval);
    Expr micros = call("interval_micros", INT64, interval);
    Expr total = apply("+", micros, apply("*", days, Micros.PER_DAY));
    if (Exprs.isCall(interval, "interval_between")) {
      total =
          MomentArithmetic.microsBetween(interval.children().get(0), interval.children().get(1));
      days = apply("div", total, Micros.PER_DAY);
      micros = apply("%", total, Micros.PER_DAY);
      months = apply("*", days, 0);
    } else {
      // A year counts as 365.25 days, and each month left over as 30.
      Expr hours =
          apply(
              "+",
              apply("*", apply("div", months, 12), 8766),
              apply("*", apply("%", months, 12), 720));
      total = apply("+", total, apply("*", hours, DatePart.HOUR.micros));
    }
    return switch (part) {
      case EPOCH -> DateParts.inUnits(site, total, part);
      case YEAR -> DateParts.asExtracted(site, apply("div", months, 12));
      case MONTH -> DateParts.asExtracted(site, apply("%", months, 12));
      case DAY -> DateParts.asExtracted(site, days);
      case HOUR -> DateParts.asExtracted(site, apply("div", micros, part.micros));
      case MINUTE -> DateParts.asExtracted(site, apply("%", apply("div", micros, part.micros), 60));
      case SECOND, MILLISECOND, MICROSECOND -> {
        boolean withinSecond = part != DatePart.SECOND && (site.in(BIGQUERY) || site.in(REDSHIFT));
        yield DateParts.inUnits(
            site,
            apply("%", micros, (withinSecond ? DatePart.SECOND : DatePart.MINUTE).micros),
            part);
      }
      default -> throw site.unsupported("for '" + part.text() + "' of an interval");
    };
  }
}
