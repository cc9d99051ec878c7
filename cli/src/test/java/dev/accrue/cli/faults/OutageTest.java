package dev.accrue.cli.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.cli.Cli;
import dev.accrue.schemas.TestSource;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each outage lasts a minute, or {@code -Dfaults.outageSeconds}, while events keep coming. */
@Slow
class OutageTest extends Scenario {
  private static final Duration OUTAGE =
      Duration.ofSeconds(Long.getLong("faults.outageSeconds", 60));

  private Machine machine;

  @BeforeEach
  void startStreaming() throws Exception {
    traffic.send(1000);
    machine = machine().start();
    awaitProgress();
    awaitStreaming();
    traffic.flow(Integer.getInteger("faults.outageRate", 10_000));
  }

  @Test
  void brokerIsDown() throws Exception {
    cluster.toBroker.cut();
    assertRiddenOut(cluster.toBroker, "Kafka");
  }

  @Test
  void brokerHangs() throws Exception {
    cluster.toBroker.freeze();
    assertRiddenOut(cluster.toBroker, "Kafka");
  }

  @Test
  void registryIsDownWhenANewSchemaComes() throws Exception {
    cluster.toRegistry.cut();
    traffic.switchTo(
        Traffic.format(
            TestSource.event(Payment.FIELDS + ",{'name':'more','type':'null'}"), Payment::values));
    assertRiddenOut(cluster.toRegistry, "schema registry");
  }

  @Test
  void warehouseIsDown() throws Exception {
    cluster.toWarehouse.cut();
    assertRiddenOut(cluster.toWarehouse, "PostgreSQL");
  }

  @Test
  void streamThatStartsDuringAnOutageSaysSoAndEnds() throws Exception {
    machine.kill();
    for (Relay relay : List.of(cluster.toWarehouse, cluster.toBroker)) {
      relay.cut();
      assertThat(machine.start().awaitEnd()).isEqualTo(2);
      assertThat(machine.output())
          .containsPattern("error: .*(PostgreSQL|Kafka)")
          .doesNotContain("unexpected");
      relay.mend();
    }
    machine.start();
    assertExact();
  }

  private void assertRiddenOut(Relay relay, String culprit) throws Exception {
    last(OUTAGE);
    Cli.Result status = machine.cli.run("status");
    assertThat(status.out() + status.err()).contains(culprit);
    assertThat(status.out()).doesNotContain("is stopped");
    assertThat(machine.output()).contains("waits", culprit);
    relay.mend();
    assertExact();
    assertThat(machine.cli.ok("dead-letters", "--format", "json").json()).isEmpty();
    assertThat(machine.cli.ok("status", "--format", "json").json().get("troubles")).isEmpty();
  }
}
