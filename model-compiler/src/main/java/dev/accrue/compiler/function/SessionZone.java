package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.test;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.DATETIME;
import static dev.accrue.compiler.type.SqlType.STRING;
import static dev.accrue.compiler.type.SqlType.TIME;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;

import com.google.common.base.Suppliers;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The time zone in which SQL reads a timestamp where it names none. Binding writes it into each
 * expression that depends on it, so a plan means the same in any session, and changes with the zone
 * exactly when its result can. In UTC nothing is written.
 */
public final class SessionZone {
  public static final SessionZone UTC = new SessionZone(() -> ZoneOffset.UTC);

  /** Anything after a time of day; the warehouse's own cast reads more of that than the JVM's. */
  private static final String NAMES_A_ZONE = ":[0-9.]+ *[-+A-Za-z]";

  private static final Pattern POSIX_OFFSET =
      Pattern.compile("(?:<[^>]+>|[A-Za-z]*)([-+]?)(\\d{1,2})(?::(\\d\\d))?(?::(\\d\\d))?");

  /** As a session's zone these follow summer time, but after AT TIME ZONE they don't. */
  private static final Map<String, String> ALSO_ABBREVIATIONS =
      Map.of(
          "cet", "Europe/Brussels",
          "met", "Europe/Brussels",
          "eet", "Europe/Athens",
          "wet", "Europe/Lisbon",
          "est", "America/Panama",
          "mst", "America/Phoenix",
          "hst", "Pacific/Honolulu");

  private final Supplier<ZoneId> id;

  private SessionZone(Supplier<ZoneId> id) {
    this.id = id;
  }

  /**
   * The zone for SQL of this dialect. BigQuery's always means UTC.
   *
   * @param setting the warehouse's TimeZone, which is asked for only if an expression depends on it
   */
  public static SessionZone of(Dialect dialect, Supplier<String> setting) {
    return dialect == BIGQUERY
        ? UTC
        : new SessionZone(Suppliers.memoize(() -> parse(setting.get())));
  }

  /** The zone that a warehouse's TimeZone setting stands for. */
  public static ZoneId parse(String setting) {
    String name = setting.replaceFirst("^posix/", "");
    Matcher posix = POSIX_OFFSET.matcher(name);
    if (posix.matches()) {
      int seconds = 0;
      for (int group = 2; group <= 4; group++) {
        seconds =
            seconds * 60 + (posix.group(group) == null ? 0 : Integer.parseInt(posix.group(group)));
      }
      // POSIX counts offsets westwards.
      return ZoneOffset.ofTotalSeconds(posix.group(1).equals("-") ? seconds : -seconds);
    }
    try {
      return MomentText.zone(ALSO_ABBREVIATIONS.getOrDefault(name.toLowerCase(Locale.ROOT), name));
    } catch (AccrueException unknown) {
      throw new AccrueException(
              ErrorCode.SQL_MEANING,
              "this depends on the warehouse's time zone, '"
                  + setting
                  + "', which has no known rules")
          .withHelp("set the database's time zone to a name such as 'Europe/Berlin'");
    }
  }

  boolean isUtc() {
    return id.get().equals(ZoneOffset.UTC);
  }

  ZoneId id() {
    return id.get();
  }

  /** Whether the value is a timestamp whose reading here isn't that in UTC. */
  boolean shifts(Expr value) {
    return value.type().equals(TIMESTAMP) && !isUtc();
  }

  /** A value whose fields, read in UTC, are those that this one has here. */
  Expr local(Expr value) {
    return shifts(value) ? Zones.toLocal(value, id()) : value;
  }

  /** The timestamp at which clocks here show the date or datetime. */
  Expr instant(Expr value) {
    return value.type().equals(TIMESTAMP) || isUtc()
        ? Exprs.cast(value, TIMESTAMP)
        : Zones.fromLocal(Exprs.cast(value, DATETIME), id());
  }

  /** A cast as the dialect does it in this zone. */
  Expr cast(Dialect dialect, Expr value, SqlType type, boolean safe) {
    SqlType from = value.type();
    if (from.equals(type) || from.kind() == Kind.NULL) {
      return Casts.cast(dialect, value, type, safe);
    }
    if (from.equals(TIMESTAMP) && (type.hasDate() || type.equals(TIME))) {
      return Exprs.cast(local(type.equals(DATE) ? dayThatStarts(value) : value), type);
    }
    if (from.hasDate() && type.equals(TIMESTAMP)) {
      return instant(value);
    }
    if (type.hasDate() && isWord(value, "now|today") && !isUtc()) {
      Expr now = Moments.now();
      return cast(dialect, isWord(value, "now") ? now : cast(dialect, now, DATE, safe), type, safe);
    }
    if (Types.isText(type) && shifts(value)) {
      return Casts.cast(dialect, print(dialect, value), type, safe);
    }
    if (type.equals(TIMESTAMP) && (Types.isText(from) || from.kind() == Kind.JSON) && !isUtc()) {
      return read(
          dialect, from.kind() == Kind.JSON ? JsonFunctions.scalarText(value) : value, safe);
    }
    if (holdsTimestamp(from) != holdsTimestamp(type)) {
      requireUtc("a cast of " + from + " to " + type);
    }
    return Casts.cast(dialect, value, type, safe);
  }

  /** The value as the dialect prints it in this zone. */
  Expr print(Dialect dialect, Expr value) {
    if (!shifts(value)) {
      if (holdsTimestamp(value.type())) {
        requireUtc("the text of " + value.type());
      }
      return Printing.print(dialect, value);
    }
    Expr local = local(value);
    Expr offset = apply("div", MomentArithmetic.microsBetween(value, local), Micros.PER_SECOND);
    Expr clock =
        MomentFormats.format(Moments.ofEpoch(apply("abs", offset), DatePart.SECOND), "%H:%M:%S");
    return StringFunctions.concat(
        Printing.print(dialect, local),
        when(compare(offset, "<", 0), Literal.of("-"), Literal.of("+")),
        Regexes.replace(clock, "(:00)+$", ""));
  }

  /** Refuses what Accrue computes only in UTC. Its model then runs in the warehouse as written. */
  void requireUtc(String what) {
    if (!isUtc()) {
      throw new AccrueException(
              ErrorCode.UNSUPPORTED,
              what + " is not supported in the warehouse's time zone, " + id())
          .withHelp("convert the timestamp with AT TIME ZONE first");
    }
  }

  static boolean holdsTimestamp(SqlType type) {
    return type.equals(TIMESTAMP)
        || type.fields().stream().anyMatch(field -> holdsTimestamp(field.type()));
  }

  private Expr read(Dialect dialect, Expr value, boolean safe) {
    Expr text = Exprs.cast(value, STRING);
    Expr zoned = Casts.cast(dialect, text, TIMESTAMP, safe);
    return isWord(value, "epoch")
        ? zoned
        : when(
            test("regexp_contains", text, Literal.of(NAMES_A_ZONE)),
            zoned,
            instant(Casts.cast(dialect, text, DATETIME, safe)));
  }

  /** The midnight that a timestamp was made from, if it was; so its day needs no zone again. */
  private Expr dayThatStarts(Expr timestamp) {
    if (!Exprs.isCall(timestamp, "from_local")
        || !timestamp.children().get(1).equals(Literal.of(id().getId()))) {
      return timestamp;
    }
    Expr local = timestamp.children().get(0);
    boolean isMidnight =
        Exprs.isCall(local, "date_trunc")
            ? DatePart.of(local.children().get(1)).micros == 0
            : Exprs.isCall(local, "cast") && local.children().get(0).type().equals(DATE);
    return isMidnight ? local : timestamp;
  }

  private static boolean isWord(Expr value, String words) {
    return value instanceof Literal literal
        && literal.value() instanceof String text
        && text.toLowerCase(Locale.ROOT).matches(words);
  }
}
