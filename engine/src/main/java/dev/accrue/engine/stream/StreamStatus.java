package dev.accrue.engine.stream;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.UpdateJob;
import dev.accrue.engine.generation.BuildLog;
import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.GenerationState;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.Trouble;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Workspace;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Where a deployment stands, by the ledger. A lag counts offsets up to the topic's end, and is null
 * where that would take starting the embedded broker, or where Kafka doesn't answer.
 *
 * @param stopped by model, why a rollup is held, broken or out of date
 * @param stale the models that are computed from a table or source which is held or stopped
 * @param builds how the latest builds ended, newest first
 * @param troubles what is being waited for, and why
 * @param running whether an instance runs, here or elsewhere
 */
public record StreamStatus(
    List<Source> sources,
    List<Table> tables,
    Map<String, String> stopped,
    List<String> stale,
    List<BuildLog.Outcome> builds,
    List<String> troubles,
    boolean running) {
  /**
   * {@code events} counts the valid ones that were read; {@code landed} says whether they are kept.
   * {@code offsets} is the sum of those that it has reached.
   */
  public record Source(
      String name,
      String topic,
      boolean landed,
      long events,
      long invalid,
      @Nullable Long lag,
      @Nullable Instant landedAt,
      long offsets,
      @Nullable String hold) {}

  /** A model has two of these while it is rebuilt. {@code events} is the sum of its offsets. */
  public record Table(
      String model,
      String table,
      String generation,
      Phase phase,
      boolean held,
      @Nullable Long lag,
      @Nullable Instant publishedAt,
      @Nullable Publish last,
      long bytesBilled,
      long setAside,
      long events,
      Map<Integer, Long> offsets) {}

  /**
   * The rows are the changes of the model's own. Bytes and time are those of the transaction, which
   * serves the model's whole generation.
   */
  public record Publish(UpdateJob job, long rows, long bytesBilled, Duration took) {}

  public static StreamStatus read(Workspace workspace) {
    LedgerState ledger = workspace.control().read();
    Optional<Instance> local = LocalStream.of(workspace).instance();
    Set<String> troubles = new LinkedHashSet<>(troubles(workspace));
    List<SourceState> states =
        ledger.sources().values().stream().map(LedgerState.Source::state).toList();
    Map<String, Offsets> ends = new HashMap<>();
    boolean running = local.isPresent();
    if (!states.isEmpty() && (running || !workspace.usesEmbeddedBroker())) {
      Optional<AccrueException> foreign =
          running ? Optional.empty() : Ownership.of(workspace).whyForeign(ledger.roster());
      foreign.ifPresent(why -> troubles.add(Trouble.of(why).toString()));
      try (Topics own = running ? null : new Topics(workspace.kafka(), Duration.ofSeconds(10))) {
        Topics topics = own != null ? own : local.orElseThrow().topics();
        for (SourceState state : states) {
          topics
              .describe(state.definition().topic())
              .ifPresent(topic -> ends.put(state.key(), topics.end(topic)));
        }
        running =
            running
                || (foreign.isEmpty()
                    && new Membership(topics, ledger.roster(), "", workspace.exclusive())
                        .hasOthers());
      } catch (OutageException e) {
        troubles.add(e.diagnostic().reason());
      }
    }
    if (local.isEmpty() && !workspace.usesEmbeddedRegistry()) {
      registryTrouble(workspace, states).ifPresent(troubles::add);
    }
    List<Source> sources = new ArrayList<>();
    Set<String> stale = new TreeSet<>();
    ledger
        .sources()
        .forEach(
            (key, source) -> {
              StreamedSource definition = source.state().definition();
              Landed landed = source.landed();
              sources.add(
                  new Source(
                      definition.name(),
                      definition.topic(),
                      definition.land(),
                      landed.events() + source.state().replayed().rows(),
                      landed.invalid() - source.state().replayed().letters(),
                      lag(landed.position(), ends.get(key)),
                      landed.at(),
                      Offsets.NONE.distanceTo(landed.position()),
                      landed.hold() == null ? null : landed.hold().trouble().toString()));
              if (landed.hold() != null) {
                workspace
                    .project()
                    .downstream(workspace.project().nodeOf(definition.table()).stream().toList())
                    .stream()
                    .filter(node -> node.kind() == Node.Kind.MODEL)
                    .forEach(node -> stale.add(node.name()));
              }
            });
    Set<TableName> troubled = new HashSet<>();
    Map<String, String> stopped = new TreeMap<>();
    for (TableName table : ledger.tables()) {
      FamilyState writer = ledger.writerOf(table).orElse(null);
      // Asked last, since the models needn't compile while all is well.
      if (writer != null
          && Troubles.of(ledger, writer, table).isPresent()
          && isStreamed(workspace, table)) {
        troubled.add(table);
        stopped.put(
            writer.rollupOf(table).model(), Troubles.of(ledger, writer, table).orElseThrow());
        LoadedVersion.below(workspace, table).forEach(node -> stale.add(node.name()));
      }
    }
    troubles.addAll(Troubles.in(ledger, troubled));
    List<Table> tables = new ArrayList<>();
    for (GenerationState state : ledger.generations()) {
      for (FamilyState family : state.activeFamilies()) {
        family
            .rollups()
            .forEach(
                rollup -> tables.add(table(family, rollup, ends.get(state.generation().source()))));
      }
    }
    return new StreamStatus(
        sources,
        tables,
        stopped,
        List.copyOf(stale),
        BuildLog.read(workspace.control()),
        List.copyOf(troubles),
        running);
  }

  private static boolean isStreamed(Workspace workspace, TableName table) {
    return workspace.compiled().families().stream()
        .flatMap(family -> family.rollups().stream())
        .anyMatch(rollup -> rollup.table().name().equals(table));
  }

  /** What the stream in this process waits for. Unlike the rest, this needs no warehouse. */
  public static List<String> troubles(Workspace workspace) {
    return LocalStream.of(workspace).instance().map(Instance::troubles).orElse(List.of());
  }

  /** Whether this process's stream is letting the warehouse sleep. */
  public static boolean isIdle(Workspace workspace) {
    return LocalStream.of(workspace).instance().filter(Instance::isIdle).isPresent();
  }

  /** A stream in another process can't be asked what it waits for, but the registry can. */
  private static Optional<String> registryTrouble(Workspace workspace, List<SourceState> states) {
    try {
      states.stream()
          .map(SourceState::definition)
          .filter(
              source -> source.format() != StreamedSource.Format.JSON && source.decoding().framed())
          .findFirst()
          .ifPresent(source -> workspace.registry().latest(source.subject()));
      return Optional.empty();
    } catch (AccrueException e) {
      return Optional.of(e.diagnostic().reason());
    }
  }

  private static Table table(FamilyState family, Rollup rollup, @Nullable Offsets end) {
    Published published = family.state().published();
    Published.Commit commit = published.last();
    UpdateJob job = commit == null ? null : commit.jobs().get(rollup.model());
    Publish last =
        commit == null || job == null
            ? null
            : new Publish(
                job,
                commit.changes().getOrDefault(rollup.model(), commit.rows()),
                commit.bytesBilled(),
                Duration.ofMillis(commit.millis()));
    Offsets offsets = family.lowest(rollup);
    return new Table(
        rollup.model(),
        rollup.table().name().toString(),
        family.id(),
        family.phase(),
        family.hold(rollup).isPresent(),
        lag(offsets, end),
        family.publishedAt(rollup),
        last,
        published.bytesBilled(),
        family.setAside(),
        Offsets.NONE.distanceTo(offsets),
        offsets.byPartition());
  }

  private static @Nullable Long lag(Offsets at, @Nullable Offsets end) {
    return end == null ? null : at.distanceTo(end);
  }
}
