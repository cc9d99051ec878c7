package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.and;
import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.equal;
import static dev.accrue.compiler.function.Exprs.or;
import static dev.accrue.compiler.function.Exprs.real;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.DATETIME;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.INT32;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.INTERVAL;
import static dev.accrue.compiler.type.SqlType.TIME;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Moves moments and measures between them, in UTC. Adding months stops at the month's last day. */
final class MomentArithmetic {
  private MomentArithmetic() {}

  static void define(FunctionTable table) {
    table
        .define("date_add")
        .spelt("+(date, count)", s -> add(s.get(0), s.get(1), DatePart.DAY))
        .spelt("+(count, date)", s -> add(s.get(1), s.get(0), DatePart.DAY))
        .spelt("-(date, count)", s -> add(s.get(0), Arithmetic.negate(s.get(1)), DatePart.DAY))
        .spelt("rs: +(moment, count)", s -> addDays(s, s.get(1)))
        .spelt("rs: -(moment, count)", s -> addDays(s, Arithmetic.negate(s.get(1))))
        .spelt("rs: dateadd, date_add(part, count, moment)", MomentArithmetic::bindDateAdd)
        .spelt("rs: add_months(moment, count)", MomentArithmetic::addMonths)
        .sql(MomentArithmetic::writeAdd)
        .jvm(MomentArithmetic::addKernel)
        .means(
            c ->
                cast(
                    add(
                        cast(c.arguments().get(0), DATETIME),
                        c.arguments().get(1),
                        DatePart.of(c.arguments().get(2))),
                    c.type()));
    table.spell("+(moment, interval)", s -> plus(s, widened(s.get(0)), s.get(1)));
    table.spell("+(interval, moment)", s -> plus(s, widened(s.get(1)), s.get(0)));
    table
        .define("days_between")
        .spelt(
            "rs pg duck: -(date, date)",
            s -> cast(boundaries(s.get(1), s.get(0), DatePart.DAY), s.in(DUCKDB) ? INT64 : INT32))
        .sql("{1} - {0}")
        .sql("date_diff({1}, {0}, day)", BIGQUERY)
        .typed()
        .longs(r -> r.integer(1) - r.integer(0));
    table.spell("-(moment, moment)", s -> IntervalFunctions.between(s, s.get(1), s.get(0)));
    table.spell(
        "-(moment, interval)", s -> plus(s, widened(s.get(0)), IntervalFunctions.negate(s.get(1))));
    table.spell(
        "rs pg duck: +, -(time, interval)",
        s -> cast(plus(Moments.asMoment(s.get(0)), signed(s, s.get(1))), TIME));
    table.spell(
        "bq: time_add, time_sub(time, interval)",
        s -> cast(plus(Moments.asMoment(s.get(0)), signed(s, s.get(1))), TIME));
    table.spell(
        "bq: date_add, date_sub, datetime_add, datetime_sub, timestamp_add, timestamp_sub(moment, interval)",
        s -> plus(namedOperand(s, 0), signed(s, s.get(1))));
    table.spell(
        "pg duck: date_add(moment, interval)",
        s -> plus(s, s.in(POSTGRES) ? s.as(0, TIMESTAMP) : widened(s.get(0)), s.get(1)));
    table.spell("rs: months_between(date, date)", MomentArithmetic::monthsBetween);
    table
        .define("add_interval")
        .sql("{0} + {1}")
        .longs(
            r -> {
              Interval interval = r.interval(1);
              long moved = plusMonths(r.integer(0), Micros.PER_DAY, interval.months());
              return Moments.checked(
                  DATETIME,
                  Math.addExact(
                      moved,
                      Intervals.nominalMicros(
                          new Interval(0, interval.days(), interval.micros()))));
            });
    table.spell(
        "bq: date_diff, datetime_diff, timestamp_diff(moment, moment, part)",
        MomentArithmetic::bindBigQueryDiff);
    table.spell(
        "bq: time_diff(time, time, part)",
        s ->
            boundaries(
                Moments.asMoment(s.get(1)),
                Moments.asMoment(s.get(0)),
                DateParts.clockPart(s, s.part(2))));
    table.spell(
        "rs: datediff, date_diff(part, moment, moment)",
        s ->
            boundaries(
                s.local(1), s.local(2), s.part(0).isWeek() ? DatePart.WEEK_SUNDAY : s.part(0)));
    table.spell(
        "duck: datediff, date_diff(part, moment, moment)",
        s -> {
          requireUtcForTimestamps(s);
          return s.part(0).isWeek()
              ? apply("div", boundaries(s.get(1), s.get(2), DatePart.DAY), 7)
              : boundaries(s.get(1), s.get(2), s.part(0));
        });
    table.spell(
        "duck: datesub, date_sub(part, moment, moment)",
        s -> {
          requireUtcForTimestamps(s);
          return elapsed(s, s.get(1), s.get(2), s.part(0));
        });
  }

  /**
   * BigQuery's DATETIME_ and TIMESTAMP_ functions take a date as a datetime, and text by their
   * name.
   */
  static Expr namedOperand(Site site, int position) {
    Expr value = site.get(position);
    if (site.name().startsWith("date_") || !value.type().equals(DATE)) {
      return value;
    }
    return cast(
        value,
        site.name().startsWith("timestamp_") && value instanceof Literal ? TIMESTAMP : DATETIME);
  }

  private static Expr widened(Expr moment) {
    return moment.type().equals(DATE) ? cast(moment, DATETIME) : moment;
  }

  private static Expr signed(Site site, Expr interval) {
    return site.name().matches("-|.*_sub") ? IntervalFunctions.negate(interval) : interval;
  }

  /** The call counts months, days or a unit of the clock. */
  static Expr add(Expr moment, Expr count, DatePart unit) {
    Interval length = unit.length();
    if (length.micros() > 0 && moment.type().equals(DATE)) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING, "can't add the unit '" + unit.text() + "' to a date");
    }
    DatePart counted =
        length.months() > 0 ? DatePart.MONTH : length.days() > 0 ? DatePart.DAY : unit;
    return apply(
        "date_add",
        moment,
        apply("*", count, Math.max(1, length.months() + length.days())),
        counted.literal());
  }

  /** DuckDB counts these by rules of its calendar library, which Accrue follows only in UTC. */
  static void requireUtcForTimestamps(Site site) {
    if (site.arguments().stream().anyMatch(value -> value.type().equals(TIMESTAMP))) {
      site.zone().requireUtc("'" + site.name() + "' of a timestamp");
    }
  }

  private static Expr addDays(Site site, Expr count) {
    requireUtcForTimestamps(site);
    return add(site.get(0), count, DatePart.DAY);
  }

  /** Months and days are those of the session's calendar, so a day can have 23 or 25 hours. */
  private static Expr plus(Site site, Expr moment, Expr interval) {
    List<Expr> parts = IntervalFunctions.monthsDaysAndMicros(interval);
    Literal none = Literal.of(0);
    if ((parts.get(0).equals(none) && parts.get(1).equals(none)) || !site.zone().shifts(moment)) {
      return plus(moment, interval);
    }
    if (site.in(REDSHIFT)) {
      // Its manual doesn't say how long its days are when clocks change.
      requireUtcForTimestamps(site);
    }
    List<DatePart> units = List.of(DatePart.MONTH, DatePart.DAY, DatePart.MICROSECOND);
    Expr largestFirst = moment;
    Expr smallestFirst = moment;
    for (int i = 0; i < units.size(); i++) {
      largestFirst = addLocally(site.zone(), largestFirst, parts.get(i), units.get(i));
      smallestFirst = addLocally(site.zone(), smallestFirst, parts.get(2 - i), units.get(2 - i));
    }
    // DuckDB goes back in the reverse order.
    return site.in(DUCKDB) && !largestFirst.equals(smallestFirst)
        ? when(
            or(parts.stream().map(part -> compare(part, "<", 0)).toList()),
            smallestFirst,
            largestFirst)
        : largestFirst;
  }

  private static Expr addLocally(SessionZone zone, Expr timestamp, Expr count, DatePart unit) {
    Expr moved =
        unit.micros > 0
            ? add(timestamp, count, unit)
            : zone.instant(add(zone.local(timestamp), count, unit));
    return when(compare(count, "=", 0), timestamp, moved);
  }

  private static Expr plus(Expr moment, Expr interval) {
    if (Exprs.isCall(interval, "interval")) {
      return add(moment, interval.children().get(0), DatePart.of(interval.children().get(1)));
    }
    if (interval instanceof Literal literal && literal.value() instanceof Interval span) {
      DatePart clock =
          Stream.of(DatePart.HOUR, DatePart.MINUTE, DatePart.SECOND)
              .filter(unit -> span.micros() % unit.micros == 0)
              .findFirst()
              .orElse(DatePart.MICROSECOND);
      Expr moved =
          span.months() == 0 ? moment : add(moment, Literal.of(span.months()), DatePart.MONTH);
      moved = span.days() == 0 ? moved : add(moved, Literal.of(span.days()), DatePart.DAY);
      return span.micros() == 0
          ? moved
          : add(moved, Literal.of(span.micros() / clock.micros), clock);
    }
    return cast(apply("add_interval", cast(moment, DATETIME), interval), moment.type());
  }

  /** A year after 29 February is 1 March in Redshift, though twelve months after it isn't. */
  private static Expr bindDateAdd(Site site) {
    Expr moment = site.as(2, DATETIME);
    Expr moved = add(moment, site.get(1), site.part(0));
    if (site.part(0) != DatePart.YEAR) {
      return moved;
    }
    Expr lostDays =
        apply("-", DateParts.field(moment, DatePart.DAY), DateParts.field(moved, DatePart.DAY));
    return add(moved, lostDays, DatePart.DAY);
  }

  /** From a month's last day, Redshift's ADD_MONTHS goes to a last day. */
  private static Expr addMonths(Site site) {
    Expr moment = site.as(0, DATETIME);
    Expr next = add(moment, Literal.of(1), DatePart.DAY);
    return when(
        compare(DateParts.field(next, DatePart.DAY), "=", 1),
        add(add(next, site.get(1), DatePart.MONTH), Literal.of(-1), DatePart.DAY),
        add(moment, site.get(1), DatePart.MONTH));
  }

  /** Whole between two last days of a month; else each day left over is a 31st. */
  private static Expr monthsBetween(Site site) {
    Expr days =
        apply(
            "-",
            DateParts.field(site.get(0), DatePart.DAY),
            DateParts.field(site.get(1), DatePart.DAY));
    Expr bothLast =
        and(
            site.arguments().stream()
                .map(date -> equal(date, DateParts.lastDay(date, DatePart.MONTH)))
                .toList());
    return apply(
        "+",
        cast(boundaries(site.get(1), site.get(0), DatePart.MONTH), FLOAT64),
        when(bothLast, real(0), apply("/", cast(days, FLOAT64), real(31))));
  }

  private static Expr bindBigQueryDiff(Site site) {
    List<Expr> pair = site.unify(List.of(namedOperand(site, 1), namedOperand(site, 0)));
    return pair.get(0).type().equals(TIMESTAMP)
        ? elapsed(site, pair.get(0), pair.get(1), site.part(2))
        : boundaries(pair.get(0), pair.get(1), site.part(2));
  }

  /** How many whole units pass. */
  private static Expr elapsed(Site site, Expr start, Expr end, DatePart unit) {
    if (unit.months > 0) {
      throw site.unsupported("for the unit '" + unit.text() + "' here");
    }
    return apply("div", microsBetween(start, end), Intervals.nominalMicros(unit.length()));
  }

  static Expr microsBetween(Expr start, Expr end) {
    return apply("-", Moments.epochMicros(end), Moments.epochMicros(start));
  }

  /** How many starts of a unit are passed. */
  static Expr boundaries(Expr start, Expr end, DatePart unit) {
    if (unit.days > 0) {
      Expr days =
          call(
              "days_between",
              INT64,
              DateParts.truncate(cast(start, DATE), unit),
              DateParts.truncate(cast(end, DATE), unit));
      return apply("div", days, unit.days);
    }
    return apply("-", ordinal(end, unit), ordinal(start, unit));
  }

  private static Expr ordinal(Expr moment, DatePart unit) {
    if (unit == DatePart.YEAR || unit == DatePart.ISOYEAR) {
      return DateParts.field(moment, unit);
    }
    return unit.length().months() > 0
        ? apply(
            "+",
            apply("*", DateParts.field(moment, DatePart.YEAR), 12 / unit.months),
            DateParts.field(moment, unit))
        : Arithmetic.floorDivide(Moments.epochMicros(moment), unit.micros);
  }

  private static @Nullable String writeAdd(CallWriter w) {
    DatePart unit = w.part(2);
    SqlType type = w.type();
    if (w.on(BIGQUERY)) {
      return type.equals(TIMESTAMP) && unit == DatePart.MONTH
          ? null
          : w.fill("{type}_add({0}, interval {1} {a})", unit.text());
    }
    if (type.equals(DATE) && unit == DatePart.DAY) {
      return w.fill("{0} + {#1}");
    }
    if (!type.equals(DATETIME)) {
      return null;
    }
    if (w.on(REDSHIFT) && unit == DatePart.MONTH) {
      return w.fill("dateadd(month, {#1}, {0})");
    }
    return w.fill("{0} + {a}", new Call("interval", w.arguments().subList(1, 3), INTERVAL));
  }

  private static Kernel addKernel(Call call) {
    DatePart unit = DatePart.of(call.arguments().get(2));
    SqlType type = call.type();
    long perDay = type.equals(DATE) ? 1 : Micros.PER_DAY;
    long length = unit.micros + unit.days * perDay;
    return Kernels.longs(
        r ->
            Moments.checked(
                type,
                length == 0
                    ? plusMonths(r.integer(0), perDay, r.integer(1))
                    : Math.addExact(r.integer(0), Math.multiplyExact(r.integer(1), length))));
  }

  private static long plusMonths(long moment, long perDay, long months) {
    long day = LocalDate.ofEpochDay(Math.floorDiv(moment, perDay)).plusMonths(months).toEpochDay();
    return Math.multiplyExact(day, perDay) + Math.floorMod(moment, perDay);
  }
}
