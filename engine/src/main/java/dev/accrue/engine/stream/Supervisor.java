package dev.accrue.engine.stream;

import com.google.common.base.Ascii;
import com.google.common.collect.Sets;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.GenerationState;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.lifecycle.Action;
import dev.accrue.engine.lifecycle.Demand;
import dev.accrue.engine.lifecycle.InstanceState;
import dev.accrue.engine.lifecycle.Lifecycle;
import dev.accrue.engine.topic.Groups;
import dev.accrue.engine.worker.Goals;
import dev.accrue.engine.worker.TaskControl;
import dev.accrue.engine.worker.Worker;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the ledger again and again, asks the {@link Lifecycle} what to do, and keeps a worker for
 * each action that it names.
 */
final class Supervisor {
  private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);

  /**
   * The outcome of one look at the ledger.
   *
   * @param isSettled whether all that is left to do is to move events
   */
  record Look(long number, LedgerState ledger, boolean isSettled) {}

  private record Task(Action action, Worker worker) {}

  private final Control control;
  private final Groups groups;
  private final Membership membership;
  private final InstanceDirectory directory;
  private final ActionRunner runner;
  private final Goals goals;
  private final Requests requests;
  private final Consumer<RuntimeException> onFailure;
  private final Map<String, Task> tasks = new ConcurrentHashMap<>();
  private final Semaphore wakeUps = new Semaphore(0);
  private final AtomicLong looks = new AtomicLong();
  private final Set<String> announced = new HashSet<>();
  private final HoldAnnouncer holds = new HoldAnnouncer();
  private Set<String> keptStores = Set.of("");
  private volatile @Nullable Look latest;

  Supervisor(
      Control control,
      Groups groups,
      Membership membership,
      InstanceDirectory directory,
      ActionRunner runner,
      Goals goals,
      Requests requests,
      Consumer<RuntimeException> onFailure) {
    this.control = control;
    this.groups = groups;
    this.membership = membership;
    this.directory = directory;
    this.runner = runner;
    this.goals = goals;
    this.requests = requests;
    this.onFailure = onFailure;
  }

  /**
   * Looks at the ledger whenever it is woken, and at the given pace unless its last look stands.
   */
  void run(TaskControl task, Supplier<Duration> interval, Predicate<Look> stands) {
    boolean isWoken = true;
    while (task.goesOn()) {
      if (wakeUps.drainPermits() > 0 || isWoken || latest().filter(stands).isEmpty()) {
        look(task);
      }
      task.heldUpBy(null);
      isWoken = Uninterruptibles.tryAcquireUninterruptibly(wakeUps, interval.get());
    }
  }

  /** Has it look again at once, and returns the number of the first look that begins after this. */
  long wake() {
    long next = looks.get() + 1;
    wakeUps.release();
    return next;
  }

  Optional<Look> latest() {
    return Optional.ofNullable(latest);
  }

  List<Worker> workers() {
    return tasks.values().stream().map(Task::worker).toList();
  }

  /** Hears of workers that aren't an action's. */
  Worker.Listener listener() {
    return listener(onFailure);
  }

  private void look(TaskControl own) {
    long number = looks.incrementAndGet();
    // In this order, a worker that has ended is never started again by a ledger from before its
    // end.
    tasks.values().removeIf(task -> task.worker().hasEnded());
    InstanceState.Lead lead = runner.lead();
    List<Request> open = List.copyOf(requests.all());
    LedgerState ledger = control.read();
    requests.observe(ledger);
    holds.observe(ledger, requests.reporter());
    LoadedVersion files = requests.files();
    List<Demand> demands = open.stream().map(request -> request.demand(ledger)).toList();

    Set<String> inUse = generationsOf(action -> !(action instanceof Action.Remove));
    boolean runsJobs =
        tasks.values().stream().anyMatch(task -> task.action() instanceof Action.RunJobs);
    BiFunction<Set<String>, Set<String>, List<Action>> decide =
        (members, used) ->
            Lifecycle.next(
                ledger,
                new InstanceState(
                    membership.process(),
                    membership.isElected(),
                    lead,
                    membership.isAlone() ? "" : files.sharedJobs(),
                    membership.peers(),
                    demands,
                    goals.sources(),
                    members,
                    runner.restored(),
                    used,
                    runsJobs));
    List<Action> actions =
        decide.apply(membership.hasJoined() ? Set.of(membership.process()) : Set.of(), inUse);
    // Kafka is asked only where its answer could prevent an action.
    if (!membership.isAlone()
        && actions.stream()
            .anyMatch(
                action -> action instanceof Action.Abandon || action instanceof Action.Remove)) {
      actions = decide.apply(membership.processes(), Sets.union(inUse, usedElsewhere(actions)));
    }
    if (own.goesOn()) {
      reconcile(actions, ledger, files);
    }
    deleteStores(ledger);
    latest = new Look(number, ledger, membership.hasJoined() && isSettled(actions));
  }

  private Set<String> usedElsewhere(List<Action> actions) {
    Set<String> used = new HashSet<>();
    for (Action action : actions) {
      if (action instanceof Action.Remove remove
          && remove.ownsTopics()
          && !groups.members(remove.generation().applicationId()).isEmpty()) {
        used.add(remove.generation().id());
      }
    }
    return used;
  }

  /** An action waits until the worker before it on the same subject has really ended. */
  private void reconcile(List<Action> actions, LedgerState ledger, LoadedVersion files) {
    tasks.values().stream()
        .filter(task -> !actions.contains(task.action()))
        .forEach(task -> task.worker().stop());
    // At a first start the applications come one by one, and the first must not take all the cores.
    int applications =
        Math.max(
            ledger.sources().size(),
            (int) actions.stream().filter(Action.Reduce.class::isInstance).count());
    for (Action action : actions) {
      if (!tasks.containsKey(action.subject())) {
        announce(action, ledger);
        Worker worker =
            Worker.start(
                ActionRunner.describe(action, ledger),
                task -> runner.run(action, files, requests.all(), applications, task),
                listener(failure -> failed(action, failure)),
                requests.reporter());
        tasks.put(action.subject(), new Task(action, worker));
      }
    }
  }

  /** An instance runs the ledger's plans, which may not be those in its own files. */
  private void announce(Action action, LedgerState ledger) {
    if (action instanceof Action.Reduce reduce && announced.add(reduce.generation().id())) {
      Generation generation = reduce.generation();
      List<PlannedFamily> own = requests.files().version().families();
      GenerationState state = ledger.generation(generation.id()).orElseThrow();
      boolean isInFiles =
          state.activeFamilies().stream()
              .allMatch(family -> own.stream().anyMatch(family.planned()::meansTheSameAs));
      requests
          .reporter()
          .line(
              "Running plan "
                  + generation.id()
                  + " for "
                  + Ascii.truncate(state.models(), 200, "...")
                  + (isInFiles ? "" : ", which differs from this instance's files"));
    } else if (action instanceof Action.InEpoch && !membership.isElected()) {
      requests.reporter().line("Now " + ActionRunner.describe(action, ledger) + " for the leader");
    }
  }

  private boolean isSettled(List<Action> actions) {
    return tasks.values().stream().allMatch(task -> task.worker().goesOn())
        && actions.stream()
            .allMatch(
                action -> action instanceof Action.Reduce || action instanceof Action.InEpoch);
  }

  private void deleteStores(LedgerState ledger) {
    Set<String> needed = new HashSet<>();
    ledger.generations().stream()
        .filter(state -> state.phase() != Phase.RETIRED && state.phase() != Phase.BROKEN)
        .forEach(state -> needed.add(state.generation().applicationId()));
    for (Task task : tasks.values()) {
      if (task.action() instanceof Action.OnGeneration on) {
        needed.add(on.generation().applicationId());
      }
    }
    if (!needed.equals(keptStores)) {
      directory.keepOnly(needed);
      keptStores = needed;
    }
  }

  private Set<String> generationsOf(Predicate<Action> which) {
    return tasks.values().stream()
        .map(Task::action)
        .filter(which)
        .flatMap(
            action ->
                action instanceof Action.OnGeneration on
                    ? Stream.of(on.generation().id())
                    : Stream.empty())
        .collect(Collectors.toSet());
  }

  /**
   * A failure ends the instance, unless the ledger has moved on, or the generation that failed is
   * being replaced. Its worker tries again, so the failure counts if the rebuild comes to nothing.
   */
  private void failed(Action action, RuntimeException failure) {
    try {
      LedgerState ledger = control.read();
      boolean isDeposed =
          action instanceof Action.InEpoch held && held.epoch() != ledger.roster().epoch();
      if (isDeposed
          || (action instanceof Action.OnGeneration on
              && !(action instanceof Action.Remove)
              && isOutgoing(ledger, on.generation()))) {
        return;
      }
    } catch (AccrueException e) {
      LOG.warn("can't tell whether {} is still needed", action.subject(), e);
    }
    onFailure.accept(failure);
  }

  private boolean isOutgoing(LedgerState ledger, Generation generation) {
    List<FamilyState> active =
        ledger.generation(generation.id()).map(GenerationState::activeFamilies).orElse(List.of());
    return active.isEmpty()
        || active.stream()
            .anyMatch(
                family ->
                    family.phase() == Phase.BROKEN
                        || !ledger.successors(family).isEmpty()
                        || requests.willReplace(ledger, family));
  }

  private Worker.Listener listener(Consumer<RuntimeException> failed) {
    return new Worker.Listener() {
      @Override
      public void changed() {
        wake();
      }

      @Override
      public void failed(RuntimeException failure) {
        failed.accept(failure);
      }
    };
  }
}
