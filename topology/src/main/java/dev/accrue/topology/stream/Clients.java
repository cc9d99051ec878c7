package dev.accrue.topology.stream;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.ForwardingAdmin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.KafkaClientSupplier;

/** The Kafka clients that Streams works with. */
record Clients(StreamSettings settings, boolean hasNewPartitions) implements KafkaClientSupplier {
  @Override
  public Admin getAdmin(Map<String, Object> properties) {
    return new ForwardingAdmin(properties) {
      // The inherited two throw. They are for pushing metrics to the broker, which is off.
      @Override
      public void registerMetricForSubscription(KafkaMetric metric) {}

      @Override
      public void unregisterMetricFromSubscription(KafkaMetric metric) {}

      /** Streams would put empty topics in the place of lost ones, and go on. */
      @Override
      public CreateTopicsResult createTopics(
          Collection<NewTopic> topics, CreateTopicsOptions options) {
        throw new UnknownTopicOrPartitionException(
            "missing topics " + topics.stream().map(NewTopic::name).toList());
      }
    };
  }

  /**
   * Names the producer by the instance, where Streams takes an id from the state directory. So even
   * with that directory gone, a restart ends the transaction that a crash left open at once.
   */
  @Override
  public Producer<byte[], byte[]> getProducer(Map<String, Object> properties) {
    Map<String, Object> named = new HashMap<>(properties);
    String given = String.valueOf(named.get("transactional.id"));
    String thread = given.substring(given.lastIndexOf('-'));
    named.put("transactional.id", settings.applicationId() + "-" + settings.instanceId() + thread);
    return new KafkaProducer<>(named, new ByteArraySerializer(), new ByteArraySerializer());
  }

  @Override
  public Consumer<byte[], byte[]> getConsumer(Map<String, Object> properties) {
    return BatchingConsumer.create(
        properties, settings.sourceTopic(), StreamsProperties.POLL_BYTES, hasNewPartitions);
  }

  @Override
  public Consumer<byte[], byte[]> getRestoreConsumer(Map<String, Object> properties) {
    return new KafkaConsumer<>(
        properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  @Override
  public Consumer<byte[], byte[]> getGlobalConsumer(Map<String, Object> properties) {
    return getRestoreConsumer(properties);
  }
}
