package dev.accrue.engine.lifecycle;

import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.GenerationState;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.generation.Roster;
import dev.accrue.engine.generation.Trouble;
import dev.accrue.engine.generation.Writers;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The life of every generation, as one function from the ledger to what an instance is to do.
 *
 * <pre>
 * BACKFILLING -> CATCHING_UP -> SWAPPING -> FINISHING -> SERVING -> BROKEN
 *      |              |             |           |           |          |
 *      +--------------+-------------+-----------+-----------+----------+--> RETIRED
 * </pre>
 *
 * <p>The ledger may have moved on since it was read. So each rule rests either on facts that can't
 * become false (offsets only grow, and a released family stays released), or on a compare-and-set.
 */
public final class Lifecycle {
  /** How often a new generation sets out to reach old tables that keep moving. */
  public static final int MOST_ROUNDS = 3;

  /** So few events take a moment to read, for which the old tables can stand still. */
  private static final long CLOSE_BEHIND = 100_000;

  private final LedgerState ledger;
  private final InstanceState self;
  private final List<String> helpers;
  private final boolean leads;
  private final Optional<ProjectVersion> deployed;
  private final boolean jobsContestATable;
  private final Map<String, Action> actions = new LinkedHashMap<>();

  private Lifecycle(LedgerState ledger, InstanceState self) {
    this.ledger = ledger;
    this.self = self;
    Roster roster = ledger.roster();
    helpers =
        self.isStream()
            ? roster.writers().helpers(self.peers(), self.jobs(), roster.sources().size())
            : List.of();
    leads =
        self.isElected()
            && self.lead()
                .equals(new InstanceState.Lead(roster.epoch(), roster.version(), helpers));
    deployed =
        self.demands().stream()
            .map(Demand::project)
            .filter(project -> project.isDeployed(ledger))
            .findFirst();
    // The jobs are those of the instance's own files, which may be older or newer than the plans.
    jobsContestATable =
        self.demands().stream()
            .anyMatch(
                demand ->
                    demand.kind() != Demand.Kind.COMMAND
                        && demand.project().contestedTable(ledger).isPresent());
  }

  /** All that the instance is to be doing now, with at most one action for each subject. */
  public static List<Action> next(LedgerState ledger, InstanceState self) {
    return new Lifecycle(ledger, self).decide();
  }

  private List<Action> decide() {
    if (self.isElected() && !leads) {
      add(new Action.TakeLead(ledger.roster().version(), helpers));
    } else if (!self.isElected() && self.isStream() && !self.jobs().isEmpty() && !hasOffered()) {
      add(new Action.Offer(self.jobs()));
    }

    for (GenerationState state : ledger.generations()) {
      List<FamilyState> unwanted =
          state.activeFamilies().stream().filter(this::cannotGoOn).toList();
      if (unwanted.isEmpty()) {
        advance(state);
      } else {
        release(unwanted);
      }
    }
    Set<String> unbuilt = build();
    ledger.sources().forEach((key, source) -> land(key, source, unbuilt.contains(key)));
    if (leads && self.isStream() && !jobsContestATable) {
      add(new Action.RunJobs(self.lead().epoch()));
    }
    return List.copyOf(actions.values());
  }

  private boolean hasOffered() {
    return self.jobs().equals(ledger.roster().writers().offers().get(self.process()));
  }

  /** Whether the task is this instance's in the roster's epoch. */
  private boolean writes(Writers.Task task, String source) {
    Writers writers = ledger.roster().writers();
    return writers
        .helperFor(task, source, ledger.roster().epoch())
        .map(helper -> helper.equals(self.process()) && writers.jobs().equals(self.jobs()))
        .orElse(leads);
  }

  private void advance(GenerationState state) {
    Generation generation = state.generation();
    switch (state.phase()) {
      case BACKFILLING -> {
        if (generation.builder().equals(self.process())) {
          add(new Action.Backfill(generation));
        } else if (leads && !self.members().contains(generation.builder())) {
          add(new Action.Abandon(generation, Phase.BACKFILLING, null));
        }
        giveWay(state);
      }
      case CATCHING_UP -> {
        if (leads && !giveWay(state)) {
          catchUp(state);
        }
      }
      case SWAPPING -> {
        if (!(jobsContestATable && self.runsJobs())) {
          asLeader(new Action.Swap(generation));
        }
      }
      case FINISHING -> asLeader(new Action.Finish(generation));
      case SERVING -> {
        if (self.isStream() && writes(Writers.Task.PUBLISH, generation.source())) {
          publish(state);
        }
        if (ledger.isOutdated(generation)) {
          explainIfOrphaned(state);
        }
      }
      case BROKEN -> explainIfOrphaned(state);
      case RETIRED -> remove(state);
    }
    if (state.phase().streams() && self.isStream()) {
      reduce(state);
    }
    if (leads && state.phase().hasWrittenTables()) {
      state.families().stream()
          .filter(
              family ->
                  family.release().filter(release -> !release.cleanedUp()).isPresent()
                      && !standsBehindATable(family))
          .forEach(family -> add(new Action.CleanUp(generation, family.position())));
    }
  }

  /** Whether it reads what is no longer there, or writes what is no longer its to write. */
  private boolean cannotGoOn(FamilyState family) {
    LedgerState.Source source = ledger.sources().get(family.planned().source());
    return source == null
        || !ledger.roster().owns(family.generation())
        || !source.landed().topicId().equals(family.generation().topicId())
        || !source
            .state()
            .definition()
            .columnsWithPlace()
            .containsAll(family.planned().family().inputs())
        || deployed.filter(project -> project.drops(family.planned())).isPresent();
  }

  /**
   * Releases the families that a newer build is going to replace anyway, and says whether there are
   * any. One that has already stopped the old tables goes on, or they would stand still meanwhile.
   */
  private boolean giveWay(GenerationState state) {
    List<FamilyState> overtaken =
        state.activeFamilies().stream()
            .filter(family -> leads && !ledger.successors(family).isEmpty())
            .filter(
                family ->
                    state.phase() == Phase.BACKFILLING
                        || ledger.predecessors(family).stream().anyMatch(old -> !old.isReleased()))
            .toList();
    release(overtaken);
    return !overtaken.isEmpty();
  }

  private void catchUp(GenerationState state) {
    boolean hasMoreToRead = !handOver(state);
    if (hasMoreToRead && runs(state)) {
      publish(state);
    }
    // A command that has nothing to catch up with starts no stream.
    if ((hasMoreToRead || state.published().catchUp().rounds() > 0) && runs(state)) {
      reduce(state);
    }
  }

  /**
   * Takes the next step from the shadows to the tables, or says that there is more to read first.
   * The old tables stop when the new generation is close behind them, and are swapped out once it
   * has passed them, so that no reader sees a total fall.
   */
  private boolean handOver(GenerationState state) {
    Generation generation = state.generation();
    Published published = state.published();
    if (!published.lowest().reached(state.goal())) {
      return false;
    }
    List<FamilyState> old =
        state.activeFamilies().stream()
            .flatMap(family -> ledger.predecessors(family).stream())
            .toList();
    Offsets ahead =
        old.stream()
            .filter(
                family ->
                    family.lastPhase().mayHaveWrittenTables()
                        && family.generation().topicId().equals(generation.topicId()))
            .map(FamilyState::highest)
            .reduce(state.goal(), Offsets::max);
    long behind = published.lowest().distanceTo(ahead);
    List<Published.Hold> heldBack =
        state.holds().stream()
            .filter(hold -> !Offsets.lowest(hold.reducers()).reached(ahead))
            .toList();
    if (behind == 0 && !heldBack.isEmpty()) {
      Optional<String> reason =
          heldBack.stream().map(Published.Hold::reason).filter(Objects::nonNull).findFirst();
      reason.ifPresent(
          why ->
              add(
                  new Action.Abandon(
                      generation, Phase.CATCHING_UP, new Trouble(why, "correct the model"))));
      return reason.isPresent();
    }
    List<FamilyState> active = old.stream().filter(family -> !family.isReleased()).toList();
    boolean replacesAWriter =
        self.isStream() && active.stream().anyMatch(family -> family.phase() == Phase.SERVING);
    if (replacesAWriter && !self.restored().contains(state.id())) {
      return false;
    }
    int rounds = published.catchUp().rounds();
    boolean isClose = rounds >= MOST_ROUNDS || (rounds > 0 && behind <= CLOSE_BEHIND);
    if (behind > 0 && (active.isEmpty() || !heldBack.isEmpty() || !isClose)) {
      add(new Action.Aim(generation, ahead));
    } else if (!generation.guarded().isEmpty() && !published.catchUp().historyIsChecked()) {
      add(new Action.CheckHistory(generation));
    } else if (!active.isEmpty()) {
      release(active);
    } else {
      add(new Action.BeginSwap(generation));
    }

    return true;
  }

  /**
   * A command runs only what it waits for, so that the trouble that it is to mend can't stop it.
   */
  private boolean runs(GenerationState state) {
    return self.isStream()
        || self.demands().stream()
            .anyMatch(
                demand ->
                    demand.wanted().stream()
                        .flatMap(family -> demand.metBy(ledger, family).stream())
                        .anyMatch(found -> found.state().id().equals(state.id())));
  }

  private void reduce(GenerationState state) {
    add(new Action.Reduce(state.generation(), state.published().released().keySet()));
  }

  /** The tables of a source that is held would count events that aren't landed. */
  private void publish(GenerationState state) {
    if (ledger.source(state.generation().source()).landed().hold() == null) {
      add(
          new Action.Publish(
              state.generation(),
              state.phase(),
              state.published().released().keySet(),
              ledger.roster().epoch()));
    }
  }

  /** A rebuild takes the files of the models, which the ledger doesn't have. */
  private void explainIfOrphaned(GenerationState state) {
    for (FamilyState family : state.activeFamilies()) {
      boolean hasItsFiles =
          self.demands().stream()
              .flatMap(demand -> demand.wanted().stream())
              .anyMatch(family.planned()::sharesATableWith);
      if (leads
          && self.isStream()
          && !hasItsFiles
          && family.refusal().isEmpty()
          && ledger.successors(family).isEmpty()) {
        Trouble why =
            new Trouble(
                family.planned().models()
                    + " has to be rebuilt, and the running stream has other files",
                "start the stream from the deployed files");
        add(new Action.Refuse(state.generation(), family.position(), why));
      }
    }
  }

  /**
   * A builder that lives removes what never served, as it may still write it or want to know why.
   */
  private void remove(GenerationState state) {
    String builder = state.generation().builder();
    boolean isTheBuilders =
        self.members().contains(builder)
            && state.families().stream()
                .noneMatch(family -> family.lastPhase().mayHaveWrittenTables());
    if ((isTheBuilders ? builder.equals(self.process()) : leads)
        && !self.inUse().contains(state.id())
        && state.families().stream().noneMatch(this::standsBehindATable)) {
      add(new Action.Remove(state.generation(), ledger.roster().owns(state.generation())));
    }
  }

  /** Until a successor has swapped, a table's offsets and set-aside events are the old ones. */
  private boolean standsBehindATable(FamilyState released) {
    if (!released.lastPhase().mayHaveWrittenTables()
        || released.release().orElseThrow().cleanedUp()) {
      return false;
    }
    for (TableName table : released.planned().tables()) {
      List<FamilyState> newer =
          ledger.familiesOf(table).stream()
              .dropWhile(other -> !other.id().equals(released.id()))
              .skip(1)
              .toList();
      boolean isWanted =
          deployed.map(project -> project.streamedTables().contains(table)).orElse(true)
              || newer.stream().anyMatch(other -> !other.isReleased());
      if (isWanted && newer.stream().noneMatch(other -> other.lastPhase().hasWrittenTables())) {
        return true;
      }
    }
    return false;
  }

  /**
   * Registers one generation at a time, for all that a demand lacks of one source. Returns the
   * sources for which the stream still lacks one.
   */
  private Set<String> build() {
    List<PlannedFamily> commanded =
        self.demands().stream()
            .filter(demand -> demand.kind() == Demand.Kind.COMMAND)
            .flatMap(demand -> demand.wanted().stream())
            .toList();
    // Only a member's work is safe from being taken for a dead process's.
    boolean mayRegister =
        self.members().contains(self.process())
            && ledger.generations().stream()
                .noneMatch(
                    state ->
                        state.phase() == Phase.BACKFILLING
                            && state.generation().builder().equals(self.process()));
    Set<String> unbuilt = new HashSet<>();
    for (Demand demand : self.demands()) {
      boolean isCommand = demand.kind() == Demand.Kind.COMMAND;
      Map<String, List<PlannedFamily>> lacking =
          demand.wanted().stream()
              .filter(
                  family ->
                      demand.metBy(ledger, family).isEmpty()
                          && demand.mayBuild(ledger, family)
                          && !demand.failed().contains(family.fingerprint()))
              .filter(family -> isCommand || commanded.stream().noneMatch(family::sharesATableWith))
              .collect(
                  Collectors.groupingBy(
                      PlannedFamily::source, LinkedHashMap::new, Collectors.toList()));
      lacking.forEach(
          (source, families) -> {
            if (mayRegister && ledger.source(source).state().extension() == null) {
              add(new Action.Register(demand.id(), families, ledger.roster()));
            }
            if (!isCommand) {
              unbuilt.add(source);
            }
          });
    }
    return unbuilt;
  }

  private void land(String key, LedgerState.Source source, boolean isUnbuilt) {
    if (leads && source.state().extension() != null) {
      add(new Action.Screen(key));
    }
    // With nothing landed yet, a first generation needs no query of the raw table.
    boolean waits = isUnbuilt && source.landed().at() == null;
    if (writes(Writers.Task.LAND, key)
        && (self.awaitedSources().contains(key) || (self.isStream() && !waits))) {
      add(new Action.Land(key, ledger.roster().epoch()));
    }
  }

  private void release(List<FamilyState> families) {
    for (FamilyState family : families) {
      Set<Integer> positions =
          families.stream()
              .filter(other -> other.state().id().equals(family.state().id()))
              .map(FamilyState::position)
              .collect(Collectors.toSet());
      add(new Action.Release(family.generation(), family.state().phase(), positions));
    }
  }

  private void asLeader(Action action) {
    if (leads) {
      add(action);
    }
  }

  private void add(Action action) {
    actions.putIfAbsent(action.subject(), action);
  }
}
