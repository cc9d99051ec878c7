package dev.accrue.compiler.python;

import dev.accrue.compiler.type.Micros;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Python's {@code datetime} values: LocalDate, LocalTime, LocalDateTime (naive), ZonedDateTime
 * (aware), Duration and ZoneId. The machine's own zone is always taken to be UTC.
 */
public final class Moments {
  private static final List<String> PARTS =
      List.of("year", "month", "day", "hour", "minute", "second", "microsecond");
  private static final List<ChronoField> FIELDS =
      List.of(
          ChronoField.YEAR,
          ChronoField.MONTH_OF_YEAR,
          ChronoField.DAY_OF_MONTH,
          ChronoField.HOUR_OF_DAY,
          ChronoField.MINUTE_OF_HOUR,
          ChronoField.SECOND_OF_MINUTE,
          ChronoField.MICRO_OF_SECOND);

  private Moments() {}

  static @Nullable Object attribute(Object value, String name) {
    if (value instanceof Duration span) {
      return ofSpan(span, name);
    } else if (value instanceof ZoneId zone) {
      return switch (name) {
        case "localize" -> Invocable.of(a -> local(a.get(0, "dt")).atZone(zone));
        case "zone" -> str(zone);
        default -> null;
      };
    } else if (value instanceof Temporal moment) {
      int part = PARTS.indexOf(name);
      if (part >= 0) {
        return moment.isSupported(FIELDS.get(part)) ? moment.getLong(FIELDS.get(part)) : null;
      } else if (name.equals("tzinfo")) {
        return moment instanceof ZonedDateTime aware ? aware.getZone() : None.NONE;
      }
      return method(moment, name);
    }
    return null;
  }

  private static @Nullable Object ofSpan(Duration span, String name) {
    return switch (name) {
      case "days" -> Math.floorDiv(span.toSeconds(), 86_400);
      case "seconds" -> Math.floorMod(span.toSeconds(), 86_400L);
      case "microseconds" -> span.toNanosPart() / 1000L;
      case "total_seconds" -> Invocable.of(a -> micros(span) / 1e6);
      default -> null;
    };
  }

  private static @Nullable Invocable method(Temporal moment, String name) {
    return switch (name) {
      case "strftime" -> a -> MomentFormats.format(moment, a.text(0, "format"));
      case "isoformat" ->
          a -> MomentFormats.iso(moment, a.text(0, "sep", "T"), a.text(1, "timespec", "auto"));
      case "date" -> a -> LocalDate.from(moment);
      case "time" -> a -> LocalTime.from(moment);
      case "weekday" -> a -> moment.getLong(ChronoField.DAY_OF_WEEK) - 1;
      case "isoweekday" -> a -> moment.getLong(ChronoField.DAY_OF_WEEK);
      case "toordinal" -> a -> moment.getLong(ChronoField.EPOCH_DAY) + 719_163;
      case "isocalendar" ->
          a ->
              Tuple.of(
                  moment.getLong(IsoFields.WEEK_BASED_YEAR),
                  moment.getLong(IsoFields.WEEK_OF_WEEK_BASED_YEAR),
                  moment.getLong(ChronoField.DAY_OF_WEEK));
      case "timestamp" -> a -> Micros.of(aware(moment).toInstant()) / 1e6;
      case "astimezone" ->
          a -> aware(moment).withZoneSameInstant(zone(a.get(0, "tz", ZoneOffset.UTC)));
      case "replace" -> a -> replace(moment, a);
      default -> null;
    };
  }

  /** The moment with the parts that the arguments name, as Python's constructors order them. */
  static Temporal replace(Temporal moment, Arguments arguments) {
    int first = moment instanceof LocalTime ? 3 : 0;
    int end = moment instanceof LocalDate ? 3 : 7;
    int[] parts = {1, 1, 1, 0, 0, 0, 0};
    for (int i = first; i < end; i++) {
      parts[i] =
          Math.toIntExact(arguments.number(i - first, PARTS.get(i), moment.get(FIELDS.get(i))));
    }
    LocalDate date = LocalDate.of(parts[0], parts[1], parts[2]);
    LocalTime time = LocalTime.of(parts[3], parts[4], parts[5]).with(FIELDS.get(6), parts[6]);
    if (moment instanceof LocalDate || moment instanceof LocalTime) {
      return moment instanceof LocalDate ? date : time;
    }
    Object zone =
        Objects.requireNonNullElse(arguments.find(7, "tzinfo"), Values.attribute(moment, "tzinfo"));
    return zone == None.NONE ? date.atTime(time) : ZonedDateTime.of(date, time, zone(zone));
  }

  static @Nullable Object apply(String operator, Object left, Object right) {
    boolean adds = operator.equals("+");
    if (left instanceof Duration span && right instanceof Duration other) {
      Object result = Operators.apply(operator, micros(span), micros(other));
      return operator.startsWith("/") ? result : span((Number) result);
    } else if (left instanceof Duration span && right instanceof Number) {
      return "*//".contains(operator)
          ? span((Number) Operators.apply(operator, micros(span), right))
          : null;
    } else if (left instanceof Duration ? adds : left instanceof Number && operator.equals("*")) {
      return right instanceof Temporal || right instanceof Duration
          ? apply(operator, right, left)
          : null;
    } else if (!(left instanceof Temporal moment) || !(adds || operator.equals("-"))) {
      return null;
    } else if (right instanceof Duration span) {
      return moment instanceof LocalDate date
          ? date.plusDays(Math.floorDiv(span.toSeconds(), 86_400) * (adds ? 1 : -1))
          : moment.plus(adds ? span : span.negated());
    } else {
      return !adds && left.getClass() == right.getClass()
          ? between((Temporal) right, moment)
          : null;
    }
  }

  static Duration between(Temporal from, Temporal to) {
    return from instanceof LocalDate
        ? Duration.ofDays(ChronoUnit.DAYS.between(from, to))
        : Duration.between(from, to);
  }

  static Duration span(Number micros) {
    return Duration.of(
        Operators.exact(micros).setScale(0, RoundingMode.HALF_EVEN).longValueExact(),
        ChronoUnit.MICROS);
  }

  private static long micros(Duration span) {
    return Micros.of(Instant.EPOCH.plus(span));
  }

  static ZoneId zone(Object value) {
    if (value instanceof ZoneId zone) {
      return zone;
    }
    throw Values.wrongType(value, "a time zone");
  }

  private static LocalDateTime local(Object value) {
    if (value instanceof LocalDateTime local) {
      return local;
    }
    throw Values.wrongType(value, "a datetime without a zone");
  }

  private static ZonedDateTime aware(Temporal moment) {
    return moment instanceof ZonedDateTime aware ? aware : local(moment).atZone(ZoneOffset.UTC);
  }

  static String str(Object value) {
    if (value instanceof Duration span) {
      long days = Math.floorDiv(span.toSeconds(), 86_400);
      String time = str(LocalTime.MIDNIGHT.plus(span)).replaceFirst("^0", "");
      return days == 0 ? time : days + (Math.abs(days) == 1 ? " day, " : " days, ") + time;
    } else if (value instanceof Temporal moment) {
      return MomentFormats.iso(moment, " ", "auto");
    }
    return value.equals(ZoneOffset.UTC) ? "UTC" : value.toString();
  }
}
