package dev.accrue.engine.stream;

import com.google.common.collect.Maps;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.workspace.Reporter;
import dev.accrue.engine.workspace.Workspace;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/**
 * A command's use of the stream: of the instance in this process, or else of one that it starts for
 * as long as it needs it. A process has one session at a time.
 */
public final class StreamSession implements AutoCloseable {
  private final Workspace workspace;
  private final LocalStream local;
  private final Instance instance;
  private final boolean ownsInstance;
  private final Rollout rollout;

  private StreamSession(Workspace workspace, LocalStream local) {
    this.workspace = workspace;
    this.local = local;
    Optional<Instance> stream = local.instance();
    ownsInstance = stream.isEmpty();
    instance = stream.orElseGet(() -> new Instance(workspace, StreamOptions.DEFAULT));
    rollout =
        new Rollout(
            instance, ownsInstance ? instance.requests().files() : instance.load(workspace));
  }

  public static StreamSession open(Workspace workspace) {
    LocalStream local = LocalStream.of(workspace);
    local.takeTurn();
    try {
      return new StreamSession(workspace, local);
    } catch (RuntimeException e) {
      local.endTurn();
      throw e;
    }
  }

  /** Records the project's sources, so that they can be landed. */
  public void attachSources() {
    rollout.attachSources(null);
  }

  /** Waits until all that the source's topic holds now has been landed. */
  public void landAll(String sourceKey) {
    land(sourceKey, instance.aimAtEnd(sourceKey));
  }

  public void land(String sourceKey, Offsets goal) {
    if (!instance.control().landed(sourceKey).require().value().position().reached(goal)) {
      instance.aimAt(sourceKey, goal);
      instance.await(
          look -> requireNotHeld(look.ledger(), sourceKey, goal).position().reached(goal));
    }
  }

  /** Builds the families of these models anew, and returns all models that were built. */
  public Set<String> refresh(Set<String> models, Recovery recovery) {
    return rebuild(rollout.attachSources(recovery), models, recovery.acceptLostEvents());
  }

  /** Builds the families whose source's events have changed. */
  public void rebuildOutdated() {
    rebuild(instance.control().read(), Set.of(), false);
  }

  private Set<String> rebuild(LedgerState ledger, Set<String> models, boolean acceptLostEvents) {
    Request request = rollout.rebuild(ledger, models, acceptLostEvents);
    List<PlannedFamily> wanted = request.demand().wanted();
    List<String> sources = wanted.stream().map(PlannedFamily::source).distinct().toList();
    // The warehouse is quicker than the stream; but a stream elsewhere lands at its own pace.
    if (!ownsInstance || !instance.hasOthers()) {
      sources.forEach(this::landAll);
    }
    rollout.announce(ledger);
    Map<String, Offsets> ends = Maps.toMap(sources, instance::aimAtEnd);
    instance.requests().add(request);
    try {
      instance.await(
          look ->
              hasAll(request, look.ledger(), ends, family -> family.phase() != Phase.BACKFILLING));
      awaitServing(request, ends);
    } finally {
      request.giveUp();
      try {
        cleanUp();
      } finally {
        instance.requests().remove(request);
      }
    }
    return wanted.stream()
        .flatMap(family -> family.family().models().stream())
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  private void awaitServing(Request request, Map<String, Offsets> ends) {
    ToLongFunction<LedgerState> left =
        ledger ->
            request.demand().wanted().stream()
                .flatMap(family -> request.demand().metBy(ledger, family).stream())
                .mapToLong(
                    found ->
                        found
                            .state()
                            .published()
                            .lowest()
                            .distanceTo(
                                ends.getOrDefault(found.generation().source(), Offsets.NONE)))
                .max()
                .orElse(0);
    AtomicLong shown = new AtomicLong(left.applyAsLong(instance.control().read()));
    try (Reporter.Progress progress = workspace.reporter().progress("Catching up", shown.get())) {
      instance.await(
          look -> {
            long now = Math.min(shown.get(), left.applyAsLong(look.ledger()));
            progress.advance(shown.getAndSet(now) - now);
            return hasAll(request, look.ledger(), ends, family -> family.phase() == Phase.SERVING);
          });
    }
  }

  /** Whether every wanted family has come so far; throws if one isn't going to. */
  private static boolean hasAll(
      Request request,
      LedgerState ledger,
      Map<String, Offsets> ends,
      Predicate<FamilyState> farEnough) {
    boolean hasAll = true;
    for (PlannedFamily family : request.demand().wanted()) {
      Optional<RuntimeException> failure = request.failureOf(ledger, family);
      if (failure.isPresent()) {
        throw failure.get();
      }
      Optional<FamilyState> found = request.demand().metBy(ledger, family);
      if (found.filter(farEnough).isEmpty()) {
        hasAll = false;
        found
            .filter(
                building -> !building.state().published().lowest().reached(building.state().goal()))
            .ifPresent(
                waiting ->
                    requireNotHeld(
                        ledger, family.source(), ends.getOrDefault(family.source(), Offsets.NONE)));
      }
    }
    return hasAll;
  }

  private static Landed requireNotHeld(LedgerState ledger, String sourceKey, Offsets goal) {
    Landed landed = ledger.source(sourceKey).landed();
    Optional<AccrueException> held = CatchUp.whyHeld(landed, goal);
    if (held.isPresent()) {
      throw held.get();
    }
    return landed;
  }

  /** A stream does that by itself, but an instance of the session's own is about to end. */
  private void cleanUp() {
    if (ownsInstance && !Thread.currentThread().isInterrupted() && !instance.hasEnded()) {
      instance.await(Supervisor.Look::isSettled);
    }
  }

  @Override
  public void close() {
    try {
      if (ownsInstance) {
        instance.close();
      }
    } finally {
      local.endTurn();
    }
  }
}
