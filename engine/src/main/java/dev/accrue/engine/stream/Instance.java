package dev.accrue.engine.stream;

import com.google.common.base.Stopwatch;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.engine.backfill.Order;
import dev.accrue.engine.commit.Cadence;
import dev.accrue.engine.commit.Shift;
import dev.accrue.engine.commit.Stall;
import dev.accrue.engine.commit.StreamContext;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.generation.Standing;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.land.SourceTopic;
import dev.accrue.engine.publish.Publisher;
import dev.accrue.engine.topic.Pause;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.cost.Budget;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One process's part in a deployment: its Kafka clients, its berth, and its workers. */
final class Instance implements AutoCloseable {
  private static final Duration GLANCE = Duration.ofMillis(50);

  private final Workspace workspace;
  private final Control control;
  private final Topics topics;
  private final Berth berth;
  private final Map<String, Offsets> goals = new ConcurrentHashMap<>();
  private final Map<String, Stall> stalls = new ConcurrentHashMap<>();
  private final Budget budget;
  private final List<Worker> workers = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Optional<RuntimeException>> ended = new CompletableFuture<>();
  private volatile @Nullable Supervisor supervisor;
  private volatile BooleanSupplier leads = () -> true;

  Instance(Workspace workspace) {
    this.workspace = workspace;
    control = new Control(workspace);
    budget = Jobs.budget(workspace);
    topics = new Topics(workspace.kafka());
    berth = Berth.take(workspace);
  }

  Topics topics() {
    return topics;
  }

  StreamContext context() {
    Supervisor running = supervisor;
    return running != null
        ? running.context()
        : new StreamContext(
            workspace, control, topics, new Jobs(workspace, budget), budget, goals, stalls);
  }

  /** Waits until this instance leads, or there is another that may. */
  void awaitALeader() {
    await(() -> leads.getAsBoolean() || hasOthers());
  }

  boolean hasOthers() {
    return !workspace.exclusive()
        && Election.hasOthers(topics, control.openRoster(), berth.instanceId());
  }

  /** Starts the workers, unless they run already. */
  void start(Supervisor.Purpose purpose, StreamOptions options, List<Order> coming) {
    Supervisor running = supervisor;
    if (running != null) {
      if (!coming.isEmpty()) {
        expect(coming);
      }
      running.align();
      return;
    }
    if (!workspace.exclusive()) {
      Election election = new Election(topics, control.openRoster(), berth.instanceId());
      leads = election::leads;
      run("joining the other instances", election::run);
    }
    for (Standing standing : control.generations()) {
      Published.Commit last = standing.published().last();
      if (last != null && standing.phase() == Phase.SERVING) {
        budget.record(
            Publisher.jobName(standing.generation()),
            last.bytesBilled(),
            standing.published().at());
      }
    }
    Supervisor started = new Supervisor(context(), purpose, options, berth, leads, this::fail);
    supervisor = started;
    expect(coming);
    run(
        "reading the ledger",
        shift -> {
          started.align();
          shift.heldUpBy(null);
          Stopwatch waited = Stopwatch.createStarted();
          while (shift.goesOn()
              && waited.elapsed().compareTo(Cadence.ledgerInterval(workspace)) < 0) {
            Pause.of(GLANCE);
          }
        });
  }

  /** Says which families are being built. */
  void expect(List<Order> coming) {
    Objects.requireNonNull(supervisor).expectRebuildOf(coming.stream().map(Order::family).toList());
  }

  /** Acts on a change to the ledger now, rather than at the next look. */
  void align() {
    Objects.requireNonNull(supervisor).align();
  }

  /** Has all that the source's topic now holds committed without delay, and returns its end. */
  Offsets aimAtEnd(String sourceKey) {
    Topics.Topic topic =
        SourceTopic.find(
            workspace, topics, control.source(sourceKey).require().value().definition());
    return aimAt(sourceKey, topics.end(topic));
  }

  Offsets aimAt(String sourceKey, Offsets goal) {
    goals.merge(sourceKey, goal, Offsets::max);
    return goal;
  }

  /** Waits through outages until the condition holds; throws if the instance fails or is closed. */
  void await(BooleanSupplier condition) {
    while (true) {
      if (ended.isDone()) {
        throw ended.join().orElseGet(() -> new AccrueException("the stream was stopped"));
      }
      try {
        if (condition.getAsBoolean()) {
          return;
        }
      } catch (OutageException e) {
        // The workers report it.
      }
      Pause.of(Cadence.ledgerInterval(workspace).dividedBy(10));
    }
  }

  /** Throws the instance's failure when there is one, and returns once it is closed. */
  void awaitEnd() throws InterruptedException {
    try {
      Optional<RuntimeException> failure = ended.get();
      if (failure.isPresent()) {
        throw failure.get();
      }
    } catch (ExecutionException e) {
      throw new IllegalStateException(e);
    }
  }

  List<String> troubles() {
    Supervisor running = supervisor;
    return Stream.concat(
            workers.stream().flatMap(worker -> worker.trouble().stream()),
            running == null ? Stream.empty() : running.troubles().stream())
        .toList();
  }

  private void run(String name, Consumer<Shift> task) {
    workers.add(new Worker(name, task, this::fail, workspace.reporter(), true).start());
  }

  private void fail(RuntimeException failure) {
    ended.complete(Optional.of(failure));
  }

  @Override
  public void close() {
    ended.complete(Optional.empty());
    // The lead is given up last, so that the next to lead finds nothing in flight.
    int election = workspace.exclusive() ? 0 : Math.min(1, workers.size());
    Worker.stop(workers.subList(election, workers.size()));
    Optional.ofNullable(supervisor).ifPresent(Supervisor::stopAll);
    Worker.stop(workers);
    topics.close();
    berth.close();
  }
}
