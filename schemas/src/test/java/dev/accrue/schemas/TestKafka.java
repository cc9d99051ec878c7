package dev.accrue.schemas;

import dev.accrue.broker.EmbeddedBroker;
import dev.accrue.compiler.Containers;
import dev.accrue.compiler.UnitTier;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.awaitility.Awaitility;

/** One real broker for all the tests in a JVM. Tests keep apart by their topics' names. */
public final class TestKafka {
  private static TestKafka shared;

  private final AtomicInteger topics = new AtomicInteger();
  private final String bootstrapServers =
      Boolean.getBoolean(Containers.PROPERTY)
          ? ConfluentContainers.shared().bootstrapServers()
          : startEmbedded();
  private final Admin admin = Admin.create(settings());
  private final Producer<byte[], byte[]> producer =
      new KafkaProducer<>(settings(), new ByteArraySerializer(), new ByteArraySerializer());

  private TestKafka() {}

  private static String startEmbedded() {
    EmbeddedBroker broker =
        EmbeddedBroker.start(
            TestDirectories.create("accrue-kafka"),
            Map.of("log.flush.interval.messages", Long.toString(Long.MAX_VALUE)));
    TestDirectories.closeAtExit(broker);
    return broker.bootstrapServers();
  }

  public static synchronized TestKafka shared() {
    UnitTier.skipFor("a broker");
    if (shared == null) {
      shared = new TestKafka();
    }
    return shared;
  }

  public String bootstrapServers() {
    return bootstrapServers;
  }

  /** The properties that a client needs. */
  public Map<String, Object> settings() {
    return Map.of("bootstrap.servers", bootstrapServers());
  }

  /** Shared: don't close it. */
  public Admin admin() {
    return admin;
  }

  /** Creates a topic whose name starts with {@code prefix}, and returns the name. */
  public String createTopic(String prefix, int partitions) {
    String name = prefix + "-" + topics.incrementAndGet();
    await(admin.createTopics(List.of(new NewTopic(name, partitions, (short) 1))).all());
    // Waits for the leaders: an idempotent producer never recovers from a refused first batch.
    Map<TopicPartition, OffsetSpec> ends =
        IntStream.range(0, partitions)
            .boxed()
            .collect(Collectors.toMap(p -> new TopicPartition(name, p), p -> OffsetSpec.latest()));
    Awaitility.await()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptions()
        .until(() -> await(admin.listOffsets(ends).all()).size() == partitions);
    return name;
  }

  /** Sends values without keys to one partition, and waits until the broker has them. */
  public void send(String topic, int partition, List<byte[]> values) {
    send(
        values.stream()
            .map(value -> new ProducerRecord<byte[], byte[]>(topic, partition, null, value))
            .toList());
  }

  public void send(List<ProducerRecord<byte[], byte[]>> records) {
    records.stream().map(producer::send).toList().forEach(TestKafka::await);
  }

  public static <T> T await(Future<T> future) {
    try {
      return future.get();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }
}
