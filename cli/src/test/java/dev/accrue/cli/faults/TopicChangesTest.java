package dev.accrue.cli.faults;

import static dev.accrue.schemas.TestSource.event;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.cli.Cli;
import dev.accrue.schemas.TestKafka;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

@Slow
class TopicChangesTest extends Scenario {
  @Test
  void addedPartitionsAreReadFromTheirStart() throws Exception {
    Machine machine = machine().start();
    traffic.flow(200);
    traffic.send(1000);
    awaitProgress();
    growTo(6);
    awaitProgress();
    machine.kill();
    growTo(7);
    machine.start();
    assertExact();
  }

  @Test
  void openTransactionCountsOnlyOnceItCommits() throws Exception {
    machine().start();
    traffic.send(1000);
    awaitProgress();
    try (Producer<byte[], byte[]> producer = traffic.producer(Map.of("transactional.id", "till"))) {
      producer.initTransactions();
      producer.beginTransaction();
      List<Payment> pending = traffic.sendUncounted(producer, 500);
      last(Duration.ofSeconds(4));
      tables.assertEqualTo(traffic.tally);
      producer.commitTransaction();
      pending.forEach(traffic.tally::add);
    }
    assertExact();
  }

  @Test
  void retentionThatOvertakesAStoppedStreamStopsItUntilTheLossIsAccepted() throws Exception {
    Cli cli = machine().cli;
    traffic.send(1000);
    cli.ok("stream", "--until-idle");
    traffic.sendUncounted(400);
    for (int partition = 0; partition < 4; partition++) {
      TopicPartition lost = new TopicPartition(Traffic.TOPIC, partition);
      TestKafka.await(
          cluster.admin.deleteRecords(Map.of(lost, RecordsToDelete.beforeOffset(-1))).all());
    }
    List<Payment> kept = traffic.sendUncounted(1000);

    Cli.Result refused = cli.run("stream", "--until-idle");
    assertThat(refused.code()).isNotZero();
    assertThat(refused.err()).contains("has lost events", "--accept-lost-events");
    tables.assertEqualTo(traffic.tally);

    cli.ok("run", "--full-refresh", "--accept-lost-events");
    cli.ok("stream", "--until-idle");
    kept.forEach(traffic.tally::add);
    tables.assertEqualTo(traffic.tally);
  }

  /**
   * The new topic soon has records at the old offsets, and skipping its first ones would be silent.
   */
  @Test
  void topicThatIsCreatedAgainStopsTheStreamBeforeAnyOfItCounts() throws Exception {
    Machine machine = machine().start();
    traffic.send(1000);
    awaitProgress();
    TestKafka.await(cluster.admin.deleteTopics(List.of(Traffic.TOPIC)).all());
    cluster.createTopic(Traffic.TOPIC, 4);
    List<Payment> later;
    try (Producer<byte[], byte[]> producer = traffic.producer(Map.of())) {
      later = traffic.sendUncounted(producer, 5000);
    }

    assertThat(machine.awaitEnd()).isNotZero();
    assertThat(machine.output()).contains("created again");
    tables.assertEqualTo(traffic.tally);

    Cli.Result undecided = machine.cli.run("run", "--full-refresh");
    assertThat(undecided.code()).isNotZero();
    assertThat(undecided.out() + undecided.err()).contains("--start-at");
    machine.cli.ok("run", "--full-refresh", "--start-at", "earliest");
    machine.cli.ok("stream", "--until-idle");
    later.forEach(traffic.tally::add);
    tables.assertEqualTo(traffic.tally);
  }

  @Test
  void fieldAddedToTheSourceInMidTopicLandsFromThenOn() throws Exception {
    Cli cli = machine().cli;
    traffic.send(1000);
    cli.ok("stream", "--until-idle");
    traffic.send(300);
    String wider = Payment.FIELDS + ",{'name':'till','type':['null','string'],'default':null}";
    traffic.switchTo(
        Traffic.format(
            event(wider),
            p ->
                new Object[] {
                  (long) p.customer(), (long) p.cents(), p.paidAtMillis() * 1000, "north"
                }));
    traffic.send(500);

    cli.write("payment.avsc", event(wider).toString()).ok("stream", "--until-idle");
    tables.assertEqualTo(traffic.tally);
    assertThat(tables.number("select count(till) from raw_prod.payments")).isEqualTo(500);
  }

  private void growTo(int partitions) {
    TestKafka.await(
        cluster
            .admin
            .createPartitions(Map.of(Traffic.TOPIC, NewPartitions.increaseTo(partitions)))
            .all());
    traffic.spreadOver(partitions);
    traffic.send(1000);
  }
}
