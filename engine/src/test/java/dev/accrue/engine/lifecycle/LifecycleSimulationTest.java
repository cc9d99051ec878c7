package dev.accrue.engine.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.engine.workspace.Workspace;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs the lifecycle on up to three instances, with deploys, refreshes, imports and lost state, and
 * with a chance of a crash, a pause or a lost reply at every step.
 */
class LifecycleSimulationTest {
  private static final int SCHEDULES = Integer.getInteger("schedules", 10_000);
  private static final int STEPS = 300;
  private static final int MOST_ROUNDS_TO_SETTLE = 60;

  private static final List<ProjectVersion> VERSIONS = new ArrayList<>();
  private static StreamedSource source;

  /** One family changes; one model leaves the stream for a job; one joins another family. */
  @BeforeAll
  static void compileTheVersions(@TempDir Path directory) {
    String sources =
        """
        sources:
          - name: s
            tables:
              - name: e
                meta: {accrue: {topic: e, format: json}}
                columns: [{name: x, data_type: bigint}, {name: y, data_type: bigint}, {name: z, data_type: bigint}]
        """;
    String count =
        "{{ config(materialized='table') }} select %1$s, count(*) as n from {{ source('s', 'e') }} where %2$s group by %1$s";
    String job = "{{ config(materialized='table') }} select * from {{ source('s', 'e') }}";
    String a = count.formatted("x", "true");
    String b = count.formatted("x, z", "true");
    String c = count.formatted("y", "true");
    try (TestWorkspace project = TestWorkspace.in(directory).write("models/sources.yml", sources)) {
      for (List<String> models :
          List.of(
              List.of(a, b, c),
              List.of(count.formatted("x", "z > 0"), b, c),
              List.of(a, b, job),
              List.of(a, count.formatted("y, z", "true"), c))) {
        Workspace workspace =
            project
                .write("models/a.sql", models.get(0))
                .write("models/b.sql", models.get(1))
                .write("models/c.sql", models.get(2))
                .workspace();
        VERSIONS.add(ProjectVersion.of(workspace.project(), workspace.compiled()));
        source = workspace.compiled().source("s.e");
      }
    }
    assertThat(VERSIONS)
        .extracting(version -> version.families().size())
        .containsExactly(2, 2, 1, 2);
  }

  @Test
  void thePromiseHoldsAfterEveryStepAndTheDeploymentSettles() {
    long first = Long.getLong("seed", 0);
    Set<Phase> seen = EnumSet.noneOf(Phase.class);
    int helped = 0;
    for (long seed = first; seed < first + SCHEDULES; seed++) {
      Schedule schedule = new Schedule(seed, seen);
      try {
        schedule.run();
        helped += schedule.world.hasHelped ? 1 : 0;
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("-Dseed=" + seed + " -Dschedules=1\n" + schedule.world, e);
      }
    }
    assertThat(helped)
        .as("schedules in which a helper wrote")
        .isGreaterThanOrEqualTo(SCHEDULES / 20);
    assertThat(seen)
        .as("the phases that faults met")
        .hasSize(SCHEDULES < 100 ? seen.size() : Phase.values().length);
  }

  @ParameterizedTest
  @EnumSource(Phase.class)
  void aGenerationOnlyMovesOnToItsNextPhase(Phase phase) {
    List<UnaryOperator<Published>> inOrder =
        List.of(
            now -> now.backfilled(Map.of(), 0),
            Published::swapping,
            Published::swapped,
            now -> now.serving(Map.of()),
            now -> now.afterLosing("a gap", 1),
            now -> now.releasing(0, 1));
    Published entry = Published.backfilling(1, Offsets.NONE, Instant.EPOCH);
    int taken = 0;
    while (entry.phase() != phase) {
      entry = inOrder.get(taken++).apply(entry);
    }
    Published reached = entry;
    for (int other = 0; other < 4; other++) {
      if (other != taken) {
        UnaryOperator<Published> illegal = inOrder.get(other);
        assertThatThrownBy(() -> illegal.apply(reached)).isInstanceOf(OvertakenException.class);
      }
    }
  }

  private static final class Schedule {
    private final World world;
    private final Set<Phase> seen;
    private final List<SimulatedInstance> instances = new ArrayList<>();
    private final String key = VERSIONS.get(0).families().get(0).source();

    Schedule(long seed, Set<Phase> seen) {
      world = new World(seed * 0x9E3779B97F4A7C15L, source);
      this.seen = seen;
    }

    void run() {
      startStream(anyVersion());
      if (world.chance(0.7)) {
        settle();
      }
      startStream(anyVersion());
      for (int step = 0; step < STEPS; step++) {
        world.tick();
        operate();
        SimulatedInstance instance = instances.get(world.random.nextInt(instances.size()));
        instances.stream()
            .filter(each -> each.pausedUntil <= world.now && world.chance(0.15))
            .forEach(SimulatedInstance::heartbeat);
        if (instance.pausedUntil <= world.now && instance.step(world.chance(0.02))) {
          world.checkThePromise();
          injectFault(instance);
        }
      }
      finish();
    }

    private void injectFault(SimulatedInstance instance) {
      if (world.chance(0.02)) {
        world.published.values().forEach(entry -> seen.add(entry.phase()));
        if (world.chance(0.6)) {
          instance.pausedUntil = world.now + world.random.nextInt(3 * World.SESSION_TIMEOUT);
        } else {
          // A restart takes its place in the group at once; another machine has to wait.
          instances.remove(instance);
          if (world.chance(0.6)) {
            world.members.remove(instance.process);
          }
          startStream(instance.demand.project());
        }
      }
    }

    private void operate() {
      world.topicEnd += world.chance(0.2) ? 1 + world.random.nextInt(200_000) : 0;
      if (!world.chance(0.015)) {
        return;
      }
      int kind = world.random.nextInt(4);
      if (kind < 2 && instances.size() == 3) {
        world.members.remove(instances.remove(world.random.nextInt(3)).process);
      }
      switch (kind) {
        case 0 -> startStream(anyVersion());
        case 1 -> startRefresh(anyVersion());
        case 2 -> world.source = world.source.withImport(0);
        default -> world.damaged.addAll(world.roster.generations());
      }
    }

    private void startStream(ProjectVersion version) {
      boolean follows = world.roster.hasReplaced(version.fingerprint()) && !world.members.isEmpty();
      start(Demand.ofStream(1, follows ? Demand.Kind.FOLLOW : Demand.Kind.DEPLOY, version));
    }

    private void startRefresh(ProjectVersion version) {
      Set<String> all =
          version.families().stream().map(PlannedFamily::fingerprint).collect(Collectors.toSet());
      start(
          new Demand(
              1,
              Demand.Kind.COMMAND,
              version,
              version.families(),
              all,
              Set.copyOf(world.roster.generations()),
              Set.of()));
    }

    private void start(Demand demand) {
      if (demand.kind() != Demand.Kind.FOLLOW) {
        world.roster = world.roster.withVersion(demand.project().fingerprint(), List.of(key));
      }
      instances.add(new SimulatedInstance(world, demand));
    }

    private ProjectVersion anyVersion() {
      return VERSIONS.get(world.random.nextInt(VERSIONS.size()));
    }

    /**
     * The faults end and the deploy is completed: only streams of the deployed version are left.
     */
    private void finish() {
      ProjectVersion deployed =
          VERSIONS.stream()
              .filter(version -> version.isDeployed(world.ledger()))
              .findFirst()
              .orElseThrow();
      instances.removeIf(
          each ->
              each.demand.kind() != Demand.Kind.DEPLOY || !each.demand.project().equals(deployed));
      if (instances.isEmpty()) {
        startStream(deployed);
      }
      settle();
    }

    private void settle() {
      for (int round = 0; !isSettled(); round++) {
        World.check(round < MOST_ROUNDS_TO_SETTLE, "the deployment doesn't settle");
        world.now += World.SESSION_TIMEOUT / 3;
        world.tick();
        instances.replaceAll(
            each -> each.hasGivenUp() ? new SimulatedInstance(world, each.demand) : each);
        instances.forEach(each -> each.meetsFaults = false);
        instances.forEach(SimulatedInstance::runFairly);
        world.checkThePromise();
      }
      instances.forEach(each -> each.meetsFaults = true);
    }

    /** Every table is current in the deployed meaning, and no other generation is left. */
    private boolean isSettled() {
      for (String id : world.roster.generations()) {
        if (world.published.get(id).phase() != Phase.SERVING
            || world.damaged.contains(id)
            || world.plans.get(id).history() != world.source.history()) {
          return false;
        }
      }
      for (PlannedFamily family : instances.get(0).demand.wanted()) {
        for (TableName table : family.tables()) {
          World.Rows rows = world.tables.get(table);
          if (rows == null
              || !rows.fingerprint.equals(family.fingerprint())
              || rows.events != world.topicEnd) {
            return false;
          }
        }
      }
      return world.rawRows == world.topicEnd;
    }
  }
}
