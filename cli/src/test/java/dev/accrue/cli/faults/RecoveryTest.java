package dev.accrue.cli.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.engine.generation.Phase;
import dev.accrue.schemas.TestKafka;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@Slow
class RecoveryTest extends Scenario {
  private static final String ENTRIES =
      "select count(*) from prod_accrue_shop._accrue_ledger_v1 where ";

  @Override
  Map<String, String> brokerProperties() {
    return Map.of(
        "log.retention.check.interval.ms",
        "1000",
        "log.cleaner.backoff.ms",
        "1000",
        "log.initial.task.delay.ms",
        "0");
  }

  @Test
  void killAtEachStageOfTheFirstStartLosesNothing() throws Exception {
    traffic.send(100_000);
    Machine machine = machine();
    List<Callable<Boolean>> stages =
        List.of(
            () -> tables.number("select count(to_regclass('raw_prod.payments'))") == 1,
            () ->
                TestKafka.await(cluster.admin.listTopics().names()).stream()
                    .anyMatch(topic -> topic.endsWith("-changes")),
            tables::exist);
    for (Callable<Boolean> stage : stages) {
      machine.start();
      await("the next stage of the start", stage);
      machine.kill();
    }
    machine.start();
    assertExact();
  }

  /** A phase can pass between two looks, and the kill then meets the one after it. */
  @Test
  void killInEachPhaseOfARebuildLosesNothing() throws Exception {
    traffic.send(200_000);
    traffic.flow(1000);
    Machine deployed = machine().start();
    machine().start();
    awaitProgress();
    for (Phase phase :
        List.of(
            Phase.BACKFILLING, Phase.CATCHING_UP, Phase.SWAPPING, Phase.FINISHING, Phase.RETIRED)) {
      String column = "until_" + phase.name().toLowerCase(Locale.ROOT);
      String model =
          ROLLUP.formatted("", "1").replace("as cents", "as cents, max(cents) as " + column);
      String isSwapped =
          "select count(*) from pg_attribute where attrelid = 'total'::regclass and attname = '"
              + column
              + "'";
      String isInPhase =
          ENTRIES + "name like 'published%' and state::json ->> 'phase' = '" + phase + "'";
      awaitOneGeneration();
      deployed.stop();
      deployed.cli.write("models/total.sql", model);

      deployed.start();
      await(phase.toString(), () -> tables.number(isInPhase) + tables.number(isSwapped) > 0);
      for (Machine machine : machines) {
        machine.kill();
      }
      machines.get(1).cli.write("models/total.sql", model);
      for (Machine machine : machines) {
        machine.start();
      }

      await("the new table", () -> tables.number(isSwapped) == 1);
      awaitProgress();
    }

    assertExact();
  }

  @Test
  void restartRestoresLittleUnlessTheStateIsWiped() throws Exception {
    traffic.send(400_000);
    Machine machine = machine().start();
    awaitProgress();
    machine.stop();
    bytesReadToCatchUp(machine);

    machine.kill();
    long afterKill = bytesReadToCatchUp(machine);
    machine.kill();
    machine.wipeState();
    long afterWipe = bytesReadToCatchUp(machine);

    assertThat(afterKill).isLessThan(afterWipe / 2);
    assertExact();
  }

  @Test
  void corruptStateIsRebuiltFromKafka() throws Exception {
    Machine machine = machine();
    Random random = new Random(seed());
    for (int round = 0; round < 4; round++) {
      traffic.send(50_000);
      machine.start();
      awaitProgress();
      if (round % 2 == 0) {
        machine.stop();
      } else {
        machine.kill();
      }
      assertThat(machine.corruptState(random)).isPositive();
    }
    traffic.send(50_000);
    machine.start();
    assertExact();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void fullDiskIsWaitedOut() throws Exception {
    traffic.send(1000);
    Machine machine = machine().start();
    awaitProgress();
    machine.fillDisk();
    // A store writes to disk only once it has gathered some megabytes.
    await(
        "a word about the disk",
        () -> {
          traffic.send(10_000);
          return machine.output().contains("File too large");
        });
    assertThat(machine.output()).doesNotContain("\tat ");
    machine.makeRoom();
    assertExact();
  }

  @Test
  void internalTopicsStayBounded() throws Exception {
    Machine machine = machine();
    machine.cli.write("accrue.yml", settings("topic.segment.bytes: 1048576"));
    machine.start();
    while (cluster.toBroker.sent() < 200_000_000) {
      traffic.send(100_000);
      awaitProgress();
    }
    // With this heap each of the four changelogs may grow by some 8 MB between two sweeps, and
    // holds up to two such stretches.
    await("at most 70 MB still held", () -> internalBytes() < 70_000_000);
    assertExact();
  }

  private long bytesReadToCatchUp(Machine machine) throws Exception {
    long before = cluster.toBroker.received();
    traffic.send(10);
    machine.start();
    awaitProgress();
    return cluster.toBroker.received() - before;
  }

  private long internalBytes() {
    return TestKafka.await(cluster.admin.describeLogDirs(List.of(1)).allDescriptions())
        .get(1)
        .values()
        .stream()
        .flatMap(logs -> logs.replicaInfos().entrySet().stream())
        .filter(log -> log.getKey().topic().contains("shop"))
        .mapToLong(log -> log.getValue().size())
        .sum();
  }

  /** By the roster, since a kill can leave the entries of a generation that never got into it. */
  private void awaitOneGeneration() {
    String isAlone = "name = 'roster' and json_array_length(state::json -> 'generations') = 1";
    await("one generation", () -> tables.number(ENTRIES + isAlone) == 1);
  }
}
