package dev.accrue.engine.backfill;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.project.Materialization;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.commit.Cadence;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.Generations;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.RawTable;
import dev.accrue.engine.generation.Roster;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.Standing;
import dev.accrue.engine.land.AddedColumns;
import dev.accrue.engine.land.SourceTopic;
import dev.accrue.engine.publish.HistoryGuard;
import dev.accrue.engine.topic.Pause;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Workspace;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Compares a project with what the ledger says is running, and decides what to build and to retire.
 * Whatever it refuses, it refuses before any table or generation has changed.
 */
public final class Rollout {
  private final Workspace workspace;
  private final Control control;
  private final Topics topics;
  private final List<Family> families;

  public Rollout(Workspace workspace, Topics topics) {
    this.workspace = workspace;
    this.control = new Control(workspace);
    this.topics = topics;
    families = workspace.compiled().families();
  }

  /**
   * Records the project's sources, with their raw tables and their places in their topics.
   *
   * @param othersRun whether a stream is reading them meanwhile
   */
  public void attachSources(SourceTopic.Leeway leeway, BooleanSupplier othersRun) {
    control.openRoster();
    workspace.warehouse().create(DeadLetters.table(workspace));
    for (StreamedSource source : workspace.compiled().sources()) {
      Topics.Topic topic = SourceTopic.require(workspace, topics, source, leeway);
      Optional<AddedColumns> added = AddedColumns.of(workspace, topics, source, topic);
      added.ifPresent(AddedColumns::screen);
      new SourceTopic(workspace, topics, RawTable.ensure(workspace, source)).attach(leeway);
      if (added.isPresent() && othersRun.getAsBoolean()) {
        // They read on with the former columns until their next look at the ledger.
        Pause.of(Cadence.ledgerInterval(workspace).multipliedBy(4));
        added.get().screen();
      }
    }
  }

  /** At a start: the families that no generation runs as the project now has them. */
  public List<Order> changes() {
    List<Standing> standing = control.generations();
    List<Order> orders = new ArrayList<>();
    for (Family family : families) {
      if (Generations.current(standing, family, sourceOf(family)).isEmpty()) {
        orders.add(order(family, standing, false, false));
      }
    }
    return orders;
  }

  /** On request: the families of these models, and any that would lose their generation to them. */
  public List<Order> refresh(Set<String> models, boolean acceptLostEvents) {
    List<Standing> standing = control.generations();
    List<Family> chosen = new ArrayList<>();
    for (Family family : families) {
      if (family.models().stream().anyMatch(models::contains)) {
        Optional<Rollup> kept = protectedRollup(family);
        if (kept.isEmpty()) {
          chosen.add(family);
        } else {
          workspace
              .reporter()
              .warn(
                  new Diagnostic(
                      "not refreshed: "
                          + String.join(", ", family.models())
                          + ", because "
                          + kept.get().model()
                          + " has `full_refresh: false` and they share their state",
                      null,
                      null));
        }
      }
    }
    List<Order> orders = new ArrayList<>();
    for (Family family : families) {
      boolean displaced =
          Generations.current(standing, family, sourceOf(family)).isEmpty()
              && standing.stream()
                  .filter(other -> other.phase().streams())
                  .map(Standing::generation)
                  .anyMatch(
                      old ->
                          old.sharesATableWith(family)
                              && (cannotGoOn(old)
                                  || chosen.stream().anyMatch(old::sharesATableWith)));
      if (chosen.contains(family) || displaced) {
        orders.add(order(family, standing, chosen.contains(family), acceptLostEvents));
      }
    }
    return orders;
  }

  /**
   * Makes this version of the project the one that instances run. Tables of removed models stay.
   */
  public void announce() {
    for (Standing standing : control.generations()) {
      if (cannotGoOn(standing.generation())
          || (standing.phase() == Phase.SEEDING && workspace.exclusive())) {
        control.retire(standing.generation());
      }
    }
    String version = Generation.version(workspace.compiled());
    control.roster().update(roster -> roster.withVersion(version, sourceKeys()));
  }

  /** Has the project's sources landed, and leaves the generations as they are. */
  public void announceSources() {
    List<String> keys = sourceKeys();
    control
        .roster()
        .update(
            roster ->
                new Roster(
                    roster.deployment(),
                    Stream.concat(roster.sources().stream(), keys.stream()).distinct().toList(),
                    roster.generations(),
                    roster.versions()));
  }

  /**
   * Whether it reads what is no longer there, or writes a table that is now another writer's, or
   * none that is still the stream's. Otherwise it serves until a successor retires it.
   */
  private boolean cannotGoOn(Generation generation) {
    Set<TableName> streamed =
        families.stream()
            .flatMap(family -> family.rollups().stream())
            .map(rollup -> rollup.table().name())
            .collect(Collectors.toSet());
    boolean canRead =
        workspace.compiled().sources().stream()
                .anyMatch(
                    source ->
                        SourceState.keyOf(source).equals(generation.source())
                            && source.columns().containsAll(generation.family().inputs()))
            && control
                .landed(generation.source())
                .require()
                .value()
                .topicId()
                .equals(generation.topicId());
    return !canRead
        || families.stream().noneMatch(generation::sharesATableWith)
        || generation.family().rollups().stream()
            .map(rollup -> rollup.table().name())
            .anyMatch(
                table ->
                    !streamed.contains(table) && workspace.project().nodeOf(table).isPresent());
  }

  private Order order(
      Family family, List<Standing> standing, boolean requested, boolean acceptLostEvents) {
    SourceState source = sourceOf(family);
    Landed landed = control.landed(source.key()).require().value();
    Topics.Topic topic = SourceTopic.find(workspace, topics, source.definition());
    boolean land = source.definition().land();
    Offsets cut = land ? landed.kept() : landed.start().max(topics.beginning(topic));
    boolean complete =
        land
            ? !requested || source.imported() || landed.hasKeptEvents() || Offsets.NONE.reached(cut)
            : landed.epoch() == 0
                && !source.imported()
                && (landed.at() == null && requested ? Offsets.NONE : landed.start()).reached(cut);
    if (!complete && !acceptLostEvents) {
      throw new AccrueException(
              "can't build "
                  + String.join(", ", family.models())
                  + " in full: the topic "
                  + topic.name()
                  + " no longer starts at its beginning, and the events before were not landed")
          .withHelp(
              (land ? "bring them in with `accrue import`, or " : "")
                  + "build from what is left with `accrue run --full-refresh --accept-lost-events`");
    }
    Order order =
        new Order(
            family,
            source,
            landed,
            cut,
            List.of(),
            requested && !land ? topics.end(topic) : Offsets.NONE,
            requested ? "full refresh" : Generations.whyRebuilt(standing, family));
    List<String> guarded = requested ? List.of() : guardedModels(order, standing);
    return guarded.isEmpty()
        ? order
        : new Order(family, source, landed, cut, guarded, topics.end(topic), order.reason());
  }

  /** The models whose tables hold history that didn't come from this source's events. */
  private List<String> guardedModels(Order order, List<Standing> standing) {
    Family family = order.family();
    HistoryGuard guard = new HistoryGuard(workspace);
    Set<TableName> served =
        standing.stream()
            .filter(
                other ->
                    !other.published().tables().isEmpty()
                        && other.generation().source().equals(order.source().key()))
            .flatMap(other -> other.generation().family().rollups().stream())
            .map(rollup -> rollup.table().name())
            .collect(Collectors.toSet());
    List<String> guarded = new ArrayList<>();
    for (Rollup rollup : family.rollups()) {
      boolean streamed = served.contains(rollup.table().name());
      if (streamed && isProtected(rollup)) {
        throw new AccrueException(
                node(rollup).location(),
                rollup.model()
                    + " has `full_refresh: false`, and would have to be rebuilt: "
                    + order.reason())
            .withHelp("undo the change, or remove the setting for one start");
      }
      if (streamed || !guard.holdsHistory(rollup)) {
        continue;
      }
      if (!order.hasHistory()) {
        throw HistoryGuard.refusal(family, rollup, "holds rows from before the stream");
      }
      // Once the source streams, every run builds any other kind of table from its raw table.
      if (node(rollup).config().materialization() == Materialization.INCREMENTAL
          || served.isEmpty()
          || order.source().imported()) {
        guarded.add(rollup.model());
      }
    }
    return guarded;
  }

  private Optional<Rollup> protectedRollup(Family family) {
    return family.rollups().stream()
        .filter(
            rollup ->
                isProtected(rollup)
                    && workspace.warehouse().describe(rollup.table().name()).isPresent())
        .findFirst();
  }

  private boolean isProtected(Rollup rollup) {
    return !node(rollup).config().fullRefresh().orElse(true);
  }

  private Node node(Rollup rollup) {
    return workspace.project().nodeOf(rollup.table().name()).orElseThrow();
  }

  private List<String> sourceKeys() {
    return workspace.compiled().sources().stream().map(SourceState::keyOf).toList();
  }

  private SourceState sourceOf(Family family) {
    return control
        .source(SourceState.keyOf(workspace.compiled().source(family.source())))
        .require()
        .value();
  }
}
