package dev.accrue.engine.generation;

import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * How far the lander has come in a source's topic.
 *
 * @param epoch how many other topics fed the source before this one
 * @param former by id, how far the raw table has the events of each of those topics
 * @param start where it first read
 * @param position where it reads on
 * @param kept how far the raw table goes: the position, unless the source has {@code land: false}
 */
public record Landed(
    String topicId,
    int epoch,
    Map<String, Offsets> former,
    Offsets start,
    Offsets position,
    Offsets kept,
    long events,
    long invalid,
    @Nullable Instant at) {
  public Landed {
    former = Map.copyOf(Objects.requireNonNullElse(former, Map.of()));
  }

  public static Landed startingAt(String topicId, Offsets start) {
    return new Landed(topicId, 0, Map.of(), start, start, start, 0, 0, null);
  }

  /** At the start of a topic that has taken the old one's place, or where it was left before. */
  public Landed inNewTopic(String newTopicId, Offsets beginning) {
    Map<String, Offsets> left = new TreeMap<>(former);
    left.put(topicId, kept);
    Offsets from = former.getOrDefault(newTopicId, beginning);
    return new Landed(newTopicId, epoch + 1, left, from, from, from, events, invalid, at);
  }

  public Landed movedTo(Offsets to, boolean land, long moreEvents, long moreInvalid) {
    return new Landed(
        topicId,
        epoch,
        former,
        start,
        to,
        land ? to : kept,
        events + moreEvents,
        invalid + moreInvalid,
        Instant.now());
  }

  /** Whether the raw table has been given any of a topic's events. */
  public boolean hasKeptEvents() {
    return epoch > 0 || !start.reached(kept);
  }
}
