package dev.accrue.engine.land;

import static dev.accrue.compiler.rollup.StreamedSource.PARTITION_COLUMN;

import dev.accrue.compiler.diagnostic.AccrueException;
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
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.publish.Partitions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Ties a source to its topic, and makes sure that no event between the two is missing. */
public final class SourceTopic {
  public static final String REMEDY =
      "if those events are not to be had, `accrue run --full-refresh --accept-lost-events` goes on without them; "
          + "after a move to a new topic or cluster, `accrue run --full-refresh` keeps the landed events and reads the new topic from its start";

  /** More than any topic has partitions, so that those of former topics stay apart. */
  private static final int PARTITIONS_AN_EPOCH = 1_000_000;

  /** What may be done about a topic that doesn't continue where the lander left off. */
  public enum Leeway {
    NONE,
    /** A new topic takes the old one's place. */
    NEW_TOPIC,
    /** So does a new topic, and events that retention has removed are left out. */
    LOST_EVENTS
  }

  private final Workspace workspace;
  private final Topics topics;
  private final SourceState state;
  private final StreamedSource source;
  private final TypedEntry<Landed> entry;

  public SourceTopic(Workspace workspace, Topics topics, SourceState state) {
    this.workspace = workspace;
    this.topics = topics;
    this.state = state;
    source = state.definition();
    entry = new Control(workspace).landed(state.key());
  }

  /** The topic. Only the embedded broker is given one that it lacks: elsewhere that is a typo. */
  public static Topics.Topic find(Workspace workspace, Topics topics, StreamedSource source) {
    if (workspace.usesEmbeddedBroker()) {
      return topics.create(source.topic(), Optional.empty());
    }
    return topics
        .describe(source.topic())
        .orElseThrow(
            () ->
                new AccrueException(
                        "the topic "
                            + source.topic()
                            + " of the source "
                            + source.name()
                            + " doesn't exist")
                    .withHelp("create it, or send it events with `accrue produce`"));
  }

  /**
   * The topic, unless another has fed the source and there is no leeway. It changes no ledger
   * entry, so a mistyped topic never reaches the instances that run.
   */
  public static Topics.Topic require(
      Workspace workspace, Topics topics, StreamedSource source, Leeway leeway) {
    Topics.Topic topic = find(workspace, topics, source);
    if (leeway == Leeway.NONE
        && new Control(workspace)
            .landed(SourceState.keyOf(source))
            .value()
            .filter(landed -> !landed.topicId().equals(topic.id()))
            .isPresent()) {
      throw new AccrueException(
              "the topic "
                  + topic.name()
                  + " is not the one that "
                  + source.name()
                  + " was read from: it was created again, or this is another cluster")
          .withHelp(REMEDY);
    }
    return topic;
  }

  /** Where the lander stands in the topic, after whatever the leeway allows to be put right. */
  public Landed attach(Leeway leeway) {
    Topics.Topic topic = find(workspace, topics, source);
    Offsets beginning = topics.beginning(topic);
    Revision<Landed> landed =
        entry.read().orElseGet(() -> entry.create(Landed.startingAt(topic.id(), beginning)));
    if (!landed.value().topicId().equals(topic.id())) {
      require(workspace, topics, source, leeway);
      landed = adopt(landed, topic, beginning);
    }
    Offsets needed = source.land() ? landed.value().kept() : landed.value().position();
    Offsets available = needed.max(beginning).min(topics.end(topic));
    if (!needed.reached(available) || !available.reached(needed)) {
      if (leeway != Leeway.LOST_EVENTS) {
        throw new AccrueException(
                "the topic "
                    + topic.name()
                    + " has lost events of "
                    + source.name()
                    + ": Accrue has read up to "
                    + needed
                    + ", and the topic can only go on from "
                    + available)
            .withHelp(REMEDY);
      }
      if (!available.reached(needed)) {
        throw new AccrueException(
                "the topic "
                    + topic.name()
                    + " ends before the offsets that Accrue has read, so new events would reuse them")
            .withHelp("move the source to a new topic, then `accrue run --full-refresh`");
      }
      return skip(landed, needed, available);
    }
    return needed.reached(landed.value().position()) ? landed.value() : rewind(landed, needed);
  }

  /** The old topic's events become history, under partition numbers that no topic has. */
  private Revision<Landed> adopt(Revision<Landed> from, Topics.Topic topic, Offsets beginning) {
    Landed adopted = from.value().inNewTopic(topic.id(), beginning);
    long shift = (long) adopted.epoch() * PARTITIONS_AN_EPOCH;
    Dialect dialect = workspace.warehouse().dialect();
    List<String> statements = new ArrayList<>();
    statements.add(
        "update "
            + DeadLetters.sql(workspace)
            + " set kafka_partition = kafka_partition - "
            + shift
            + " where kafka_partition >= 0 and "
            + DeadLetters.where(workspace, "source", source.name()));
    if (!state.rawColumns().isEmpty()
        && workspace.warehouse().describe(source.table()).isPresent()) {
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
    new Control(workspace).source(state.key()).update(SourceState::withNewHistory);
    workspace
        .reporter()
        .line(
            source.name()
                + ": the events landed so far become history, and "
                + topic.name()
                + (from.value().former().containsKey(topic.id())
                    ? " is read on from where it was left"
                    : " is read from its start"));
    // The jobs' notes name events by their old partitions.
    new Jobs(workspace).noteReplaced(source.table());
    return commit(from, adopted, DeadLetters.invalidIn(source), statements);
  }

  /** Leaves a dead letter for each gap, so that the loss isn't silent. */
  private Landed skip(Revision<Landed> from, Offsets needed, Offsets available) {
    DeadLetters gaps = DeadLetters.invalidIn(source);
    available
        .byPartition()
        .forEach(
            (partition, offset) -> {
              if (offset > needed.get(partition)) {
                gaps.add(
                    partition,
                    needed.get(partition),
                    "the events from here up to offset "
                        + offset
                        + " left the topic before they were read",
                    null,
                    null);
              }
            });
    new Control(workspace).source(state.key()).update(SourceState::withNewHistory);
    return commit(
            from,
            from.value().movedTo(available, source.land(), 0, 0),
            gaps,
            List.of(forgetDeadLetters(available)))
        .value();
  }

  /** After a time of {@code land: false}, the raw table takes up where it left off. */
  private Landed rewind(Revision<Landed> from, Offsets to) {
    return commit(
            from,
            from.value().movedTo(to, true, 0, 0),
            DeadLetters.invalidIn(source),
            List.of(forgetDeadLetters(to)))
        .value();
  }

  /** Those that the lander is about to find again. */
  private String forgetDeadLetters(Offsets from) {
    return "delete from "
        + DeadLetters.sql(workspace)
        + " where generation is null and "
        + DeadLetters.where(workspace, "source", source.name())
        + " and not "
        + RawEvents.before(from, "kafka_partition", "kafka_offset");
  }

  private Revision<Landed> commit(
      Revision<Landed> from, Landed to, DeadLetters letters, List<String> statements) {
    try (Writer writer =
        entry.writer(List.of(new Destination.Appended(DeadLetters.table(workspace))))) {
      letters.stage(writer, 0);
      return new Revision<>(entry.commit(writer, from, to, statements).entry(), to);
    }
  }
}
