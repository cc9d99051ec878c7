package dev.accrue.engine.topic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.accrue.schemas.TestKafka;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

class GroupsTest {
  @Test
  void anOffsetThatATransactionIsMovingIsWaitedForAndNotTakenForZero() {
    TestKafka kafka = TestKafka.shared();
    String name = kafka.createTopic("moving", 2);
    TopicPartition moving = new TopicPartition(name, 0);
    TopicPartition resting = new TopicPartition(name, 1);
    Map<String, Object> settings = new HashMap<>(kafka.settings());
    settings.putAll(Map.of("group.id", name, "transactional.id", name));
    try (var consumer =
            new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        var producer =
            new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        Topics topics = new Topics(kafka.settings())) {
      consumer.commitSync(
          Map.of(moving, new OffsetAndMetadata(5), resting, new OffsetAndMetadata(6)));
      producer.initTransactions();
      producer.beginTransaction();
      producer.sendOffsetsToTransaction(
          Map.of(moving, new OffsetAndMetadata(9)), consumer.groupMetadata());

      var answer = CompletableFuture.supplyAsync(() -> topics.groups().committed(name));
      await().during(Duration.ofMillis(500)).until(() -> !answer.isDone());
      producer.commitTransaction();
      assertThat(answer.join().get(name).byPartition()).isEqualTo(Map.of(0, 9L, 1, 6L));
    }
  }
}
