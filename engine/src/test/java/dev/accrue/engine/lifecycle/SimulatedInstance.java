package dev.accrue.engine.lifecycle;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.accrue.engine.generation.GenerationState;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Roster;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A process whose supervisor and workers each move one step at a time, in any order. */
final class SimulatedInstance {
  final String process;
  final BuildAttempts attempts;
  final Set<String> attempted = new HashSet<>();
  final Set<String> restored = new HashSet<>();
  final Demand demand;
  InstanceState.Lead lead = InstanceState.Lead.NONE;
  boolean meetsFaults = true;
  long pausedUntil;

  private final World world;
  private final Map<String, Task> tasks = new LinkedHashMap<>();
  private boolean believesItIsElected;
  Set<String> peers = Set.of();

  /** The look at the ledger that is under way, if the roster is not null. */
  private Roster roster;

  private InstanceState.Lead leadBefore;
  private Map<String, LedgerState.Source> sources;
  private final List<GenerationState> generations = new ArrayList<>();
  private int entriesRead;

  private static final class Task {
    final Action action;
    List<Runnable> steps;
    int next;
    boolean isStopped;
    boolean hasEnded;

    Task(Action action) {
      this.action = action;
    }
  }

  SimulatedInstance(World world, Demand demand) {
    this.world = world;
    this.demand = demand;
    process = "p" + ++world.ids;
    attempts = new BuildAttempts(world.clock);
  }

  /** A real stream has then ended or stopped a table, and someone has to start it again. */
  boolean hasGivenUp() {
    return demand.wanted().stream().anyMatch(family -> attempts.failureOf(family).isPresent());
  }

  String jobs() {
    return demand.project().fingerprint();
  }

  void heartbeat() {
    world.members.put(process, world.now);
    believesItIsElected = world.isElected(process);
    peers = Set.copyOf(Sets.difference(world.members.keySet(), Set.of(process)));
  }

  /** Moves one thread, and says whether it may have changed anything outside this process. */
  boolean step(boolean losesTheReply) {
    int thread = world.random.nextInt(tasks.size() + 1);
    if (thread == tasks.size()) {
      supervise();
      return false;
    }
    Task task = Iterables.get(tasks.values(), thread);
    if (task.hasEnded) {
      return false;
    }
    work(task, losesTheReply);
    return true;
  }

  /** Every thread in turn, with a whole look at the ledger first. */
  void runFairly() {
    heartbeat();
    do {
      supervise();
    } while (roster != null);
    for (Task task : tasks.values()) {
      for (int step = 0; !task.hasEnded && step < (Steps.isEndless(task.action) ? 2 : 8); step++) {
        work(task, false);
      }
    }
  }

  private void work(Task task, boolean losesTheReply) {
    if (task.steps == null) {
      task.hasEnded = task.isStopped;
      task.steps = task.hasEnded ? null : Steps.of(task.action, world, this);
      task.next = 0;
      if (task.hasEnded) {
        return;
      }
    }
    try {
      task.steps.get(task.next).run();
      if (losesTheReply) {
        task.steps = null;
      } else if (task.next < task.steps.size() - 1) {
        task.next++;
      } else {
        // A worker that was told to stop still finishes the call that it is in.
        task.hasEnded = task.isStopped || !Steps.isEndless(task.action);
      }
    } catch (OvertakenException e) {
      task.steps = null;
    }
  }

  private void supervise() {
    if (roster == null) {
      tasks.values().removeIf(task -> task.hasEnded);
      leadBefore = lead;
      roster = world.roster;
      sources = world.sources();
      generations.clear();
      entriesRead = 0;
    } else if (entriesRead < roster.generations().size()) {
      world.state(roster.generations().get(entriesRead++)).ifPresent(generations::add);
    }
    if (entriesRead == roster.generations().size()) {
      decide(new LedgerState(roster, sources, List.copyOf(generations)));
      roster = null;
    }
  }

  private void decide(LedgerState ledger) {
    Set<String> inUse = new HashSet<>();
    boolean runsJobs = false;
    for (Task task : tasks.values()) {
      runsJobs |= task.action instanceof Action.RunJobs;
      if (task.action instanceof Action.OnGeneration on && !(on instanceof Action.Remove)) {
        inUse.add(on.generation().id());
      }
    }
    Demand open =
        attempts.applyTo(demand, ledger, generation -> generation.builder().equals(process));
    List<Action> actions =
        Lifecycle.next(
            ledger,
            new InstanceState(
                process,
                believesItIsElected,
                leadBefore,
                jobs(),
                peers,
                List.of(open),
                Set.of(),
                world.members.keySet(),
                restored,
                inUse,
                runsJobs));
    tasks.values().forEach(task -> task.isStopped |= !actions.contains(task.action));
    actions.forEach(action -> tasks.computeIfAbsent(action.subject(), free -> new Task(action)));
  }
}
