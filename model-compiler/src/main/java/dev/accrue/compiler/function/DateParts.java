package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.real;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.DATETIME;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.INT32;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.TIME;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.Micros;
import java.time.LocalDate;
import java.time.Month;
import java.time.temporal.IsoFields;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Truncates moments and reads their fields, in UTC. Weeks and days are numbered as {@link DatePart}
 * says.
 */
final class DateParts {
  /** 1 January 1970 was a Thursday. */
  private static final int EPOCH_DAYS_AFTER_MONDAY = 3;

  private DateParts() {}

  static void define(FunctionTable table) {
    table
        .define("date_trunc")
        .spelt(
            "bq: date_trunc, datetime_trunc, timestamp_trunc(moment, part, zone?)",
            DateParts::bindBigQueryTrunc)
        .spelt(
            "bq: time_trunc(time, part)",
            s -> cast(truncate(Moments.asMoment(s.get(0)), clockPart(s, s.part(1))), TIME))
        .spelt("rs pg duck: date_trunc, datetrunc(part, moment)", DateParts::bindTrunc)
        .spelt(
            "pg: date_trunc(part, moment, zone)",
            s -> truncateInZone(s, s.as(1, TIMESTAMP), s.part(0), s.get(2)))
        .sql(DateParts::writeTrunc)
        .sql(w -> w.fill("{type}_trunc({0}, {a})", w.part(1).inBigQuery()), BIGQUERY)
        .jvm(DateParts::truncKernel)
        .means(DateParts::expandTrunc);
    table.spell("duck: time_bucket(interval, moment)", DateParts::bindBucket);
    table.spell("pg: date_bin(interval, moment, moment)", DateParts::bindBucket);
    table.spell(
        "bq: timestamp_bucket, datetime_bucket, date_bucket(moment, interval, moment?)",
        DateParts::bindBucket);
    table.spell("bq rs duck: last_day(moment)", s -> lastDay(s.as(0, DATE), DatePart.MONTH));
    table.spell("bq: last_day(moment, part)", s -> lastDay(s.as(0, DATE), s.part(1)));
    table
        .define("extract")
        .spelt("extract(part, moment)", s -> bindExtract(s, s.get(1), s.part(0)))
        .spelt(
            "extract(part, time)",
            s -> bindExtract(s, Moments.asMoment(s.get(1)), clockPart(s, s.part(0))))
        .spelt(
            "rs pg duck: date_part, datepart, pgdate_part(part, moment)", DateParts::bindDatePart)
        .sql(DateParts::writeField)
        .typed()
        .jvm(DateParts::fieldKernel)
        .means(DateParts::expandField);
    table.spell(
        "duck: year, quarter, month, week, weekofyear, day, dayofmonth, dayofweek, weekday, isodow, isoyear, dayofyear, hour, minute, second, millisecond, microsecond, epoch(moment)",
        s -> bindExtract(s, s.get(0), DatePart.named(s.name())));
    table.spell("rs: date_part_year(moment)", s -> bindExtract(s, s.get(0), DatePart.YEAR));
  }

  static Expr truncate(Expr value, DatePart part) {
    if (!part.isUnit() && part != DatePart.ISOYEAR) {
      throw new AccrueException(ErrorCode.SQL_MEANING, "can't truncate to '" + part.text() + "'");
    }
    boolean unchanged =
        part == DatePart.MICROSECOND
            || (value.type().equals(DATE) && (part == DatePart.DAY || part.micros > 0));
    return unchanged ? value : apply("date_trunc", value, part.literal());
  }

  /** A field as an integer. Milliseconds and microseconds are those within the second. */
  static Expr field(Expr value, DatePart part) {
    return call(
        "extract",
        INT64,
        part.micros > 0 && value.type().equals(DATE) ? cast(value, DATETIME) : value,
        part.literal());
  }

  static DatePart clockPart(Site site, DatePart part) {
    if (part.micros == 0 && part != DatePart.EPOCH) {
      throw new AccrueException(
          ErrorCode.UNSUPPORTED,
          "'" + site.name() + "' can't use '" + part.text() + "' with a time of day");
    }
    return part;
  }

  /** The result's type follows the dialect, but a date is truncated as one, which is cheaper. */
  private static Expr bindTrunc(Site site) {
    if (site.zone().shifts(site.get(1))) {
      // DuckDB takes an hour that clocks repeat for one.
      return site.in(DUCKDB) && site.part(0) == DatePart.HOUR
          ? site.zone().instant(truncate(site.local(1), DatePart.HOUR))
          : truncateLocal(site.get(1), site.local(1), site.part(0), site.zone()::instant);
    }
    Expr truncated = truncate(site.get(1), site.part(0));
    return site.type(1).equals(DATE)
        ? site.cast(truncated, site.in(POSTGRES) ? TIMESTAMP : DATETIME)
        : truncated;
  }

  private static Expr bindBigQueryTrunc(Site site) {
    if (site.has(2)) {
      return truncateInZone(site, site.as(0, TIMESTAMP), site.part(1), site.get(2));
    }
    return truncate(MomentArithmetic.namedOperand(site, 0), site.part(1));
  }

  private static Expr truncateInZone(Site site, Expr timestamp, DatePart part, Expr zone) {
    Expr local = Zones.toLocal(site, timestamp, zone);
    return truncateLocal(timestamp, local, part, start -> Zones.fromLocal(site, start, zone));
  }

  /** Below a day the offset is kept, so an hour that clocks repeat stays two hours. */
  private static Expr truncateLocal(
      Expr timestamp, Expr local, DatePart part, UnaryOperator<Expr> toInstant) {
    Expr start = truncate(local, part);
    return part.micros == 0
        ? toInstant.apply(start)
        : MomentArithmetic.add(
            timestamp, MomentArithmetic.microsBetween(local, start), DatePart.MICROSECOND);
  }

  private static Expr bindBucket(Site site) {
    Expr value = site.get(site.in(BIGQUERY) ? 0 : 1);
    // PostgreSQL's DATE_BIN takes a date for a timestamp, as it does a datetime beside one.
    if (site.in(POSTGRES)
        && !(value.type().equals(DATETIME) && !site.type(2).equals(TIMESTAMP))
        && !(site.type(2).equals(DATETIME) && value.type().equals(DATE))
        && !site.zone().isUtc()) {
      return bucket(site, site.as(1, TIMESTAMP), site.as(2, TIMESTAMP));
    }
    LocalDate usualOrigin = site.in(DUCKDB) ? LocalDate.of(2000, 1, 3) : LocalDate.of(1950, 1, 1);
    return bucket(site, value, site.get(2, new Literal(usualOrigin, DATE)));
  }

  private static Expr bucket(Site site, Expr value, Expr from) {
    if (!(site.get(site.in(BIGQUERY) ? 1 : 0) instanceof Literal literal
            && literal.value() instanceof Interval width)
        || Intervals.nominalMicros(width) <= 0) {
      throw site.unsupported("unless its interval is a positive constant");
    }
    if (width.months() != 0) {
      if (!site.in(DUCKDB) || width.days() != 0 || width.micros() != 0) {
        throw site.unsupported("for an interval of months");
      }
      Expr origin = cast(new Literal(LocalDate.of(2000, 1, 1), DATE), value.type());
      Expr buckets =
          Arithmetic.floorDivide(
              MomentArithmetic.boundaries(origin, value, DatePart.MONTH), width.months());
      return MomentArithmetic.add(origin, apply("*", buckets, width.months()), DatePart.MONTH);
    }
    long micros = Intervals.nominalMicros(width);
    Expr origin = Moments.asDateTime(from);
    Expr buckets = Arithmetic.floorDivide(MomentArithmetic.microsBetween(origin, value), micros);
    Expr start = MomentArithmetic.add(origin, apply("*", buckets, micros), DatePart.MICROSECOND);
    return cast(start, site.in(POSTGRES) && value.type().equals(DATE) ? TIMESTAMP : value.type());
  }

  static Expr lastDay(Expr date, DatePart part) {
    if (part.months == 0 && !part.isWeek()) {
      throw new AccrueException(
          ErrorCode.UNSUPPORTED, "'last_day' can't use '" + part.text() + "'");
    }
    return MomentArithmetic.add(
        MomentArithmetic.add(truncate(date, part), Literal.of(1), part),
        Literal.of(-1),
        DatePart.DAY);
  }

  /** Unlike its EXTRACT, Redshift's DATE_PART gives the seconds with their fraction. */
  private static Expr bindDatePart(Site site) {
    DatePart part = site.part(0);
    if (!site.in(REDSHIFT) || part != DatePart.SECOND) {
      return asDatePart(site, bindExtract(site, site.get(1), part));
    }
    return apply("/", cast(microsOfMinute(site.local(1)), FLOAT64), real((double) part.micros));
  }

  private static Expr microsOfMinute(Expr value) {
    return apply(
        "+",
        apply("*", field(value, DatePart.SECOND), Micros.PER_SECOND),
        field(value, DatePart.MICROSECOND));
  }

  private static Expr bindExtract(Site site, Expr moment, DatePart part) {
    Expr value = part == DatePart.EPOCH ? moment : site.zone().local(moment);
    if (part == DatePart.DATE || part == DatePart.TIME || part == DatePart.DATETIME) {
      return cast(value, TypeNames.parse(BIGQUERY, part.text()));
    }
    if (site.in(BIGQUERY) && part != DatePart.EPOCH) {
      return apply("+", field(value, part), part == DatePart.DOW ? 1 : 0);
    }
    if (part == DatePart.EPOCH) {
      return inUnits(site, Moments.epochMicros(value), part);
    }
    if (part.micros > 0 && part.micros <= Micros.PER_SECOND && !site.in(REDSHIFT)) {
      return inUnits(site, microsOfMinute(value), part);
    }
    return asExtracted(site, field(value, part));
  }

  /** Microseconds as the dialect's EXTRACT gives the epoch, or seconds and their fractions. */
  static Expr inUnits(Site site, Expr micros, DatePart part) {
    long unit = part == DatePart.EPOCH ? Micros.PER_SECOND : part.micros;
    if (site.in(POSTGRES)) {
      return Decimals.scaled(micros, Long.toString(unit).length() - 1);
    }
    return site.in(DUCKDB) && part == DatePart.EPOCH
        ? apply("/", cast(micros, FLOAT64), real((double) unit))
        : apply("div", micros, unit);
  }

  /** A whole field in the type that the dialect's EXTRACT gives. */
  static Expr asExtracted(Site site, Expr field) {
    return site.in(POSTGRES)
        ? Decimals.exact(field)
        : site.in(REDSHIFT) ? cast(field, INT32) : field;
  }

  static Expr asDatePart(Site site, Expr extracted) {
    return site.in(DUCKDB) ? extracted : cast(extracted, FLOAT64);
  }

  private static @Nullable String writeTrunc(CallWriter w) {
    DatePart part = w.part(1);
    if (part == DatePart.ISOYEAR || (part.isWeek() && part.weekStart() != 0)) {
      return null;
    }
    String unit = part.isWeek() ? "week" : part.text();
    if (w.type().equals(DATE)) {
      return w.fill(
          "cast(date_trunc('{a}', {b}) as date)",
          unit,
          w.on(POSTGRES) ? cast(w.get(0), DATETIME) : w.get(0));
    }
    return w.type().equals(DATETIME) ? w.fill("date_trunc('{a}', {0})", unit) : null;
  }

  private static Expr expandTrunc(Call call) {
    Expr value = call.arguments().get(0);
    DatePart part = DatePart.of(call.arguments().get(1));
    if (part == DatePart.ISOYEAR) {
      Expr fourthOfJanuary =
          call("make_date", DATE, field(value, part), Literal.of(1), Literal.of(4));
      return cast(truncate(fourthOfJanuary, DatePart.WEEK), call.type());
    }
    if (call.type().equals(TIMESTAMP)) {
      return cast(truncate(cast(value, DATETIME), part), TIMESTAMP);
    }
    long shift = 7L - part.weekStart();
    Expr monday =
        truncate(MomentArithmetic.add(value, Literal.of(shift), DatePart.DAY), DatePart.WEEK);
    return MomentArithmetic.add(monday, Literal.of(-shift), DatePart.DAY);
  }

  private static @Nullable Kernel truncKernel(Call call) {
    DatePart part = DatePart.of(call.arguments().get(1));
    long perDay = call.type().equals(DATE) ? 1 : Micros.PER_DAY;
    if (part.months > 0) {
      int months = part.months;
      return Kernels.longs(
          r -> {
            long day = Math.floorDiv(r.integer(0), perDay);
            LocalDate date = LocalDate.ofEpochDay(day);
            int firstMonth = (date.getMonthValue() - 1) / months * months + 1;
            int daysSince =
                months == 1
                    ? date.getDayOfMonth() - 1
                    : date.getDayOfYear() - Month.of(firstMonth).firstDayOfYear(date.isLeapYear());
            return (day - daysSince) * perDay;
          });
    }
    long length = part.micros + part.days * perDay;
    long offset = part.isWeek() ? (EPOCH_DAYS_AFTER_MONDAY - part.weekStart()) * perDay : 0;
    return length == 0
        ? null
        : Kernels.longs(r -> r.integer(0) - Math.floorMod(r.integer(0) + offset, length));
  }

  private static @Nullable String writeField(CallWriter w) {
    DatePart part = w.part(1);
    if (w.on(BIGQUERY)) {
      return switch (part) {
        case DOW -> w.fill("extract(dayofweek from {0}) - 1");
        case ISODOW -> null;
        default -> w.fill("extract({a} from {0})", part.inBigQuery());
      };
    }
    if ((part.isWeek() && part != DatePart.WEEK)
        || (w.on(REDSHIFT)
            && (part == DatePart.ISODOW || part == DatePart.ISOYEAR || part.micros > 0)
            && part != DatePart.HOUR
            && part != DatePart.MINUTE)) {
      return null;
    }
    String field =
        w.fill(
            "extract({a} from {b})",
            part.text(),
            w.type(0).equals(DATE) ? w.get(0) : cast(w.get(0), DATETIME));
    return switch (part) {
      case SECOND -> w.on(POSTGRES) ? "floor(" + field + ")" : field;
      case MILLISECOND -> (w.on(POSTGRES) ? "floor(" + field + ")" : field) + " % 1000";
      case MICROSECOND -> field + " % 1000000";
      default -> field;
    };
  }

  private static Expr expandField(Call call) {
    Expr value = call.arguments().get(0);
    DatePart part = DatePart.of(call.arguments().get(1));
    if (part.micros > 0) {
      Expr start = truncate(value, part == DatePart.SECOND ? DatePart.MINUTE : DatePart.SECOND);
      return apply("div", MomentArithmetic.microsBetween(start, value), part.micros);
    }
    if (part == DatePart.ISOYEAR) {
      Expr thursday =
          MomentArithmetic.add(truncate(value, DatePart.WEEK), Literal.of(3), DatePart.DAY);
      return field(thursday, DatePart.YEAR);
    }
    int start = part == DatePart.ISODOW ? 0 : part.weekStart();
    Expr intoWeek = apply("%", apply("+", field(value, DatePart.DOW), 13 - start), 7);
    // The days before a year's first start of a week are week 0.
    return part == DatePart.ISODOW
        ? apply("+", intoWeek, 1)
        : apply("div", apply("-", apply("+", field(value, DatePart.DOY), 6), intoWeek), 7);
  }

  private static @Nullable Kernel fieldKernel(Call call) {
    DatePart part = DatePart.of(call.arguments().get(1));
    if (part.micros > 0) {
      long unit = part.micros;
      long cycle =
          unit < Micros.PER_SECOND
              ? Micros.PER_SECOND
              : part == DatePart.HOUR ? Micros.PER_DAY : 60 * unit;
      return Kernels.longs(r -> Math.floorMod(r.integer(0), cycle) / unit);
    }
    ToLongFunction<LocalDate> field =
        switch (part) {
          case DAY -> LocalDate::getDayOfMonth;
          case WEEK -> date -> date.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR);
          case MONTH -> LocalDate::getMonthValue;
          case QUARTER -> date -> (date.getMonthValue() + 2L) / 3;
          case YEAR -> LocalDate::getYear;
          case DOW -> date -> date.getDayOfWeek().getValue() % 7;
          case DOY -> LocalDate::getDayOfYear;
          default -> null;
        };
    long perDay = call.arguments().get(0).type().equals(DATE) ? 1 : Micros.PER_DAY;
    return field == null
        ? null
        : Kernels.longs(
            r -> field.applyAsLong(LocalDate.ofEpochDay(Math.floorDiv(r.integer(0), perDay))));
  }
}
