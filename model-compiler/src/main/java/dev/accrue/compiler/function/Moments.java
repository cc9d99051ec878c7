package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.and;
import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.fail;
import static dev.accrue.compiler.function.Exprs.isNull;
import static dev.accrue.compiler.function.Exprs.not;
import static dev.accrue.compiler.function.Exprs.or;
import static dev.accrue.compiler.function.Exprs.real;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.DATETIME;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.STRING;
import static dev.accrue.compiler.type.SqlType.TIME;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The clock, and dates and times made from their parts or from epoch counts. */
final class Moments {
  private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
  private static final Literal EPOCH_DAY = new Literal(LocalDate.EPOCH, DATE);

  private Moments() {}

  static void define(FunctionTable table) {
    defineClock(table);
    defineConstructors(table);
    defineEpochs(table);
  }

  private static void defineClock(FunctionTable table) {
    table
        .define("now")
        .spelt("current_timestamp(count?)", s -> now())
        .spelt(
            "rs pg duck: now, transaction_timestamp, statement_timestamp, clock_timestamp, get_current_timestamp()",
            s -> now())
        .sql(
            w ->
                w.pick(
                    "current_timestamp()",
                    "cast(getdate() as timestamptz)",
                    "current_timestamp",
                    "current_timestamp"));
    table.spell("current_date()", s -> s.cast(now(), DATE));
    table.spell("duck: today()", s -> s.cast(now(), DATE));
    table.spell("rs pg duck: localtimestamp, sysdate()", s -> s.cast(now(), DATETIME));
    table.spell("rs: getdate()", s -> DateParts.truncate(s.cast(now(), DATETIME), DatePart.SECOND));
    table.spell("rs pg duck: localtime()", s -> s.cast(now(), TIME));
    for (SqlType type : List.of(DATE, DATETIME, TIME)) {
      table.spell(
          "bq: current_" + type + "(zone?)",
          s -> cast(s.has(0) ? Zones.toLocal(s, now(), s.get(0)) : now(), type));
    }
  }

  private static void defineConstructors(FunctionTable table) {
    table.spell("date(moment)", s -> s.as(0, DATE));
    table.spell("rs: trunc(moment)", s -> s.as(0, DATE));
    table.spell("date(text)", s -> s.in(BIGQUERY) ? cast(s.as(0, TIMESTAMP), DATE) : s.as(0, DATE));
    table.spell("bq: datetime(moment)", s -> s.as(0, DATETIME));
    table.spell("bq: datetime(text)", s -> s.as(0, DATETIME));
    table.spell("bq: string(moment)", s -> s.as(0, STRING));
    table.spell("bq: time(moment)", s -> s.as(0, TIME));
    table.spell("bq: timestamp(moment)", s -> s.as(0, TIMESTAMP));
    table.spell("bq: timestamp(text)", s -> s.as(0, TIMESTAMP));
    table
        .define("make_date")
        .spelt("bq: date(count, count, count)", DATE)
        .spelt("pg duck: make_date(count, count, count)", DATE)
        .sql("make_date({#0}, {#1}, {#2})")
        .sql("date({0}, {1}, {2})", BIGQUERY)
        .sql(
            "cast(lpad(cast({0} as varchar(20)), 4, '0') || '-' || cast({1} as varchar(20)) || '-' || cast({2} as varchar(20)) as date)",
            REDSHIFT)
        .longs(
            r ->
                checked(
                    DATE,
                    LocalDate.of(
                            Math.toIntExact(r.integer(0)),
                            Math.toIntExact(r.integer(1)),
                            Math.toIntExact(r.integer(2)))
                        .toEpochDay()));
    table.spell("bq: datetime(date, time)", s -> atTime(s.get(0), s.get(1)));
    table.spell("rs pg duck: +(date, time)", s -> atTime(s.get(0), s.get(1)));
    table.spell("bq: datetime(count, count, count, count, count, count)", Moments::ofFields);
    table.spell(
        "pg duck: make_timestamp(count, count, count, count, count, float)", Moments::ofFields);
    table.spell(
        "bq: time(count, count, count)",
        s -> cast(plusClock(cast(EPOCH_DAY, DATETIME), s.arguments()), TIME));
    table.spell(
        "pg duck: make_time(count, count, float)",
        s -> cast(plusClock(cast(EPOCH_DAY, DATETIME), s.arguments()), TIME));
    table
        .define("on_epoch_day")
        .sql("date '1970-01-01' + {0}")
        .sql("datetime(date '1970-01-01', {0})", BIGQUERY)
        .longs(r -> r.integer(0));
  }

  private static void defineEpochs(FunctionTable table) {
    table
        .define("epoch_micros")
        .sql(
            w ->
                w.pick(
                    "unix_micros({a})",
                    "datediff(microsecond, timestamp '1970-01-01', {b})",
                    "cast(extract(epoch from {0}) * 1000000 as bigint)",
                    "epoch_us({0})",
                    cast(w.get(0), TIMESTAMP),
                    cast(w.get(0), DATETIME)))
        .longs(r -> r.integer(0));
    table
        .define("from_epoch_micros")
        .means(
            c ->
                cast(
                    MomentArithmetic.add(
                        cast(EPOCH_DAY, DATETIME), c.arguments().get(0), DatePart.MICROSECOND),
                    TIMESTAMP))
        .sql("timestamp_micros({0})", BIGQUERY)
        .sql("make_timestamptz({0})", DUCKDB)
        .longs(r -> checked(TIMESTAMP, r.integer(0)));
    Map.of(
            "seconds",
            DatePart.SECOND,
            "millis",
            DatePart.MILLISECOND,
            "micros",
            DatePart.MICROSECOND)
        .entrySet()
        .stream()
        .sorted(Map.Entry.comparingByKey())
        .forEach(
            unit -> {
              table.spell(
                  "bq: unix_" + unit.getKey() + "(moment)",
                  s -> Arithmetic.floorDivide(epochMicros(s.get(0)), unit.getValue().micros));
              table.spell(
                  "bq: timestamp_" + unit.getKey() + "(integer)",
                  s -> ofEpoch(s.get(0), unit.getValue()));
            });
    table.spell(
        "bq: unix_date(date)", s -> MomentArithmetic.boundaries(EPOCH_DAY, s.get(0), DatePart.DAY));
    table.spell(
        "bq: date_from_unix_date(integer)",
        s -> MomentArithmetic.add(EPOCH_DAY, s.get(0), DatePart.DAY));
    table.spell("duck: epoch_us(moment)", s -> epochMicros(s.get(0)));
    table.spell("duck: epoch_ms(moment)", s -> apply("div", epochMicros(s.get(0)), 1000));
    table.spell(
        "duck: epoch_ms, make_timestamp_ms(integer)",
        s -> cast(ofEpoch(s.get(0), DatePart.MILLISECOND), DATETIME));
    table.spell(
        "duck: make_timestamp(integer)",
        s -> cast(ofEpoch(s.get(0), DatePart.MICROSECOND), DATETIME));
    table.spell(
        "pg duck: to_timestamp(number)",
        s ->
            s.type(0).isInteger()
                ? ofEpoch(s.get(0), DatePart.SECOND)
                : ofEpoch(
                    toMicros(s.as(0, FLOAT64), DatePart.SECOND.micros), DatePart.MICROSECOND));
  }

  static Expr now() {
    return call("now", TIMESTAMP);
  }

  /** A moment as it is, and a time of day on 1 January 1970. */
  static Expr asMoment(Expr value) {
    return value.type().equals(TIME) ? call("on_epoch_day", DATETIME, value) : value;
  }

  /** A moment or time of day with no zone; for a timestamp, its reading in UTC. */
  static Expr asDateTime(Expr value) {
    return cast(asMoment(value), DATETIME);
  }

  static Expr epochMicros(Expr value) {
    return call("epoch_micros", INT64, value.type().equals(TIMESTAMP) ? value : asDateTime(value));
  }

  /** A fractional count of some unit, as the nearest whole microseconds. */
  static Expr toMicros(Expr count, long unitMicros) {
    return cast(apply("round_even", apply("*", count, real((double) unitMicros))), INT64);
  }

  static Expr ofEpoch(Expr count, DatePart unit) {
    return call("from_epoch_micros", TIMESTAMP, apply("*", count, unit.micros));
  }

  private static Expr atTime(Expr date, Expr time) {
    return MomentArithmetic.add(cast(date, DATETIME), epochMicros(time), DatePart.MICROSECOND);
  }

  private static Expr ofFields(Site site) {
    return plusClock(
        cast(call("make_date", DATE, site.arguments().subList(0, 3)), DATETIME),
        site.arguments().subList(3, 6));
  }

  /** Adds an hour, a minute and a second, each of which must be one of the clock's. */
  private static Expr plusClock(Expr midnight, List<Expr> clock) {
    List<Expr> outside = new ArrayList<>();
    for (int i = 0; i < clock.size(); i++) {
      outside.add(or(compare(clock.get(i), "<", 0), compare(clock.get(i), ">=", i == 0 ? 24 : 60)));
    }
    Expr minutes = apply("+", apply("*", clock.get(0), 60), cast(clock.get(1), INT64));
    Expr micros =
        apply(
            "+",
            apply("*", minutes, DatePart.MINUTE.micros),
            toMicros(cast(clock.get(2), FLOAT64), Micros.PER_SECOND));
    Expr invalid = and(or(outside), not(isNull(micros)), not(isNull(midnight)));
    return when(
        invalid,
        fail("the time of day is out of range", DATETIME),
        MomentArithmetic.add(midnight, micros, DatePart.MICROSECOND));
  }

  static Expr isInRange(Expr epochMicros) {
    return and(
        compare(epochMicros, ">=", FIRST_DAY * Micros.PER_DAY),
        compare(epochMicros, "<", (LAST_DAY + 1) * Micros.PER_DAY));
  }

  /** The epoch day or epoch microseconds, if in the years that every warehouse holds. */
  static long checked(SqlType type, long value) {
    long day = type.kind() == Kind.DATE ? value : Math.floorDiv(value, Micros.PER_DAY);
    if (day < FIRST_DAY || day > LAST_DAY) {
      throw new AccrueException(
          ErrorCode.VALUE, "overflow: the " + type + " is outside the years 1 to 9999");
    }
    return value;
  }
}
