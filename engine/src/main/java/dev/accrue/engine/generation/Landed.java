package dev.accrue.engine.generation;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How far the lander has come in a source's topic.
 *
 * @param epoch how many other topics fed the source before this one
 * @param start where it first read
 * @param position where it reads on
 * @param kept how far the raw table goes: the position, unless the source has {@code land: false}
 */
public record Landed(
    String topicId,
    int epoch,
    Offsets start,
    Offsets position,
    Offsets kept,
    long events,
    long invalid,
    @Nullable Instant at) {
  public static Landed startingAt(String topicId, Offsets start) {
    return new Landed(topicId, 0, start, start, start, 0, 0, null);
  }

  /** At the start of a topic that has taken the old one's place. */
  public Landed inNewTopic(String newTopicId, Offsets newStart) {
    return new Landed(newTopicId, epoch + 1, newStart, newStart, newStart, events, invalid, at);
  }

  public Landed movedTo(Offsets to, boolean land, long moreEvents, long moreInvalid) {
    return new Landed(
        topicId,
        epoch,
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
