package dev.accrue.engine.land;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.accrue.engine.generation.DeadRecord;
import dev.accrue.engine.generation.Offsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The records that have been read from the topic, and that the loader's table may still lack. */
final class PendingRecords {
  private static final int MOST_ENTRIES = 100_000;
  private static final long MOST_BYTES = 16 << 20;

  /** A record that gave no event, or several. */
  record Unusual(int partition, long offset, int events) {}

  /** By partition, the records that gave an event. */
  private final Map<Integer, RangeSet<Long>> valid = new TreeMap<>();

  private final List<Unusual> unusual = new ArrayList<>();
  private final List<DeadRecord> invalid = new ArrayList<>();
  private long bytes;

  void add(int partition, long offset, int events) {
    if (events > 0) {
      valid(partition).add(Range.closedOpen(offset, offset + 1));
    }
    if (events != 1) {
      unusual.add(new Unusual(partition, offset, events));
    }
  }

  void add(DeadRecord event) {
    invalid.add(event);
    bytes += bytesOf(event);
  }

  /** Whether reading has to wait for the loader. */
  boolean isFull() {
    return bytes > MOST_BYTES
        || unusual.size()
                + valid.values().stream().mapToInt(offsets -> offsets.asRanges().size()).sum()
            > MOST_ENTRIES;
  }

  boolean hasEvents() {
    return valid.values().stream().anyMatch(offsets -> !offsets.isEmpty());
  }

  RangeSet<Long> valid(int partition) {
    return valid.computeIfAbsent(partition, none -> TreeRangeSet.create());
  }

  /** The offsets of all its records of a partition. */
  RangeSet<Long> records(int partition) {
    RangeSet<Long> all = TreeRangeSet.create(valid(partition));
    unusual.stream()
        .filter(record -> record.partition == partition)
        .forEach(record -> all.add(Range.closedOpen(record.offset, record.offset + 1)));
    return all;
  }

  /** What was removed by {@link #takeBefore}. */
  record Taken(long events, List<Unusual> withoutEvents, List<DeadRecord> invalid) {}

  Taken takeBefore(Offsets to) {
    long events = 0;
    for (int partition : valid.keySet()) {
      RangeSet<Long> before = valid(partition).subRangeSet(Range.lessThan(to.get(partition)));
      events +=
          before.asRanges().stream()
              .mapToLong(run -> run.upperEndpoint() - run.lowerEndpoint())
              .sum();
      before.clear();
    }
    Predicate<Unusual> isBefore = record -> record.offset < to.get(record.partition);
    List<Unusual> records = unusual.stream().filter(isBefore).toList();
    unusual.removeIf(isBefore);
    Predicate<DeadRecord> isDue =
        event -> event.record().offset() < to.get(event.record().partition());
    List<DeadRecord> letters = invalid.stream().filter(isDue).toList();
    invalid.removeIf(isDue);
    bytes -= letters.stream().mapToLong(PendingRecords::bytesOf).sum();
    return new Taken(
        events + records.stream().mapToLong(record -> Math.max(0, record.events - 1)).sum(),
        records.stream().filter(record -> record.events == 0).toList(),
        letters);
  }

  private static long bytesOf(DeadRecord event) {
    return event.reason().length()
        + Stream.of(event.record().key(), event.record().value())
            .filter(Objects::nonNull)
            .mapToLong(part -> part.length)
            .sum();
  }
}
