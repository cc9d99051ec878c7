package dev.accrue.cli.faults;

import static dev.accrue.schemas.TestSource.event;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** What can't go on is held, alone and with its reason, and the process keeps running. */
@Slow
class HoldAndResumeTest extends Scenario {
  private static final String STATES =
      "select state from prod_accrue_shop.freshness where model = ";

  /** The traffic's own payments are of 1 to 9,999 cents, so only this test's reach the model. */
  @Test
  void aModelThatDividesByZeroIsHeldAloneThroughACrashUntilAnEventMendsIt() throws Exception {
    Machine machine = machine();
    Machine elsewhere = machine();
    for (Machine each : machines) {
      each.cli.write(
          "models/ratio.sql",
          """
          {{ config(materialized='table') }}
          select customer, 50000 * count(*) / sum(cents) as ratio
          from {{ source('shop', 'payments') }} where cents in (0, 10000) group by 1""");
    }
    machine.start();
    traffic.flow(200);
    traffic.send(new Payment(1, 0, 10_000));
    awaitProgress();

    traffic.send(new Payment(2, 0, 0));
    await("a held model", () -> tables.rows(STATES + "'ratio'").equals(List.of(List.of("held"))));
    await("a word about it", () -> machine.output().contains("by zero"));
    machine.kill();
    traffic.send(new Payment(3, 0, 10_000));
    machine.start();
    assertExact();
    assertThat(tables.rows(STATES + "'total'")).containsExactly(List.of("serving"));
    assertThat(elsewhere.cli.run("status").out()).contains("ratio", "by zero");

    traffic.send(new Payment(2, 0, 10_000));
    String ratios = "select customer, ratio::int from ratio order by 1";
    await("the mended model", () -> tables.rows(ratios).size() == 3);
    assertThat(tables.rows(ratios))
        .containsExactly(List.of("1", "5"), List.of("2", "10"), List.of("3", "5"));
    assertExact();
  }

  @Test
  void aWrongSchemaHoldsItsSourceAndItsEventsCountOnceItIsCorrected() throws Exception {
    Machine machine = machine().start();
    traffic.send(1000);
    awaitProgress();
    traffic.switchTo(
        Traffic.format(event(Payment.FIELDS.replace("customer", "buyer")), Payment::values));
    traffic.send(2000);
    await("a held source", () -> machine.output().contains("schema is probably wrong"));
    assertThat(machine().cli.run("status").out()).contains("is held", "field 'customer'");

    machine.stop();
    String aliased = Payment.FIELDS.replace("'customer'", "'customer','aliases':['buyer']");
    machine.cli.write("payment.avsc", event(aliased).toString()).ok("stream", "--until-idle");
    tables.assertEqualTo(traffic.tally);
  }

  @Test
  void aBurstOfInvalidEventsIsAcceptedWithoutARestartOrARebuild() throws Exception {
    Machine machine = machine().start();
    traffic.send(1000);
    awaitProgress();
    List<String> before = topics();
    machine.pause();
    for (int event = 0; event < 300; event++) {
      traffic.sendRaw(new ProducerRecord<>(Traffic.TOPIC, 0, null, new byte[] {9, 9}));
    }
    machine.wake();
    await("a held source", () -> machine.output().contains("is held"));
    traffic.send(1000);

    machine().cli.ok("stream", "--until-idle", "--allow-invalid");
    assertExact();
    assertThat(tables.number("select count(*) from prod_accrue_shop.dead_letters")).isEqualTo(300);
    assertThat(topics()).isEqualTo(before);
  }
}
