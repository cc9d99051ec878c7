package dev.accrue.engine.stream;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.engine.backfill.Backfill;
import dev.accrue.engine.backfill.Claim;
import dev.accrue.engine.backfill.Order;
import dev.accrue.engine.backfill.Rollout;
import dev.accrue.engine.commit.Shift;
import dev.accrue.engine.commit.Stall;
import dev.accrue.engine.commit.StreamContext;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.Generations;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.Standing;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.land.Lander;
import dev.accrue.engine.land.SourceTopic;
import dev.accrue.engine.materialize.ModelRunner;
import dev.accrue.engine.publish.Handover;
import dev.accrue.engine.topic.Pause;
import dev.accrue.engine.workspace.Workspace;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The continuous job: brings the deployment in line with the project, and keeps its tables fresh.
 */
public final class StreamService implements AutoCloseable {
  private static final Duration ANOTHER_BUILDS = Duration.ofSeconds(1);

  private final Workspace workspace;
  private final Control control;
  private final Instance instance;

  private StreamService(Workspace workspace) {
    this.workspace = workspace;
    control = new Control(workspace);
    instance = new Instance(workspace);
  }

  /** Returns once every family has a generation that streams. Only what has changed is rebuilt. */
  public static StreamService start(Workspace workspace, StreamOptions options) {
    requireSource(workspace);
    // A broken model is reported before a broker is started for it.
    String version = Generation.version(workspace.compiled());
    Residence residence = Residence.of(workspace);
    residence.takeTurn();
    StreamService service = null;
    try {
      service = new StreamService(workspace);
      if (workspace.exclusive() && residence.stream().isPresent()) {
        throw new AccrueException("a stream is running already");
      }
      residence.moveIn(service.instance);
      service.rollOut(version, options);
      return service;
    } catch (RuntimeException e) {
      Optional.ofNullable(service).ifPresent(StreamService::close);
      throw e;
    } finally {
      residence.endTurn();
    }
  }

  /** Throws unless the project has something to stream. */
  public static void requireSource(Workspace workspace) {
    if (workspace.compiled().sources().isEmpty()) {
      throw new AccrueException("the project has no streamed source")
          .withHelp("name a topic in a source table's config: `meta: {accrue: {topic: NAME}}`");
    }
  }

  private void rollOut(String version, StreamOptions options) {
    if (control.openRoster().hasReplaced(version) && instance.hasOthers()) {
      workspace
          .reporter()
          .warn(
              new Diagnostic(
                  "other instances run a newer version of the project, so this one runs theirs",
                  null,
                  "to go back to this version, `accrue run --full-refresh`"));
      instance.start(Supervisor.Purpose.STREAM, options, List.of());
      return;
    }
    Rollout rollout = new Rollout(workspace, instance.topics());
    rollout.attachSources(SourceTopic.Leeway.NONE, instance::hasOthers);
    clearSuspicions(options);
    List<Order> orders = rollout.changes();
    rollout.announce();
    instance.start(Supervisor.Purpose.STREAM, options, orders);
    for (Order order : orders) {
      build(order, version);
      instance.align();
    }
    instance.expect(List.of());
    // Grants and descriptions can change without a rebuild.
    workspace.compiled().families().stream()
        .filter(family -> orders.stream().noneMatch(order -> order.family().equals(family)))
        .flatMap(family -> family.rollups().stream())
        .flatMap(rollup -> workspace.project().nodeOf(rollup.table().name()).stream())
        .forEach(model -> new ModelRunner(workspace).finish(model, false));
  }

  /**
   * The fold went past the events at which the lander stopped. If they can be read now, the rollups
   * lack them and need rebuilding; if not, the start fails again before it has cost anything.
   */
  private void clearSuspicions(StreamOptions options) {
    for (StreamedSource source : workspace.compiled().sources()) {
      TypedEntry<SourceState> entry = control.source(SourceState.keyOf(source));
      SourceState state = entry.require().value();
      if (state.suspect()) {
        Offsets end = instance.aimAtEnd(state.key());
        Offsets from = control.landed(state.key()).require().value().position();
        StreamContext context = instance.context();
        context.jobs().prepare();
        new Lander(context, state, options.allowInvalid())
            .run(
                new Shift() {
                  @Override
                  public boolean goesOn() {
                    return !from.reached(end)
                        && from.reached(control.landed(state.key()).require().value().position());
                  }

                  @Override
                  public void heldUpBy(@Nullable String trouble) {}
                });
        entry.update(SourceState::withNewHistory);
      }
    }
  }

  /** Of instances that start together, one builds and the others wait for it. */
  private void build(Order order, String version) {
    while (!control.openRoster().hasReplaced(version)) {
      List<Standing> all = control.generations();
      if (Generations.current(all, order.family(), order.source()).isPresent()) {
        return;
      }
      if (all.stream()
          .anyMatch(
              other ->
                  Claim.isAlive(other)
                      && other.generation().runs(order.family(), order.source()))) {
        Pause.of(ANOTHER_BUILDS);
        continue;
      }
      try {
        new Backfill(workspace, instance.topics(), order).run(instance.hasOthers());
        return;
      } catch (AccrueException e) {
        // Whatever broke, it doesn't matter if a newer build has swept this one away.
        if (control.generations().stream()
            .noneMatch(
                other ->
                    other.phase() != Phase.RETIRED
                        && other.generation().runs(order.family(), order.source()))) {
          throw e;
        }
      }
    }
  }

  /** Waits until all that the topics hold now is in the warehouse, and every job below has run. */
  public void awaitIdle() {
    instance.awaitALeader();
    Map<String, Offsets> ends = new HashMap<>();
    control.openRoster().sources().forEach(source -> ends.put(source, instance.aimAtEnd(source)));
    instance.await(
        () ->
            ends.entrySet().stream()
                    .allMatch(
                        end ->
                            control
                                .landed(end.getKey())
                                .require()
                                .value()
                                .position()
                                .reached(end.getValue()))
                && control.generations().stream()
                    .allMatch(
                        standing ->
                            !standing.phase().streams()
                                || hasPublished(
                                    standing,
                                    ends.getOrDefault(
                                        standing.generation().source(), Offsets.NONE))));
    // With no new events, no publisher may have looked at its tables yet.
    for (Standing standing : control.generations()) {
      new Handover(workspace, control, standing.generation())
          .requireOwnTables(standing.published());
    }
    instance.align();
    instance.context().jobs().drain();
  }

  private boolean hasPublished(Standing standing, Offsets end) {
    if (!standing.published().tables().isEmpty() && standing.published().lowest().reached(end)) {
      return true;
    }
    Stall stall = instance.context().stalls().get(standing.generation().id());
    if (stall != null && stall.at().reached(end)) {
      throw stall.cause();
    }
    return false;
  }

  /** Throws the failure that has ended the stream, if one has. */
  public void throwIfFailed() {
    instance.await(() -> true);
  }

  /** Throws the failure that ends the stream, or returns once it has been closed. */
  public void awaitFailure() throws InterruptedException {
    instance.awaitEnd();
  }

  /** What was staged and not yet committed is read again by the next start. */
  @Override
  public void close() {
    Residence.of(workspace).moveOut(instance);
    instance.close();
  }
}
