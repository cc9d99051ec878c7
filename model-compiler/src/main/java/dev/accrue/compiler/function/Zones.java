package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.equal;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.DATETIME;
import static dev.accrue.compiler.type.SqlType.TIME;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;

import com.google.common.base.Splitter;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Named time zones. A reading that clocks skip is moved forward; one that they repeat is the
 * earlier moment in BigQuery and the later in the others.
 */
final class Zones {
  /** PostgreSQL and Redshift take these for fixed offsets, in hours, whatever the season. */
  private static final Map<String, Integer> ABBREVIATIONS =
      Splitter.on(' ')
          .withKeyValueSeparator('=')
          .split(
              "est=-5 edt=-4 cst=-6 cdt=-5 mst=-7 mdt=-6 pst=-8 pdt=-7 hst=-10 wet=0 bst=1 cet=1 cest=2 eet=2 eest=3 jst=9 aest=10 aedt=11")
          .entrySet()
          .stream()
          .collect(
              Collectors.toUnmodifiableMap(
                  Map.Entry::getKey, entry -> Integer.valueOf(entry.getValue())));

  private Zones() {}

  static void define(FunctionTable table) {
    table
        .define("to_local")
        .spelt("at time zone(moment, zone)", s -> atZone(s, s.get(0), s.get(1)))
        .spelt("rs pg duck: timezone(zone, moment)", s -> atZone(s, s.get(1), s.get(0)))
        .spelt(
            "rs: convert_timezone(zone, moment)",
            s -> toLocal(s, cast(s.get(1), TIMESTAMP), s.get(0)))
        .spelt(
            "rs: convert_timezone(zone, zone, moment)",
            s -> toLocal(s, fromLocal(s, s.as(2, DATETIME), s.get(0)), s.get(1)))
        .sql("{0} at time zone {1}")
        .sql("datetime({0}, {1})", BIGQUERY)
        .sql("timezone({1}, {0})", DUCKDB)
        .jvm(
            call -> {
              Function<Row, ZoneId> zone = Kernels.prepared(call, 1, MomentText::zone);
              return Kernels.longs(
                  r ->
                      r.integer(0)
                          + zone.apply(r)
                                  .getRules()
                                  .getOffset(Micros.toInstant(r.integer(0)))
                                  .getTotalSeconds()
                              * Micros.PER_SECOND);
            });
    for (SqlType type : List.of(DATE, DATETIME, TIME)) {
      table.spell(
          "bq: " + type + "(moment, zone)",
          s -> cast(toLocal(s, s.as(0, TIMESTAMP), s.get(1)), type));
    }
    table.spell("bq: timestamp(text, zone)", s -> fromLocal(s, s.as(0, DATETIME), s.get(1)));
    table
        .define("from_local")
        .sql("{0} at time zone {1}", REDSHIFT, POSTGRES)
        .sql("timezone({1}, {0})", DUCKDB)
        .jvm(call -> fromLocalKernel(call, ZonedDateTime::withLaterOffsetAtOverlap))
        .means(c -> byNeighbouringDay(c, "from_local_earlier", 1));
    table
        .define("from_local_earlier")
        .spelt("bq: timestamp(moment, zone)", s -> fromLocal(s, s.as(0, DATETIME), s.get(1)))
        .sql("timestamp({0}, {1})", BIGQUERY)
        .jvm(call -> fromLocalKernel(call, ZonedDateTime::withEarlierOffsetAtOverlap))
        .means(c -> byNeighbouringDay(c, "from_local", -1));
  }

  /** In BigQuery this stands only inside EXTRACT, where it gives the reading. */
  private static Expr atZone(Site site, Expr value, Expr zone) {
    boolean reading =
        value.type().equals(DATETIME) || (value.type().equals(DATE) && site.in(DUCKDB));
    return reading && !site.in(BIGQUERY)
        ? fromLocal(site, cast(value, DATETIME), zone)
        : toLocal(site, site.cast(value, TIMESTAMP), zone);
  }

  static Expr toLocal(Site site, Expr timestamp, Expr zone) {
    ZoneId known = constant(site, zone);
    return known == null ? call("to_local", DATETIME, timestamp, zone) : toLocal(timestamp, known);
  }

  static Expr toLocal(Expr timestamp, ZoneId zone) {
    return zone instanceof ZoneOffset offset
        ? shift(cast(timestamp, DATETIME), offset.getTotalSeconds())
        : call("to_local", DATETIME, timestamp, Literal.of(zone.getId()));
  }

  static Expr fromLocal(Site site, Expr local, Expr zone) {
    String rule = site.in(BIGQUERY) ? "from_local_earlier" : "from_local";
    ZoneId known = constant(site, zone);
    return known == null ? call(rule, TIMESTAMP, local, zone) : fromLocal(rule, local, known);
  }

  /** By the rule of every dialect but BigQuery's. */
  static Expr fromLocal(Expr local, ZoneId zone) {
    return fromLocal("from_local", local, zone);
  }

  private static Expr fromLocal(String rule, Expr local, ZoneId zone) {
    return zone instanceof ZoneOffset offset
        ? cast(shift(local, -offset.getTotalSeconds()), TIMESTAMP)
        : call(rule, TIMESTAMP, local, Literal.of(zone.getId()));
  }

  private static Expr shift(Expr local, int seconds) {
    return seconds == 0 ? local : MomentArithmetic.add(local, Literal.of(seconds), DatePart.SECOND);
  }

  private static @Nullable ZoneId constant(Site site, Expr zone) {
    if (!(zone instanceof Literal literal && literal.value() instanceof String name)) {
      return null;
    }
    boolean posix = site.in(POSTGRES) || site.in(REDSHIFT);
    Integer hours = ABBREVIATIONS.get(name.toLowerCase(Locale.ROOT));
    if (posix && hours != null) {
      return ZoneOffset.ofHours(hours);
    }
    ZoneId known = MomentText.zone(name);
    if (known instanceof ZoneOffset offset && name.matches("[A-Za-z]*[-+].*")) {
      if (site.in(DUCKDB)) {
        throw site.unsupported("with the offset '" + name + "'")
            .withHelp("name a zone, such as 'Asia/Kolkata'");
      }
      // POSIX counts offsets westwards.
      return posix ? ZoneOffset.ofTotalSeconds(-offset.getTotalSeconds()) : offset;
    }
    return known;
  }

  private static Kernel fromLocalKernel(Call call, UnaryOperator<ZonedDateTime> overlap) {
    Function<Row, ZoneId> zone = Kernels.prepared(call, 1, MomentText::zone);
    return Kernels.longs(
        r ->
            Micros.of(
                overlap.apply(Micros.toDateTime(r.integer(0)).atZone(zone.apply(r))).toInstant()));
  }

  /**
   * Takes the offset that holds a day away if it gives the same reading, and else the other rule.
   */
  private static Expr byNeighbouringDay(Call call, String otherRule, long days) {
    Expr local = call.arguments().get(0);
    Expr zone = call.arguments().get(1);
    Expr neighbour =
        call(
            otherRule,
            TIMESTAMP,
            MomentArithmetic.add(local, Literal.of(days), DatePart.DAY),
            zone);
    Expr candidate = MomentArithmetic.add(neighbour, Literal.of(-days), DatePart.DAY);
    return when(
        equal(call("to_local", DATETIME, candidate, zone), local),
        candidate,
        call(otherRule, TIMESTAMP, local, zone));
  }
}
