package dev.accrue.topology.stream;

import static org.awaitility.Awaitility.await;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.schemas.TestKafka;
import dev.accrue.topology.Sale;
import dev.accrue.topology.StreamPlan;
import dev.accrue.topology.Tables;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A generation on the real broker, with a source topic of its own and its tables in memory. */
public final class Generation implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofMinutes(3);

  private static final int REDUCERS = 2;

  final TestKafka kafka = TestKafka.shared();
  final String topic = kafka.createTopic("sales", 2);
  private final Family family;
  private final Path directory;
  private final Tables tables;
  private final KafkaConsumer<byte[], byte[]> changes;
  private final List<FamilyStream> started = new ArrayList<>();

  public Generation(Family family, Path directory) {
    this.family = family;
    this.directory = directory;
    tables = new Tables(family);
    Map<String, Object> properties = new HashMap<>(kafka.settings());
    properties.put("isolation.level", "read_committed");
    properties.put("auto.offset.reset", "earliest");
    changes =
        new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  public void create(Map<Integer, Long> startOffsets) {
    GenerationTopics.create(kafka.admin(), settings(), startOffsets);
    changes.assign(
        IntStream.range(0, REDUCERS)
            .mapToObj(reducer -> new TopicPartition(settings().changesTopic(), reducer))
            .toList());
  }

  public StreamSettings settings() {
    return settings("a", Map.of());
  }

  StreamSettings settings(String instance, Map<String, Object> more) {
    Map<String, Object> properties = new HashMap<>(kafka.settings());
    properties.put("num.stream.threads", 1);
    properties.put("commit.interval.ms", 50);
    properties.put("metadata.max.age.ms", 500);
    properties.put("heartbeat.interval.ms", 200);
    properties.put("fetch.max.wait.ms", 100);
    properties.putAll(more);
    return new StreamSettings(
        "app-" + topic, topic, REDUCERS, properties, directory.resolve(instance), instance);
  }

  public FamilyStream start() {
    return start(settings(), Sale::decoder);
  }

  FamilyStream start(StreamSettings settings, Supplier<EventDecoder> decoders) {
    started.add(FamilyStream.start(StreamPlan.of(family), settings, decoders));
    return started.get(started.size() - 1);
  }

  public void send(int partition, List<Sale> events) {
    kafka.send(topic, partition, events.stream().map(Sale::bytes).toList());
  }

  /** Sends events in one transaction, whose marker takes an offset too. */
  void sendAtOnce(int partition, List<Sale> events, boolean commit) {
    Map<String, Object> properties = new HashMap<>(kafka.settings());
    properties.put("transactional.id", topic);
    try (var producer =
        new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer())) {
      producer.initTransactions();
      producer.beginTransaction();
      events.stream()
          .map(event -> producer.send(new ProducerRecord<>(topic, partition, null, event.bytes())))
          .toList()
          .forEach(TestKafka::await);
      if (commit) {
        producer.commitTransaction();
      } else {
        producer.abortTransaction();
      }
    }
  }

  /** The tables, once every reducer has passed this offset. */
  public Tables awaitOffset(int partition, long offset) {
    await()
        .atMost(PATIENCE)
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(1))
        .until(
            () -> {
              for (FamilyStream stream : started) {
                if (stream.failure().isPresent()) {
                  throw stream.failure().get();
                }
              }
              changes
                  .poll(Duration.ofMillis(100))
                  .forEach(record -> tables.apply(record.partition(), record.value()));
              return IntStream.range(0, REDUCERS)
                  .allMatch(r -> tables.offset(r, partition) >= offset);
            });
    return tables;
  }

  static AccrueException awaitFailure(FamilyStream stream) {
    await().atMost(PATIENCE).until(() -> stream.failure().isPresent());
    return stream.failure().orElseThrow();
  }

  @Override
  public void close() {
    started.forEach(FamilyStream::close);
    changes.close();
  }
}
