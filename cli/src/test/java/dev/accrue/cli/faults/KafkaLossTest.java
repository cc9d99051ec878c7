package dev.accrue.cli.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.schemas.TestKafka;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Kafka loses what a generation needs, and the stream makes another from the raw table, unasked.
 */
@Slow
class KafkaLossTest extends Scenario {
  private Machine machine;
  private String application;

  @BeforeEach
  void startStreaming() throws Exception {
    machine = machine().start();
    awaitStreaming();
    traffic.send(1000);
    awaitProgress();
    application = topicEndingIn("-changes").replaceFirst("-changes$", "");
  }

  /** With no later event, no gap shows, and only a stream that stands still can tell. */
  @ParameterizedTest
  @ValueSource(ints = {500, 0})
  void offsetsAreMovedForward(int laterEvents) throws Exception {
    machine.stop();
    traffic.send(500);
    Map<TopicPartition, OffsetAndMetadata> ends =
        TestKafka.await(cluster.admin.listOffsets(each(Traffic.TOPIC, OffsetSpec.latest())).all())
            .entrySet()
            .stream()
            .collect(
                Collectors.toMap(
                    Map.Entry::getKey, end -> new OffsetAndMetadata(end.getValue().offset())));
    await(
        "an empty group",
        () ->
            TestKafka.await(cluster.admin.describeConsumerGroups(List.of(application)).all())
                .get(application)
                .members()
                .isEmpty());
    TestKafka.await(cluster.admin.alterConsumerGroupOffsets(application, ends).all());
    traffic.send(laterEvents);
    machine.start();
    assertRebuilt();
  }

  @ParameterizedTest
  @ValueSource(strings = {"-repartition", "-changelog", "-changes"})
  void oneOfItsTopicsIsDeleted(String suffix) throws Exception {
    traffic.flow(200);
    TestKafka.await(cluster.admin.deleteTopics(List.of(topicEndingIn(suffix))).all());
    assertRebuilt();
  }

  @Test
  void changesAreDeletedBeforeTheyArePublished() throws Exception {
    TopicPartition changes = new TopicPartition(topicEndingIn("-changes"), 0);
    long before = end(changes);
    cluster.toWarehouse.cut();
    await("a publisher that has failed", () -> machine.output().contains("waits"));
    traffic.send(500);
    await("unpublished changes", () -> end(changes) > before);
    TestKafka.await(
        cluster.admin.deleteRecords(each(changes.topic(), RecordsToDelete.beforeOffset(-1))).all());
    cluster.toWarehouse.mend();
    assertRebuilt();
  }

  private void assertRebuilt() {
    await(
        "the end of the old generation",
        () -> topics().stream().noneMatch(topic -> topic.startsWith(application)));
    assertExact();
    traffic.send(100);
    assertExact();
    assertThat(machine.cli.ok("status", "--format", "json").json().get("troubles")).isEmpty();
  }

  private long end(TopicPartition partition) {
    var ends = cluster.admin.listOffsets(Map.of(partition, OffsetSpec.latest()));
    return TestKafka.await(ends.partitionResult(partition)).offset();
  }

  private static <T> Map<TopicPartition, T> each(String topic, T value) {
    return IntStream.range(0, 4)
        .boxed()
        .collect(Collectors.toMap(number -> new TopicPartition(topic, number), number -> value));
  }

  private String topicEndingIn(String suffix) {
    return topics().stream().filter(topic -> topic.endsWith(suffix)).findFirst().orElseThrow();
  }
}
