package dev.accrue.engine.stream;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.UpdateJob;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.generation.Roster;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.Standing;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Workspace;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Where a deployment stands, by the ledger. A lag counts offsets up to the topic's end, and is null
 * where that would take starting the embedded broker, or where Kafka doesn't answer.
 *
 * @param troubles what is being waited for, and why
 * @param running whether an instance runs, here or elsewhere
 */
public record StreamStatus(
    List<Source> sources, List<Table> tables, List<String> troubles, boolean running) {
  /**
   * {@code events} counts the valid ones that were read; {@code landed} says whether they are kept.
   */
  public record Source(
      String name,
      String topic,
      boolean landed,
      long events,
      long invalid,
      @Nullable Long lag,
      @Nullable Instant landedAt) {}

  /** A model has two of these while it is rebuilt. {@code events} is the sum of its offsets. */
  public record Table(
      String model,
      String table,
      String generation,
      Phase phase,
      @Nullable Long lag,
      @Nullable Instant publishedAt,
      @Nullable Publish last,
      long bytesBilled,
      long setAside,
      long events,
      Map<Integer, Long> offsets) {}

  /** Rows, bytes and time are those of the transaction, which serves the model's whole family. */
  public record Publish(UpdateJob job, long rows, long bytesBilled, Duration took) {}

  public static StreamStatus read(Workspace workspace) {
    Control control = new Control(workspace);
    Optional<Instance> local = Residence.of(workspace).stream();
    Optional<Roster> roster = control.roster().value();
    List<String> troubles = new ArrayList<>(local.map(Instance::troubles).orElse(List.of()));
    List<SourceState> states =
        roster.map(Roster::sources).orElse(List.of()).stream()
            .map(key -> control.source(key).require().value())
            .toList();
    Map<String, Offsets> ends = new HashMap<>();
    boolean running = local.isPresent();
    if (roster.isPresent() && (running || !workspace.usesEmbeddedBroker())) {
      try (Topics topics = new Topics(workspace.kafka(), Duration.ofSeconds(10))) {
        for (SourceState state : states) {
          topics
              .describe(state.definition().topic())
              .ifPresent(topic -> ends.put(state.key(), topics.end(topic)));
        }
        running =
            running || (!workspace.exclusive() && Election.hasOthers(topics, roster.get(), ""));
      } catch (OutageException e) {
        troubles.add(e.diagnostic().reason());
      }
    }
    if (local.isEmpty() && !workspace.usesEmbeddedRegistry()) {
      registryTrouble(workspace, states).ifPresent(troubles::add);
    }
    List<Source> sources = new ArrayList<>();
    for (SourceState state : states) {
      StreamedSource source = state.definition();
      Landed landed = control.landed(state.key()).require().value();
      sources.add(
          new Source(
              source.name(),
              source.topic(),
              source.land(),
              landed.events(),
              landed.invalid(),
              lag(landed.position(), ends.get(state.key())),
              landed.at()));
      if (state.suspect()) {
        troubles.add(
            "nearly all events of "
                + source.name()
                + " are invalid, so its schema is probably wrong");
      }
    }
    List<Standing> generations = control.generations();
    troubles.addAll(unfinishedRebuilds(workspace, generations, states));
    List<Table> tables =
        generations.stream()
            .filter(standing -> standing.phase() != Phase.RETIRED)
            .flatMap(
                standing ->
                    standing.generation().family().rollups().stream()
                        .map(
                            rollup ->
                                table(standing, rollup, ends.get(standing.generation().source()))))
            .toList();
    return new StreamStatus(sources, tables, troubles, running);
  }

  /** What the stream in this process waits for. Unlike the rest, this needs no warehouse. */
  public static List<String> troubles(Workspace workspace) {
    return Residence.of(workspace).stream().map(Instance::troubles).orElse(List.of());
  }

  /** A stream in another process can't be asked what it waits for, but the registry can. */
  private static Optional<String> registryTrouble(Workspace workspace, List<SourceState> states) {
    try {
      states.stream()
          .map(SourceState::definition)
          .filter(source -> source.format() == StreamedSource.Format.AVRO)
          .findFirst()
          .ifPresent(source -> workspace.registry().latest(source.topic()));
      return Optional.empty();
    } catch (AccrueException e) {
      return Optional.of(e.diagnostic().reason());
    }
  }

  /** Names the tables that a failed or interrupted refresh or import has left out of date. */
  private static List<String> unfinishedRebuilds(
      Workspace workspace, List<Standing> generations, List<SourceState> sources) {
    Set<String> behind = new TreeSet<>();
    for (Standing standing : generations) {
      Generation generation = standing.generation();
      List<String> models = generation.family().models();
      for (SourceState source : sources) {
        if (!source.key().equals(generation.source())) {
          continue;
        }
        if (standing.phase() != Phase.RETIRED && generation.history() == source.history()) {
          models.forEach(behind::remove);
        } else if (!standing.published().tables().isEmpty()) {
          behind.addAll(models);
        }
      }
    }
    // A model that has left the project is not waited for.
    return behind.stream()
        .filter(
            model ->
                workspace.compiled().families().stream()
                    .anyMatch(family -> family.models().contains(model)))
        .map(model -> model + " is out of date until a start or a full refresh rebuilds it")
        .toList();
  }

  private static Table table(Standing standing, Rollup rollup, @Nullable Offsets end) {
    Published published = standing.published();
    Published.Commit commit = published.last();
    UpdateJob job = commit == null ? null : commit.jobs().get(rollup.model());
    Publish last =
        commit == null || job == null
            ? null
            : new Publish(
                job, commit.rows(), commit.bytesBilled(), Duration.ofMillis(commit.millis()));
    Offsets offsets = published.lowest();
    return new Table(
        rollup.model(),
        rollup.table().name().toString(),
        standing.generation().id(),
        standing.phase(),
        lag(offsets, end),
        published.at(),
        last,
        published.bytesBilled(),
        published.setAside(),
        Offsets.NONE.distanceTo(offsets),
        offsets.byPartition());
  }

  private static @Nullable Long lag(Offsets at, @Nullable Offsets end) {
    return end == null ? null : at.distanceTo(end);
  }
}
