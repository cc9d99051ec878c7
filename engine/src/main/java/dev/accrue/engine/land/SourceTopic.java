package dev.accrue.engine.land;

import static dev.accrue.compiler.rollup.StreamedSource.PARTITION_COLUMN;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.generation.RawTable;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.topic.Topics;
import dev.accrue.schemas.TopicList;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.publish.Partitions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Ties a source to its topic, and makes sure that no event between the two is missing. */
public final class SourceTopic {
  private static final String NEW_TOPIC =
      "`accrue run --full-refresh --start-at WHERE` keeps the landed events and goes on in the new topic; WHERE is "
          + StartPosition.CHOICES;
  private static final String LOST_EVENTS =
      "if those events are not to be had, `accrue run --full-refresh --accept-lost-events` goes on without them";

  /** More than any topic has partitions, so that those of former topics stay apart. */
  private static final int PARTITIONS_A_TOPIC = 1_000_000;

  private final Control control;
  private final Topics topics;
  private final SourceState state;
  private final StreamedSource source;
  private final TypedEntry<Landed> entry;

  public SourceTopic(Control control, Topics topics, SourceState state) {
    this.control = control;
    this.topics = topics;
    this.state = state;
    source = state.definition();
    entry = control.landed(state.key());
  }

  /** The failure when a source's topic lacks events, or is another than before. */
  public static AccrueException lost(String reason) {
    return new AccrueException(ErrorCode.SOURCE_SCHEMA, reason)
        .withHelp(LOST_EVENTS + "; after a move to a new topic or cluster, " + NEW_TOPIC);
  }

  public static Topics.Topic require(Topics topics, StreamedSource source) {
    Optional<Topics.Topic> found = topics.describe(source.topic());
    if (found.isPresent()) {
      return found.get();
    }
    String missing =
        TopicList.of(source.topic()).names().stream()
            .filter(name -> topics.describe(name).isEmpty())
            .findFirst()
            .orElse(source.topic());
    throw new AccrueException(
            ErrorCode.NO_TOPIC,
            "the topic " + missing + " of the source " + source.name() + " doesn't exist")
        .withHelp("create it, or send it events with `accrue produce`");
  }

  /** Compaction removes events without a trace, and at another moment for each reader. */
  public static void requireUncompacted(Topics topics, StreamedSource source) {
    Optional<String> compacted =
        require(topics, source).list().names().stream().filter(topics::isCompacted).findFirst();
    if (compacted.isPresent()) {
      throw new AccrueException(
              ErrorCode.COMPACTED_TOPIC,
              "the topic "
                  + compacted.get()
                  + " of the source "
                  + source.name()
                  + " is compacted, so Kafka may remove an event before it is counted")
          .withHelp(
              "give the topic `cleanup.policy=delete`; or, if no two events share a record key or every model takes only the latest for each, set `allow_compaction: true` under the source's meta.accrue");
    }
  }

  /**
   * Where to go on if the topic is another than the one that was landed. It changes no ledger
   * entry, so a mistyped topic never reaches the instances that run.
   */
  public static Optional<Offsets> startIn(
      Topics topics,
      Topics.Topic topic,
      StreamedSource source,
      Landed landed,
      @Nullable Recovery recovery) {
    if (landed.topicId().equals(topic.id()) || TopicChoice.extendsTopic(topic, landed)) {
      return Optional.empty();
    }
    Offsets left = landed.former().get(topic.id());
    if (recovery != null && left != null) {
      return Optional.of(left);
    }
    Offsets carried = TopicChoice.carriedOver(topic, landed);
    boolean onlyFewer = carried.byPartition().size() == topic.partitions();
    if (recovery != null && onlyFewer) {
      return Optional.of(carried);
    }
    if (recovery != null && recovery.startAt() != null) {
      Map<Integer, Long> start = new HashMap<>(recovery.startAt().in(topics, topic).byPartition());
      start.putAll(carried.byPartition());
      return Optional.of(new Offsets(start));
    }
    if (onlyFewer) {
      throw new AccrueException(
              ErrorCode.SOURCE_SCHEMA,
              source.name()
                  + " was read from a topic that is no longer among its own, "
                  + topic.name())
          .withHelp(
              "`accrue run --full-refresh` keeps the landed events, and goes on in the topics that are left");
    }
    throw new AccrueException(
            ErrorCode.NEW_TOPIC,
            "the topic "
                + topic.name()
                + " is not the one that "
                + source.name()
                + " was read from: it was created again, or this is another cluster. Events that were copied into it must not count twice")
        .withHelp(
            left == null
                ? NEW_TOPIC
                : "`accrue run --full-refresh` goes on where that topic was left");
  }

  /** Makes sure that the lander can go on where it stands, or where the raw table ends. */
  public void resume(boolean acceptLostEvents) {
    Topics.Topic topic = require(topics, source);
    Offsets beginning = topics.beginning(topic);
    Revision<Landed> landed =
        entry.read().orElseGet(() -> entry.create(Landed.startingAt(topic.id(), beginning)));
    startIn(topics, topic, source, landed.value(), null);
    Offsets needed = source.land() ? landed.value().kept() : landed.value().position();
    Offsets available = needed.max(beginning).min(topics.end(topic));
    if (!available.reached(needed)) {
      throw new AccrueException(
              ErrorCode.LOST_EVENTS,
              "the topic %s has lost events of %s: it ends at %s, before the offsets %s that Accrue has read, so new events would reuse them"
                  .formatted(topic.name(), source.name(), available, needed))
          .withHelp("move the source to a new topic; then " + NEW_TOPIC);
    }
    if (!needed.reached(available)) {
      if (!acceptLostEvents) {
        throw new AccrueException(
                ErrorCode.LOST_EVENTS,
                "the topic %s has lost events of %s: Accrue has read up to %s, and the topic can only go on from %s"
                    .formatted(topic.name(), source.name(), needed, available))
            .withHelp(LOST_EVENTS);
      }
      skip(landed, needed, available);
    } else if (!needed.reached(landed.value().position())) {
      rewind(landed, needed);
    }
  }

  /** The old topic's events become history, under partition numbers that no topic has. */
  public void adopt(Topics.Topic topic, Offsets start, List<String> notes) {
    Revision<Landed> from = entry.require();
    Landed adopted = from.value().inNewTopic(topic.id(), start);
    long shift = (long) adopted.topicNumber() * PARTITIONS_A_TOPIC;
    Dialect dialect = control.warehouse().dialect();
    // The jobs' notes name events by their old partitions.
    List<String> statements = new ArrayList<>(notes);
    statements.add(
        "update "
            + DeadLetters.sql(control)
            + " set kafka_partition = kafka_partition - "
            + shift
            + " where kafka_partition >= 0 and "
            + DeadLetters.where(control, "source", source.name()));
    if (!state.rawColumns().isEmpty() && control.warehouse().describe(source.table()).isPresent()) {
      statements.add(
          "update "
              + dialect.quote(source.table())
              + " set "
              + PARTITION_COLUMN
              + " = "
              + PARTITION_COLUMN
              + " - "
              + shift
              + " where "
              + PARTITION_COLUMN
              + " >= 0 and "
              + Partitions.everyRow(dialect, RawTable.spec(state), ""));
    }
    // First, so that no crash leaves a generation of the old topic looking current.
    control.source(state.key()).update(SourceState::withNewHistory);
    commit(from, adopted, DeadLetters.invalidIn(source, control), statements);
  }

  /** Leaves a dead letter for each gap, so that the loss isn't silent. */
  private void skip(Revision<Landed> from, Offsets needed, Offsets available) {
    DeadLetters gaps = DeadLetters.invalidIn(source, control);
    available
        .byPartition()
        .forEach(
            (partition, offset) -> {
              if (offset > needed.get(partition)) {
                gaps.add(
                    partition,
                    needed.get(partition),
                    0,
                    "the events from here up to offset "
                        + offset
                        + " left the topic before they were read",
                    null,
                    null);
              }
            });
    control.source(state.key()).update(SourceState::withNewHistory);
    commit(
        from,
        from.value().movedTo(available, source.land(), 0, 0, Instant.now()),
        gaps,
        List.of(forgetDeadLetters(available)));
  }

  /** After a time of {@code land: false}, the raw table takes up where it left off. */
  private void rewind(Revision<Landed> from, Offsets to) {
    commit(
        from,
        from.value().movedTo(to, true, 0, 0, Instant.now()),
        DeadLetters.invalidIn(source, control),
        List.of(forgetDeadLetters(to)));
  }

  /** Those that the lander is about to find again. */
  private String forgetDeadLetters(Offsets from) {
    return "delete from "
        + DeadLetters.sql(control)
        + " where generation is null and "
        + DeadLetters.where(control, "source", source.name())
        + " and not "
        + RawEvents.before(from, "kafka_partition", "kafka_offset");
  }

  private void commit(
      Revision<Landed> from, Landed to, DeadLetters letters, List<String> statements) {
    try (Writer writer =
        entry.writer(List.of(new Destination.Appended(DeadLetters.table(control))))) {
      letters.stage(writer, 0);
      entry.commit(writer, from, to, statements);
    }
  }
}
