package dev.accrue.engine.lifecycle;

import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.GenerationState;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.generation.Published;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * An action as the calls to the warehouse and Kafka that it takes, in their order. Anything may
 * happen between two of them. The changes of the ledger's entries are the product's own.
 */
final class Steps {
  private final World world;
  private final SimulatedInstance instance;
  private final List<Runnable> steps = new ArrayList<>();

  private long epoch;
  private Published held;
  private Landed landed;

  private Steps(World world, SimulatedInstance instance) {
    this.world = world;
    this.instance = instance;
  }

  static List<Runnable> of(Action action, World world, SimulatedInstance instance) {
    Steps plan = new Steps(world, instance);
    if (action instanceof Action.Transition transition) {
      plan.add(() -> world.update(transition.generation(), transition::apply));
    } else if (action instanceof Action.OnGeneration on) {
      plan.onGeneration(on, on.generation());
    } else if (action instanceof Action.TakeLead take) {
      plan.takeLead(take);
    } else if (action instanceof Action.Offer offer) {
      plan.add(
          () ->
              world.roster =
                  world.roster.withWriters(
                      world.roster.writers().withOffer(instance.process, offer.jobs())));
    } else if (action instanceof Action.Register register) {
      plan.register(register);
    } else if (action instanceof Action.Land land) {
      plan.land(land);
    } else {
      plan.runJobs((Action.RunJobs) action);
    }
    return plan.steps;
  }

  /** Whether the action's last step is repeated for as long as it is wanted. */
  static boolean isEndless(Action action) {
    return action instanceof Action.InEpoch || action instanceof Action.Reduce;
  }

  private void onGeneration(Action action, Generation generation) {
    if (action instanceof Action.Backfill) {
      backfill(generation);
    } else if (action instanceof Action.Reduce) {
      add(() -> reduce(generation));
    } else if (action instanceof Action.Publish publish) {
      add(
          () ->
              held =
                  world.update(
                      generation, entry -> entry.require(publish.phase()).fenced(publish.epoch())));
      add(() -> publish(generation, publish.epoch()));
    } else if (action instanceof Action.CheckHistory) {
      add(() -> world.update(generation, Published::withHistoryChecked));
    } else if (action instanceof Action.Swap) {
      add(() -> held = world.entry(generation).require(Phase.SWAPPING));
      add(() -> swap(generation));
    } else if (action instanceof Action.Finish) {
      add(() -> world.update(generation, entry -> entry.serving(Map.of())));
    } else if (action instanceof Action.CleanUp cleanUp) {
      add(() -> dropShadows(generation, generation.plans().get(cleanUp.family()).rollups()));
      add(() -> world.update(generation, entry -> entry.cleanedUp(cleanUp.family())));
    } else {
      add(() -> world.folded.remove(generation.id()));
      add(() -> dropShadows(generation, generation.rollups()));
      add(() -> world.roster = world.roster.withoutGeneration(generation.id()));
      add(() -> world.published.remove(generation.id()));
    }
  }

  private void takeLead(Action.TakeLead action) {
    List<String> generations = new ArrayList<>();
    add(() -> require(world.isElected(instance.process)));
    add(
        () -> {
          world.roster = world.roster.withNextEpoch();
          epoch = world.roster.epoch();
        });
    add(() -> generations.addAll(world.roster.generations()));
    add(() -> world.landed = world.landed.fenced(epoch));
    add(
        () ->
            generations.forEach(
                id ->
                    world.published.computeIfPresent(id, (unused, entry) -> entry.fenced(epoch))));
    add(
        () -> {
          require(epoch >= world.jobsEpoch);
          world.jobsEpoch = epoch;
          world.jobs = instance.jobs();
        });
    add(
        () ->
            world.roster =
                world.roster.handedOut(epoch, instance.jobs(), action.helpers(), instance.peers));
    add(() -> instance.lead = new InstanceState.Lead(epoch, action.version(), action.helpers()));
  }

  private void register(Action.Register action) {
    String id = "g" + ++world.ids;
    add(
        () -> {
          boolean isRefresh = action.families().stream().anyMatch(instance.demand::isRefreshOf);
          List<String> guarded = world.chance(0.2) ? List.of("a") : List.of();
          Offsets mustReach = guarded.isEmpty() ? Offsets.NONE : World.at(world.topicEnd);
          world.plans.put(
              id,
              new Generation(
                  id,
                  world.roster.applicationId(id),
                  action.families(),
                  "topic",
                  "topic",
                  world.source.history(),
                  1,
                  guarded,
                  instance.process,
                  isRefresh,
                  mustReach));
          world.published.put(id, Published.backfilling(1, world.landed.kept(), Instant.EPOCH));
        });
    add(() -> world.roster = world.roster.withGeneration(id, action.seen()));
  }

  private void backfill(Generation generation) {
    if (!instance.attempted.add(generation.id())) {
      add(
          () ->
              world.update(
                  generation, new Action.Abandon(generation, Phase.BACKFILLING, null)::apply));
      return;
    }
    generation.families().forEach(instance.attempts::started);
    add(
        () -> {
          held = world.entry(generation);
          world.folded.put(generation.id(), held.lowest().get(0));
        });
    for (PlannedFamily family : generation.families()) {
      add(
          () ->
              family
                  .family()
                  .rollups()
                  .forEach(
                      rollup ->
                          world.shadows.put(
                              generation.shadow(rollup).name(),
                              new World.Rows(family.fingerprint(), held.lowest().get(0)))));
    }
    add(() -> world.update(generation, entry -> entry.backfilled(Map.of(), 0)));
  }

  private void reduce(Generation generation) {
    if (world.damaged.contains(generation.id())) {
      world.update(generation, entry -> entry.afterLosing("a gap", generation.families().size()));
    } else {
      world.folded.computeIfPresent(generation.id(), (id, before) -> world.topicEnd);
      instance.restored.add(generation.id());
    }
  }

  /** One transaction, which may also hold a rollup or let a held one go on. */
  private void publish(Generation generation, long leader) {
    long from = held.lowest().get(0);
    long to = world.folded.getOrDefault(generation.id(), from);
    if (to == from && held.held().isEmpty()) {
      return;
    }
    require(isUnchanged(generation));
    boolean serves = held.phase() == Phase.SERVING;
    if (serves) {
      checkWriter("publish " + generation.id(), leader);
    }
    Published next = held;
    for (Rollup rollup : new GenerationState(generation, held).activeRollups()) {
      World.Rows rows =
          serves
              ? world.tables.get(rollup.table().name())
              : world.shadows.get(generation.shadow(rollup).name());
      int position = generation.positionOf(rollup);
      rows.waiting += to - from;
      if (instance.meetsFaults && world.chance(held.held().containsKey(position) ? 0.7 : 0.03)) {
        next = next.holding(position, "division by zero");
      } else {
        next = next.held().containsKey(position) ? next.withoutHold(position) : next;
        rows.events += rows.waiting;
        rows.waiting = 0;
      }
    }
    held = next.movedTo(Offsets.NONE, List.of(World.at(to)), Offsets.NONE, Instant.EPOCH);
    world.published.put(generation.id(), held);
  }

  private void swap(Generation generation) {
    require(isUnchanged(generation));
    for (Rollup rollup : new GenerationState(generation, held).activeRollups()) {
      World.Rows shadow = world.shadows.remove(generation.shadow(rollup).name());
      World.check(shadow != null, "a shadow was dropped before its swap");
      world.tables.put(rollup.table().name(), shadow);
    }
    world.published.put(generation.id(), held.swapped());
  }

  private void land(Action.Land action) {
    add(() -> landed = world.landed = world.landed.fenced(action.epoch()));
    add(
        () -> {
          long more = world.topicEnd - landed.position().get(0);
          if (more > 0) {
            require(landed.equals(world.landed));
            checkWriter("land", action.epoch());
            world.rawRows += more;
            landed =
                world.landed =
                    landed.movedTo(World.at(world.topicEnd), true, more, 0, Instant.EPOCH);
          }
        });
  }

  private void checkWriter(String task, long itsEpoch) {
    World.check(
        itsEpoch == world.jobsEpoch && instance.jobs().equals(world.jobs),
        "a writer hasn't told the jobs that run of its changes");
    String first = world.writers.computeIfAbsent(task + " " + itsEpoch, unused -> instance.process);
    World.check(first.equals(instance.process), "a task has had two writers in one epoch");
    world.hasHelped |= instance.lead.epoch() != itsEpoch;
  }

  /** The jobs are those of the leader's own files, and their ledger refuses a lower epoch. */
  private void runJobs(Action.RunJobs action) {
    add(
        () -> {
          require(action.epoch() >= world.jobsEpoch);
          instance.demand.project().otherTables().forEach(world::overwrite);
        });
  }

  private void dropShadows(Generation generation, List<Rollup> rollups) {
    rollups.forEach(rollup -> world.shadows.remove(generation.shadow(rollup).name()));
  }

  /** Every change makes another object, as it makes another revision. */
  @SuppressWarnings("ReferenceEquality")
  private boolean isUnchanged(Generation generation) {
    return world.published.get(generation.id()) == held;
  }

  private static void require(boolean notOvertaken) {
    if (!notOvertaken) {
      throw OvertakenException.byNewerLeader();
    }
  }

  private void add(Runnable step) {
    steps.add(step);
  }
}
