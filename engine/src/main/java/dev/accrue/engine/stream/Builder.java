package dev.accrue.engine.stream;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.engine.backfill.Backfill;
import dev.accrue.engine.backfill.HistoryGuard;
import dev.accrue.engine.backfill.Order;
import dev.accrue.engine.generation.BuildLog;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.GenerationState;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.generation.Trouble;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.land.SourceTopic;
import dev.accrue.engine.lifecycle.Action;
import dev.accrue.engine.lifecycle.Lifecycle;
import dev.accrue.engine.publish.GenerationTables;
import dev.accrue.engine.topic.TopicReader;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.topology.stream.GenerationTopics;
import dev.accrue.topology.stream.StreamSettings;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Carries out the actions that make a generation, for the requests of this process. */
final class Builder {
  private static final Trouble INTERRUPTED = new Trouble("the build was interrupted", null);

  private final Control control;
  private final Topics topics;
  private final String process;
  private final Set<String> attempted = ConcurrentHashMap.newKeySet();

  Builder(Control control, Topics topics, String process) {
    this.control = control;
    this.topics = topics;
    this.process = process;
  }

  void register(Action.Register action, Request request) {
    LedgerState ledger = control.read();
    if (!action.families().stream().allMatch(family -> request.demand().mayBuild(ledger, family))) {
      return;
    }
    request
        .admission()
        .admit(
            ledger,
            action.families(),
            request.demand()::isRefreshOf,
            (family, why) -> refuse(request, family, why))
        .ifPresent(
            order -> {
              Generation generation = order.newGeneration(action.seen(), process);
              request.registering(generation, order);
              control.register(
                  generation,
                  Published.backfilling(generation.reducers(), order.cut(), Instant.now()),
                  action.seen());
            });
  }

  /** A changelog that was filled in part is of no use, so a second attempt abandons the first. */
  void backfill(
      Generation generation,
      Optional<Request> request,
      StreamSettings settings,
      BooleanSupplier goesOn) {
    if (request.isEmpty() || !attempted.add(generation.id())) {
      apply(new Action.Abandon(generation, Phase.BACKFILLING, null));
      return;
    }
    Workspace workspace = request.get().files().workspace();
    Order order = request.get().orderOf(generation).orElseThrow();
    order.families().forEach(request.get().attempts()::started);
    Backfill backfill =
        new Backfill(
            control,
            topics,
            workspace.project(),
            workspace.compiled(),
            workspace.reporter(),
            order,
            generation);
    try {
      backfill.run(settings, goesOn);
    } catch (OutageException e) {
      throw e;
    } catch (RuntimeException e) {
      Optional<GenerationState> now = control.state(generation);
      if (now.isEmpty()) {
        // This process was taken for dead, and has made topics and shadows since they were removed.
        deleteRemains(generation, settings, true);
      } else if (now.get().phase() == Phase.BACKFILLING) {
        for (PlannedFamily family :
            e instanceof OvertakenException ? List.<PlannedFamily>of() : backfill.failed()) {
          refuse(request.get(), family, e);
          BuildLog.add(control, family.family().rollups(), troubleOf(e));
        }
        control
            .published(generation)
            .update(new Action.Abandon(generation, Phase.BACKFILLING, null)::apply);
      }
    }
  }

  void checkHistory(Generation generation) {
    TypedEntry<Published> entry = control.published(generation);
    GenerationState state =
        new GenerationState(generation, entry.require().value().require(Phase.CATCHING_UP));
    try {
      state
          .activeFamilies()
          .forEach(
              family ->
                  new HistoryGuard(control.warehouse())
                      .requireNothingLost(generation, family.planned().family()));
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      // Whoever built the old tables may have gone on filling them.
      Offsets end =
          topics.end(
              TopicReader.requireSame(
                  topics, generation.topic(), generation.topicId(), SourceTopic::lost));
      boolean mayCatchUp =
          !state.published().lowest().reached(end)
              && state.published().catchUp().rounds() < Lifecycle.MOST_ROUNDS;
      Action.Transition next =
          mayCatchUp
              ? new Action.Aim(generation, end)
              : new Action.Abandon(generation, Phase.CATCHING_UP, Trouble.of(e));
      apply(next);
      return;
    }
    entry.update(Published::withHistoryChecked);
  }

  /** One that gives a build up is also logged. */
  void apply(Action.Transition transition) {
    control.published(transition.generation()).update(transition::apply);
    if (transition instanceof Action.Abandon abandon) {
      BuildLog.add(
          control,
          abandon.generation().rollups(),
          Objects.requireNonNullElse(abandon.why(), INTERRUPTED));
    }
  }

  /** Deletes all of a generation but its ledger entries. */
  void deleteRemains(Generation generation, StreamSettings settings, boolean ownsTopics) {
    if (ownsTopics) {
      GenerationTopics.delete(topics.admin(), settings);
    }
    IntStream.range(0, generation.families().size())
        .forEach(new GenerationTables(control, generation)::cleanUp);
  }

  /** Where the family was to be repaired, the ledger gets the reason too, for other machines. */
  private void refuse(Request request, PlannedFamily family, RuntimeException why) {
    request.attempts().failed(family, why);
    LedgerState ledger = control.read();
    Trouble trouble = troubleOf(why);
    for (FamilyState old : ledger.overlapping(family)) {
      if (old.phase() == Phase.BROKEN
          || (old.phase() == Phase.SERVING && ledger.isOutdated(old.generation()))) {
        control
            .published(old.generation())
            .update(published -> published.withRefusal(old.position(), trouble));
      }
    }
  }

  private static Trouble troubleOf(RuntimeException why) {
    return why instanceof AccrueException known
        ? Trouble.of(known)
        : new Trouble(why.toString(), null);
  }
}
