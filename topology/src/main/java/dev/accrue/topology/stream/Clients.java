package dev.accrue.topology.stream;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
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
final class Clients implements KafkaClientSupplier {
  private final StreamSettings settings;
  private final boolean hasNewPartitions;

  /** Each thread's latest producer. */
  private final Map<String, Producer<?, ?>> producers = new ConcurrentHashMap<>();

  Clients(StreamSettings settings, boolean hasNewPartitions) {
    this.settings = settings;
    this.hasNewPartitions = hasNewPartitions;
  }

  /**
   * Fails what is still being sent, as a crash would. A producer retries a deleted topic for good,
   * and its thread would stay in the group and keep its stores open.
   */
  void abortProducers() {
    producers.values().forEach(producer -> producer.close(Duration.ZERO));
  }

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
    Producer<byte[], byte[]> producer =
        new KafkaProducer<>(named, new ByteArraySerializer(), new ByteArraySerializer());
    producers.put(thread, producer);
    return producer;
  }

  @Override
  public Consumer<byte[], byte[]> getConsumer(Map<String, Object> properties) {
    return BatchingConsumer.create(
        properties,
        settings.sourceTopic(),
        StreamsProperties.POLL_BYTES,
        hasNewPartitions,
        settings.families());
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
