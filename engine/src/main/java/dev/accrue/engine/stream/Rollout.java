package dev.accrue.engine.stream;

import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.engine.backfill.Admission;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.GenerationState;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.generation.RawTable;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.land.AddedColumns;
import dev.accrue.engine.land.Decoders;
import dev.accrue.engine.land.ExternalSource;
import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.land.Retyping;
import dev.accrue.engine.land.SourceTopic;
import dev.accrue.engine.land.TopicChoice;
import dev.accrue.engine.land.UnlandedTable;
import dev.accrue.engine.lifecycle.Demand;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.TopicList;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Writes into the ledger what a version of the project asks for, and gives the request that the
 * lifecycle then meets. Whatever it refuses, it refuses before any table or generation has changed.
 */
final class Rollout {
  private final Instance instance;
  private final Control control;
  private final Topics topics;
  private final LoadedVersion files;
  private final Workspace workspace;
  private final List<StreamedSource> sources;
  private final Decoders decoders;

  Rollout(Instance instance, LoadedVersion files) {
    this.instance = instance;
    this.files = files;
    control = instance.control();
    topics = instance.topics();
    workspace = files.workspace();
    sources = workspace.compiled().sources();
    decoders = new Decoders(control, topics, workspace::registry);
  }

  /** At a stream's start. */
  Request deploy(boolean allowInvalid) {
    Admission admission = new Admission(control, topics, workspace.project(), false);
    long id = instance.requests().nextId();
    if (control.roster().require().value().hasReplaced(files.version().fingerprint())
        && instance.hasOthers()) {
      workspace
          .reporter()
          .warn(
              new Diagnostic(
                  "other instances run a newer version of the project, so this one runs theirs",
                  null,
                  "to go back to this version, `accrue run --full-refresh`"));
      Request request =
          new Request(Demand.ofStream(id, Demand.Kind.FOLLOW, files.version()), files, admission);
      instance.requests().add(request, List.of());
      return request;
    }
    Demand demand = Demand.ofStream(id, Demand.Kind.DEPLOY, files.version());
    // A changed source outdates its tables, so it isn't recorded unless they can be rebuilt.
    LedgerState known = Generations.asIfDeployed(control.read(), sources);
    requireAdmitted(
        known,
        changed(known).stream()
            .filter(
                family ->
                    known.sources().containsKey(family.source())
                        && known
                            .newest(family)
                            .filter(old -> known.isOutdated(old.generation()))
                            .isPresent())
            .toList(),
        demand,
        admission);
    LedgerState ledger = attachSources(null);
    List<PlannedFamily> changed = changed(ledger);
    requireAdmitted(ledger, changed, demand, admission);
    if (allowInvalid) {
      sourceKeys().forEach(instance::acceptInvalidEvents);
    }
    Request request = new Request(demand, files, admission);
    announce(ledger);
    instance.requests().add(request, changed);
    return request;
  }

  /** Those that no generation computes as the project now has them. A repair is not a change. */
  private List<PlannedFamily> changed(LedgerState ledger) {
    return files.version().families().stream()
        .filter(
            family ->
                ledger
                    .current(family)
                    .filter(
                        found ->
                            found.phase() == Phase.SERVING
                                && ledger.roster().owns(found.generation()))
                    .isEmpty())
        .filter(
            family ->
                ledger
                    .newest(family)
                    .filter(
                        old -> old.phase() == Phase.BROKEN && old.planned().meansTheSameAs(family))
                    .isEmpty())
        .toList();
  }

  /**
   * A command's request: a refresh of the families of these models, and a build of any other that
   * is outdated or would lose its generation to them.
   */
  Request rebuild(LedgerState ledger, Set<String> models, boolean acceptLostEvents) {
    Admission admission = new Admission(control, topics, workspace.project(), acceptLostEvents);
    List<PlannedFamily> wanted = new ArrayList<>();
    for (PlannedFamily family : files.version().families()) {
      if (family.family().models().stream().anyMatch(models::contains)) {
        admission
            .protectedRollup(family)
            .ifPresentOrElse(
                kept ->
                    workspace
                        .reporter()
                        .warn(
                            new Diagnostic(
                                "not refreshed: "
                                    + family.models()
                                    + ", because "
                                    + kept.model()
                                    + " has `full_refresh: false` and they share their state",
                                null,
                                null)),
                () -> wanted.add(family));
      }
    }
    Set<String> refreshed =
        wanted.stream().map(PlannedFamily::fingerprint).collect(Collectors.toSet());
    for (int before = -1; before != wanted.size(); ) {
      before = wanted.size();
      files.version().families().stream()
          .filter(family -> !wanted.contains(family) && isDisplaced(ledger, family, wanted))
          .toList()
          .forEach(wanted::add);
    }
    Demand demand =
        new Demand(
            instance.requests().nextId(),
            Demand.Kind.COMMAND,
            files.version(),
            List.copyOf(wanted),
            refreshed,
            Set.copyOf(ledger.roster().generations()),
            Set.of());
    requireAdmitted(ledger, wanted, demand, admission);
    return new Request(demand, files, admission);
  }

  private boolean isDisplaced(
      LedgerState ledger, PlannedFamily family, List<PlannedFamily> wanted) {
    return ledger.current(family).isEmpty()
        && ledger.overlapping(family).stream()
            .filter(old -> !old.isReleased() || old.lastPhase().hasWrittenTables())
            .anyMatch(
                old ->
                    ledger.isOutdated(old.generation())
                        || files.version().drops(old.planned())
                        || wanted.stream().anyMatch(old.planned()::sharesATableWith));
  }

  private static void requireAdmitted(
      LedgerState ledger, List<PlannedFamily> families, Demand demand, Admission admission) {
    families.stream()
        .filter(family -> demand.metBy(ledger, family).isEmpty())
        .collect(
            Collectors.groupingBy(PlannedFamily::source, LinkedHashMap::new, Collectors.toList()))
        .values()
        .forEach(
            ofOneSource ->
                admission.admit(
                    ledger,
                    ofOneSource,
                    demand::isRefreshOf,
                    (family, why) -> {
                      throw why;
                    }));
  }

  /**
   * Records the project's sources, with their raw tables and their places in their topics, and has
   * them landed.
   *
   * @param recovery null unless this is a full refresh
   */
  LedgerState attachSources(@Nullable Recovery recovery) {
    DeadLetters.create(control);
    sources.forEach(source -> attach(source, recovery));
    control.roster().update(roster -> roster.withMoreSources(sourceKeys()));
    return control.read();
  }

  private void attach(StreamedSource declared, @Nullable Recovery recovery) {
    TopicChoice choice = new TopicChoice(control, topics);
    StreamedSource source = choice.resolve(declared);
    String key = SourceState.keyOf(source);
    boolean acceptLostEvents = recovery != null && recovery.acceptLostEvents();
    // Only the embedded broker is given a topic that it lacks: elsewhere that is a typo.
    if (workspace.usesEmbeddedBroker()) {
      TopicList.of(source.topic()).names().forEach(name -> topics.create(name, Optional.empty()));
    }
    Topics.Topic topic = SourceTopic.require(topics, source);
    if (!files.allowsCompaction(source)) {
      SourceTopic.requireUncompacted(topics, source);
    }
    Optional<SourceState> followed =
        workspace
            .project()
            .nodeOf(source.table())
            .map(Node::external)
            .map(
                table ->
                    new ExternalSource(control, topics, decoders, source, table)
                        .attach(
                            topic,
                            acceptLostEvents,
                            () -> files.jobs().noteEverything(source.table())));
    Optional<Landed> landed = control.landed(key).value();
    Optional<Offsets> newStart =
        landed.flatMap(known -> SourceTopic.startIn(topics, topic, source, known, recovery));
    if (landed.isEmpty() && !source.land() && !acceptLostEvents) {
      new UnlandedTable(control.warehouse(), topics, decoders, source).requireNoMoreHistory(topic);
    }
    if (followed.isEmpty()) {
      new Retyping(control, source).run(() -> files.jobs().noteEverything(source.table()));
    }
    SourceState before = followed.orElseGet(() -> RawTable.ensure(control, source));
    AddedColumns added = new AddedColumns(control, topics, decoders, key);
    Offsets rearmost = before.isExtendedBy(source) ? added.rearmost() : Offsets.NONE;
    SourceState state = control.source(key).update(now -> now.definedAs(source, rearmost)).value();
    SourceTopic tied = new SourceTopic(control, topics, state);
    if (newStart.isPresent()) {
      workspace
          .reporter()
          .line(
              source.name()
                  + ": the events landed so far become history, and "
                  + topic.name()
                  + " is read from "
                  + newStart.get());
      tied.adopt(topic, newStart.get(), files.jobs().noteEverything(source.table()));
    }
    if (landed.isPresent()) {
      choice.extend(key, topic);
    }
    tied.resume(acceptLostEvents);
    if (!before.definition().equals(state.definition())) {
      // The lander reads the source anew, and judges again what it has held.
      control.landed(key).update(now -> now.withHold(null));
      control.landed(key).touch();
    }
    added.screen();
  }

  /**
   * Makes this version of the project the one that instances run. Tables of removed models stay.
   */
  void announce(LedgerState ledger) {
    for (GenerationState state : ledger.generations()) {
      Generation updated = state.generation().withSettingsOf(files.version().families());
      if (state.phase() != Phase.RETIRED && !updated.equals(state.generation())) {
        control.plan(state.id()).update(plan -> updated);
      }
    }
    control
        .roster()
        .update(roster -> roster.withVersion(files.version().fingerprint(), sourceKeys()));
  }

  private List<String> sourceKeys() {
    return sources.stream().map(SourceState::keyOf).toList();
  }
}
