package dev.accrue.engine.stream;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.GenerationState;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.generation.Trouble;
import dev.accrue.engine.lifecycle.Demand;
import dev.accrue.engine.publish.GenerationTables;
import dev.accrue.engine.workspace.Workspace;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The continuous job: brings the deployment in line with the project, and keeps its tables fresh.
 */
public final class StreamService implements AutoCloseable {
  private final LocalStream local;
  private final Instance instance;
  private final Request request;

  private StreamService(LocalStream local, Instance instance, Request request) {
    this.local = local;
    this.instance = instance;
    this.request = request;
  }

  /** Returns once every family has a generation that streams. Only what has changed is rebuilt. */
  public static StreamService start(Workspace workspace, StreamOptions options) {
    requireSource(workspace);
    LocalStream local = LocalStream.of(workspace);
    local.takeTurn();
    Instance instance = null;
    try {
      if (workspace.exclusive() && local.instance().isPresent()) {
        throw new AccrueException(ErrorCode.STREAM_RUNNING, "a stream is running already");
      }
      instance = new Instance(workspace, options);
      local.started(instance);
      StreamService service =
          new StreamService(
              local,
              instance,
              new Rollout(instance, instance.requests().files()).deploy(options.allowInvalid()));
      service.awaitStart();
      return service;
    } catch (RuntimeException e) {
      if (instance != null) {
        local.stopped(instance);
        instance.close();
      }
      throw e;
    } finally {
      local.endTurn();
    }
  }

  /** Throws unless the project has something to stream. */
  public static void requireSource(Workspace workspace) {
    if (workspace.compiled().sources().isEmpty()) {
      throw new AccrueException(ErrorCode.PROJECT, "the project has no streamed source")
          .withHelp("name a topic in a source table's config: `meta: {accrue: {topic: NAME}}`");
    }
  }

  private void awaitStart() {
    LedgerState before = instance.control().read();
    instance.await(
        look ->
            request.demand().wanted().stream()
                .allMatch(family -> hasStarted(look.ledger(), family)));
    // Grants and descriptions can change without a rebuild.
    request.demand().wanted().stream()
        .filter(
            family ->
                request.demand().kind() == Demand.Kind.DEPLOY
                    && before
                        .current(family)
                        .filter(found -> found.phase() == Phase.SERVING)
                        .isPresent())
        .flatMap(family -> family.family().rollups().stream())
        .forEach(rollup -> request.files().finish(rollup, false));
  }

  /** Whether its tables exist, or have a way to go that can take long, or aren't going to come. */
  private boolean hasStarted(LedgerState ledger, PlannedFamily family) {
    return request
        .demand()
        .metBy(ledger, family)
        .map(
            found ->
                found.phase() == Phase.SERVING
                    || (found.phase() == Phase.CATCHING_UP
                        && (!found.state().published().lowest().reached(found.state().goal())
                            || ledger.predecessors(found).stream()
                                .anyMatch(old -> old.phase() == Phase.SERVING))))
        .orElseGet(() -> isGivenUp(ledger, family));
  }

  private boolean isGivenUp(LedgerState ledger, PlannedFamily family) {
    // A deployment that fails ends the instance instead.
    return !request.demand().mayBuild(ledger, family)
        || (request.failureOf(ledger, family).isPresent()
            && !instance.requests().isDeploying(family));
  }

  /**
   * Waits until all that the topics hold now is in the warehouse, and every job below has run. If a
   * table is held or can't be rebuilt, it throws once all the others are current.
   */
  public void awaitIdle() {
    Map<String, Offsets> ends = new HashMap<>();
    instance
        .control()
        .read()
        .sources()
        .keySet()
        .forEach(source -> ends.put(source, instance.aimAtEnd(source)));
    CatchUp catchUp = new CatchUp(ends, this::whyNotRebuilt);
    List<GenerationState> generations = new ArrayList<>();
    instance.await(
        look -> {
          generations.clear();
          generations.addAll(look.ledger().generations());
          return look.isSettled() && catchUp.isOver(look.ledger()) && !isBuilding(look.ledger());
        });
    // With no new events, no publisher may have looked at its tables yet.
    generations.forEach(
        state -> new GenerationTables(instance.control(), state.generation()).requireOwn(state));
    LoadedVersion files = instance.requests().files();
    if (files.version().contestedTable(instance.control().read()).isEmpty()) {
      files.jobs().drain();
      files.tests().runNow(() -> true);
    }
    catchUp.requireNoProblem();
  }

  private boolean isBuilding(LedgerState ledger) {
    return request.demand().wanted().stream()
        .anyMatch(
            family ->
                request.demand().metBy(ledger, family).isEmpty() && !isGivenUp(ledger, family));
  }

  private Optional<RuntimeException> whyNotRebuilt(LedgerState ledger, FamilyState family) {
    return request.demand().wanted().stream()
        .filter(family.planned()::meansTheSameAs)
        .findFirst()
        .map(own -> request.failureOf(ledger, own))
        .orElseGet(() -> family.refusal().map(Trouble::asFailure));
  }

  /** Has the invalid events that the topics hold now become dead letters, however many they are. */
  public void acceptInvalidEvents() {
    instance.control().read().sources().keySet().forEach(instance::acceptInvalidEvents);
  }

  /** The files that it goes by. A refresh with changed models can replace those of its start. */
  public Workspace workspace() {
    return instance.requests().files().workspace();
  }

  /** Throws the failure that has ended the stream, if one has. */
  public void throwIfFailed() {
    instance.throwIfEnded();
  }

  /** Throws the failure that ends the stream, or returns once it has been closed. */
  public void awaitFailure() throws InterruptedException {
    instance.awaitEnd();
  }

  /** What was staged and not yet committed is read again by the next start. */
  @Override
  public void close() {
    local.stopped(instance);
    instance.close();
  }
}
