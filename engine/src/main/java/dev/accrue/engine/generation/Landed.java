package dev.accrue.engine.generation;

import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * How far the lander has come in a source's topic.
 *
 * @param topicNumber how many other topics fed the source before this one
 * @param former by id, how far the raw table has the events of each of those topics
 * @param start where it first read
 * @param position where it reads on
 * @param kept how far the raw table goes: the position, unless the source has {@code land: false}
 * @param rows how many rows it has given the raw table
 * @param epoch that of the last leader to fence it; no earlier leader may land
 * @param accepted up to here, invalid events become dead letters however many they are
 */
public record Landed(
    String topicId,
    int topicNumber,
    Map<String, Offsets> former,
    Offsets start,
    Offsets position,
    Offsets kept,
    long events,
    long invalid,
    long rows,
    @Nullable Instant at,
    long epoch,
    @Nullable Hold hold,
    Offsets accepted) {

  /** Nearly all events from the position up to these offsets are invalid, so none is landed. */
  public record Hold(Trouble trouble, Offsets upTo) {}

  public Landed {
    former = Map.copyOf(Objects.requireNonNullElse(former, Map.of()));
  }

  public static Landed startingAt(String topicId, Offsets start) {
    return new Landed(
        topicId, 0, Map.of(), start, start, start, 0, 0, 0, null, 0, null, Offsets.NONE);
  }

  /** At these offsets of a topic that has taken the old one's place. */
  public Landed inNewTopic(String newTopicId, Offsets from) {
    Map<String, Offsets> left = new TreeMap<>(former);
    left.put(topicId, kept);
    return new Landed(
        newTopicId,
        topicNumber + 1,
        left,
        from,
        from,
        from,
        events,
        invalid,
        rows,
        at,
        epoch,
        null,
        Offsets.NONE);
  }

  /** With more topics after the same ones, each read from its beginning. */
  public Landed withMoreTopics(String ids, Offsets beginning) {
    return new Landed(
        ids,
        topicNumber,
        former,
        start.max(beginning),
        position.max(beginning),
        kept.max(beginning),
        events,
        invalid,
        rows,
        at,
        epoch,
        null,
        accepted);
  }

  public Landed movedTo(Offsets to, boolean land, long moreEvents, long moreInvalid, Instant now) {
    return new Landed(
        topicId,
        topicNumber,
        former,
        start,
        to,
        land ? to : kept,
        events + moreEvents,
        invalid + moreInvalid,
        rows + (land ? moreEvents : 0),
        now,
        epoch,
        null,
        accepted);
  }

  /** Shuts out the landers of all earlier leaders. */
  public Landed fenced(long leader) {
    if (epoch > leader) {
      throw OvertakenException.byNewerLeader();
    }
    return with(leader, hold, accepted);
  }

  public Landed withHold(@Nullable Hold newHold) {
    return with(epoch, newHold, accepted);
  }

  /** Ends a hold by making the invalid events up to these offsets dead letters. */
  public Landed accepting(Offsets upTo) {
    return with(epoch, null, accepted.max(upTo));
  }

  /** Whether the raw table has been given any of a topic's events. */
  public boolean hasKeptEvents() {
    return topicNumber > 0 || !start.reached(kept);
  }

  private Landed with(long newEpoch, @Nullable Hold newHold, Offsets newAccepted) {
    return new Landed(
        topicId,
        topicNumber,
        former,
        start,
        position,
        kept,
        events,
        invalid,
        rows,
        at,
        newEpoch,
        newHold,
        newAccepted);
  }
}
