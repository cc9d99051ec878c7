package dev.accrue.compiler.python;

import com.google.common.collect.Lists;
import dev.accrue.compiler.type.Micros;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What dbt offers as {@code modules}: {@code datetime}, {@code pytz}, {@code re}, {@code
 * itertools}.
 */
public final class Modules implements Instance {
  private static final LocalDateTime ORIGIN = LocalDateTime.of(1, 1, 1, 0, 0);

  private final InstantSource clock;

  public Modules(InstantSource clock) {
    this.clock = clock;
  }

  /** A class: it makes values when called, and has attributes of its own. */
  private record PythonClass(Invocable constructor, Instance members)
      implements Invocable, Instance {
    @Override
    public Object call(Arguments arguments) {
      return arguments.passTo("the constructor", constructor);
    }

    @Override
    public @Nullable Object attribute(String name) {
      return members.attribute(name);
    }
  }

  @Override
  public @Nullable Instance attribute(String name) {
    return switch (name) {
      case "datetime" -> this::datetimeModule;
      case "pytz" -> Modules::pytz;
      case "re" -> Regex::member;
      case "itertools" -> Modules::itertools;
      default -> null;
    };
  }

  private @Nullable Object datetimeModule(String name) {
    return switch (name) {
      case "datetime" -> new PythonClass(a -> Moments.replace(ORIGIN, a), this::datetime);
      case "date" -> new PythonClass(a -> Moments.replace(ORIGIN.toLocalDate(), a), this::date);
      case "time" -> new PythonClass(a -> Moments.replace(LocalTime.MIDNIGHT, a), none -> null);
      case "timedelta" -> new PythonClass(Modules::timedelta, none -> null);
      case "timezone" -> (Instance) Modules::pytz;
      default -> null;
    };
  }

  private @Nullable Invocable datetime(String name) {
    return switch (name) {
      case "now", "utcnow", "today" -> a -> at(clock.instant(), a.get(0, "tz", None.NONE));
      case "fromtimestamp", "utcfromtimestamp" ->
          a -> {
            Object micros = Operators.apply("*", a.get(0, "timestamp"), Micros.PER_SECOND);
            return at(
                Instant.EPOCH.plus(Moments.span(Operators.number(micros))),
                a.get(1, "tz", None.NONE));
          };
      case "strptime" -> a -> MomentFormats.parse(a.text(0, "text"), a.text(1, "format"));
      case "strftime" -> a -> MomentFormats.format(moment(a, 0), a.text(1, "format"));
      case "combine" -> a -> LocalDate.from(moment(a, 0)).atTime(LocalTime.from(moment(a, 1)));
      case "fromisoformat" ->
          a -> {
            String text = a.text(0, "text").replace(' ', 'T');
            return DateTimeFormatter.ISO_DATE_TIME.parseBest(
                text.contains("T") ? text : text + "T00:00",
                ZonedDateTime::from,
                LocalDateTime::from);
          };
      default -> null;
    };
  }

  private @Nullable Invocable date(String name) {
    return switch (name) {
      case "today" -> a -> LocalDate.ofInstant(clock.instant(), ZoneOffset.UTC);
      case "fromisoformat" -> a -> LocalDate.parse(a.text(0, "text"));
      default -> null;
    };
  }

  private static Temporal moment(Arguments arguments, int position) {
    Object value = arguments.get(position, "date");
    if (value instanceof Temporal moment) {
      return moment;
    }
    throw Values.wrongType(value, "a date or a time");
  }

  private static Temporal at(Instant instant, Object zone) {
    Instant cut = instant.truncatedTo(ChronoUnit.MICROS);
    return zone == None.NONE
        ? LocalDateTime.ofInstant(cut, ZoneOffset.UTC)
        : cut.atZone(Moments.zone(zone));
  }

  private static Duration timedelta(Arguments arguments) {
    List<String> units =
        List.of("days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks");
    long second = Micros.PER_SECOND;
    long[] micros = {
      Micros.PER_DAY, second, 1, 1000, 60 * second, 3600 * second, 7 * Micros.PER_DAY
    };
    BigDecimal total = BigDecimal.ZERO;
    for (int i = 0; i < micros.length; i++) {
      BigDecimal count = Operators.exact(Operators.number(arguments.get(i, units.get(i), 0L)));
      total = total.add(count.multiply(BigDecimal.valueOf(micros[i])));
    }
    return Moments.span(total);
  }

  private static @Nullable Object pytz(String name) {
    return switch (name) {
      case "utc", "UTC" -> ZoneOffset.UTC;
      case "timezone" -> Invocable.of(a -> ZoneId.of(a.text(0, "zone")).normalized());
      default -> null;
    };
  }

  private static @Nullable Invocable itertools(String name) {
    return switch (name) {
      case "chain" -> a -> new Generator(lists(a).stream().flatMap(List::stream).toList());
      case "product" ->
          a -> {
            long repeat = a.number(-1, "repeat", 1);
            Limits.checkItems((double) repeat);
            List<List<Object>> factors =
                Collections.nCopies((int) repeat, lists(a)).stream().flatMap(List::stream).toList();
            return new Generator(product(factors).map(Tuple::new).toList());
          };
      case "combinations", "permutations", "combinations_with_replacement" ->
          a -> selections(name, Values.items(a.get(0, "iterable")), a);
      case "islice" ->
          a -> {
            boolean stopOnly = a.positional().size() == 2;
            Object from = stopOnly ? None.NONE : a.get(1, "start");
            Object to = a.get(stopOnly ? 1 : 2, "stop");
            List<Object> items = Values.items(a.get(0, "iterable"));
            return new Generator(Values.items(Values.slice(items, from, to, a.get(3, "step", 1L))));
          };
      case "zip_longest" ->
          a -> {
            List<List<Object>> lists = lists(a);
            int longest = lists.stream().mapToInt(List::size).max().orElse(0);
            Object fill = a.get(-1, "fillvalue", None.NONE);
            lists.forEach(list -> list.addAll(Collections.nCopies(longest - list.size(), fill)));
            return zip(lists);
          };
      default -> null;
    };
  }

  /** Each positional argument's items. */
  public static List<List<Object>> lists(Arguments arguments) {
    return arguments.positional().stream().map(Values::items).toList();
  }

  public static Generator zip(List<List<Object>> lists) {
    return new Generator(
        IntStream.range(0, lists.stream().mapToInt(List::size).min().orElse(0))
            .mapToObj(i -> new Tuple(lists.stream().map(list -> list.get(i)).toList()))
            .toList());
  }

  private static <T> Stream<List<T>> product(List<List<T>> factors) {
    Limits.checkItems(factors.stream().mapToDouble(List::size).reduce(1, (a, b) -> a * b));
    return Lists.cartesianProduct(factors).stream();
  }

  private static Generator selections(String kind, List<Object> items, Arguments arguments) {
    long length = arguments.number(1, "r", items.size());
    List<List<Integer>> chosen = List.of(List.of());
    for (long step = 0; step < length && !chosen.isEmpty(); step++) {
      Limits.checkItems((double) chosen.size() * (items.size() + step));
      List<List<Integer>> longer = new ArrayList<>();
      for (List<Integer> start : chosen) {
        int first =
            start.isEmpty() || kind.equals("permutations") ? 0 : start.get(start.size() - 1);
        for (int next = first; next < items.size(); next++) {
          if (kind.endsWith("replacement") || !start.contains(next)) {
            longer.add(Stream.concat(start.stream(), Stream.of(next)).toList());
          }
        }
      }
      chosen = longer;
    }
    return new Generator(
        chosen.stream().map(at -> new Tuple(Lists.transform(at, items::get))).toList());
  }
}
