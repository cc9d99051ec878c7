package dev.accrue.engine.land;

import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.engine.generation.Offsets;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The days of the events that a follower waits for. BigQuery and Redshift have no index by offset,
 * so without them each look at the loader's table would read all of it.
 */
final class EventDays {
  private final Dialect dialect;
  private final @Nullable Column time;
  private final int position;

  /**
   * The earliest day of the events that were read up to each of these offsets, and after the last.
   */
  private final Deque<Earliest> earliest = new ArrayDeque<>();

  private record Earliest(Offsets upTo, long day) {}

  EventDays(StreamedSource source, Dialect dialect) {
    this.dialect = dialect;
    boolean prunes = dialect.has(Capability.PRUNES_BY_CONSTANTS);
    time =
        source.columns().stream()
            .filter(column -> prunes && column.name().equals(source.eventTime()))
            .findFirst()
            .orElse(null);
    position = time == null ? -1 : source.columns().indexOf(time);
  }

  /** Takes the events that were read up to these offsets. */
  void add(Batch events, Supplier<Offsets> upTo) {
    if (time == null) {
      return;
    }
    Vector times = events.vector(position);
    long unit = time.type().equals(SqlType.DATE) ? 1 : Micros.PER_DAY;
    IntStream.range(0, events.size())
        .filter(row -> !times.isNull(row))
        .mapToLong(row -> Math.floorDiv(times.getLong(row), unit))
        .min()
        .ifPresent(
            day -> {
              // An entry that is no earlier than a later one can never be the earliest again.
              while (!earliest.isEmpty() && earliest.getLast().day() >= day) {
                earliest.removeLast();
              }
              earliest.add(new Earliest(upTo.get(), day));
            });
  }

  void forgetBefore(Offsets committed) {
    earliest.removeIf(entry -> committed.reached(entry.upTo()));
  }

  /** True of all their rows, in any time zone. */
  String condition() {
    if (time == null) {
      return "true";
    }
    String column = dialect.quote(time.name());
    if (earliest.isEmpty()) {
      return column + " is null";
    }
    LocalDate first = LocalDate.ofEpochDay(earliest.getFirst().day() - 1);
    return first.getYear() < 1
        ? "true"
        : "(%1$s is null or %1$s >= cast('%2$s' as %3$s))"
            .formatted(column, first, TypeNames.write(dialect, time.type()));
  }
}
