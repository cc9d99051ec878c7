package dev.accrue.cli.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The broker, the registry and DuckDB inside the stream's process, sharing its fate. */
@Slow
class EmbeddedServicesTest {
  private final Random random = new Random(1);
  private final Tally tally = new Tally();
  private Machine machine;

  @BeforeEach
  void createProject(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws IOException {
    machine = new Machine(directory.resolve("laptop"));
    Scenario.writeProject(machine, "shop");
  }

  @AfterEach
  void endProcess() {
    machine.close();
  }

  @Test
  void killLosesNothing() throws Exception {
    for (int round = 0; round < 3; round++) {
      produce();
      startAndWait(Duration.ofMillis(random.nextInt(3000)));
      machine.kill();
    }
    assertExact();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void fullDiskEndsTheStreamWithItsCauseAndLosesNothing() throws Exception {
    produce();
    startAndWait(Duration.ZERO);
    machine.fillDisk();
    assertThat(machine.awaitEnd()).isNotZero();
    assertThat(machine.output())
        .containsPattern("disk is full|File too large")
        .doesNotContain("\tat ");
    assertExact();
  }

  private void startAndWait(Duration more) throws IOException {
    machine.start();
    await()
        .atMost(Scenario.PATIENCE)
        .during(more)
        .until(() -> machine.output().contains("Ctrl-C stops"));
  }

  private void produce() {
    StringBuilder csv = new StringBuilder("customer,cents,paid_at\n");
    for (int row = 0; row < 100_000; row++) {
      Payment payment = Payment.draw(random);
      tally.add(payment);
      csv.append(
          payment.customer() + "," + payment.cents() + "," + payment.paidAtMillis() * 1000 + "\n");
    }
    machine
        .cli
        .write("payments.csv", csv.toString())
        .ok("produce", "shop.payments", "payments.csv");
  }

  private void assertExact() {
    machine.cli.ok("stream", "--until-idle");
    List<String> expected =
        tally.by(Object::toString).entrySet().stream()
            .map(
                row ->
                    row.getKey().replace(' ', ',')
                        + ","
                        + row.getValue().payments()
                        + ","
                        + row.getValue().cents())
            .sorted()
            .toList();
    assertThat(machine.cli.rows("select * from {{ ref('daily') }}").stream().sorted().toList())
        .isEqualTo(expected);
    assertThat(machine.cli.rows("select count(*) from {{ source('shop', 'payments') }}"))
        .containsExactly(Long.toString(tally.events()));
  }
}
