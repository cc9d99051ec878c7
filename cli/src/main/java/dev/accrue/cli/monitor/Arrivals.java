package dev.accrue.cli.monitor;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** When a topic reached each of its sizes, which turns a lag in events into one in time. */
final class Arrivals {
  /** A day of samples. Past that, a stalled table's oldest ones are those that matter. */
  private static final int MOST_SAMPLES = 86_400;

  private record Span(Instant first, Instant last) {}

  private final NavigableMap<Long, Span> seen = new TreeMap<>();

  /** Notes the topic's size, and returns the age of the first event past {@code published}. */
  Duration freshness(Instant now, long published, long size) {
    if (seen.size() < MOST_SAMPLES) {
      seen.merge(size, new Span(now, now), (old, fresh) -> new Span(old.first(), now));
    }
    Map.Entry<Long, Span> before = seen.floorEntry(published);
    Map.Entry<Long, Span> after = seen.higherEntry(published);
    if (before != null) {
      seen.headMap(before.getKey()).clear();
    }
    if (after == null) {
      return Duration.ZERO;
    }
    if (before == null) {
      return Duration.between(after.getValue().first(), now);
    }
    // Between two samples, events are taken to have come evenly.
    double share = (double) (published + 1 - before.getKey()) / (after.getKey() - before.getKey());
    Instant start = before.getValue().last();
    long millis = Duration.between(start, after.getValue().first()).toMillis();
    return Duration.between(start.plusMillis(Math.round(share * millis)), now);
  }
}
