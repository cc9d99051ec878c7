package dev.accrue.engine.topic;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.engine.generation.Offsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Asks Kafka about topics. A broker that doesn't answer is an outage; a refusal is an error. */
public final class Topics implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  /** A topic that is deleted and created again has another id. */
  public record Topic(String name, String id, int partitions) {
    public List<TopicPartition> all() {
      return IntStream.range(0, partitions).mapToObj(p -> new TopicPartition(name, p)).toList();
    }
  }

  private final Map<String, Object> properties;
  private final Admin admin;

  public Topics(Map<String, Object> properties) {
    this(properties, PATIENCE);
  }

  /** {@code patience} is how long a silent broker is waited for. */
  public Topics(Map<String, Object> properties, Duration patience) {
    this.properties = properties;
    Map<String, Object> settings =
        new HashMap<>(
            Map.of(
                "default.api.timeout.ms",
                (int) patience.toMillis(),
                "request.timeout.ms",
                (int) patience.toMillis()));
    settings.putAll(propertiesFor("admin."));
    try {
      admin = Admin.create(settings);
    } catch (KafkaException e) {
      throw explain(e);
    }
  }

  public Admin admin() {
    return admin;
  }

  public Map<String, Object> properties() {
    return properties;
  }

  public Optional<Topic> describe(String name) {
    try {
      TopicDescription topic = await(admin.describeTopics(List.of(name)).allTopicNames()).get(name);
      return Optional.ofNullable(topic)
          .map(found -> new Topic(name, found.topicId().toString(), found.partitions().size()));
    } catch (AccrueException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** Creates a topic unless it exists; with the broker's number of partitions if none is given. */
  public Topic create(String name, Optional<Integer> partitions) {
    Optional<Topic> existing = describe(name);
    if (existing.isPresent()) {
      return existing.get();
    }
    try {
      await(admin.createTopics(List.of(new NewTopic(name, partitions, Optional.empty()))).all());
    } catch (AccrueException e) {
      if (!(e.getCause() instanceof TopicExistsException)) {
        throw e;
      }
    }
    return awaitCreated(name);
  }

  /** A broker hears of a new topic a moment after the controller has made it. */
  public Topic awaitCreated(String name) {
    Topic topic =
        Pause.until(() -> describe(name), Duration.ofMillis(20), PATIENCE)
            .orElseThrow(
                () ->
                    new OutageException("Kafka doesn't show the new topic " + name + " yet", null));
    // This waits for each partition's leader. A first batch that one refused would be overtaken by
    // the second, and an idempotent producer never recovers from that.
    end(topic);
    return topic;
  }

  public Offsets beginning(Topic topic) {
    return offsets(topic, OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
  }

  /** The high watermarks, which lie beyond any open transaction. */
  public Offsets end(Topic topic) {
    return offsets(topic, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
  }

  /** Where the oldest open transaction starts, and so how far a consumer can read now. */
  Offsets committedEnd(Topic topic) {
    return offsets(topic, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
  }

  /** How far a consumer group has read the topic. */
  public Offsets committed(String group, Topic topic) {
    Map<Integer, Long> offsets = new HashMap<>();
    await(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
        .forEach(
            (partition, committed) -> {
              if (committed != null && partition.topic().equals(topic.name())) {
                offsets.put(partition.partition(), committed.offset());
              }
            });
    return new Offsets(offsets);
  }

  /** Lets the broker delete the records before these offsets, without waiting for it. */
  public void purge(String topic, Offsets before) {
    Map<TopicPartition, RecordsToDelete> records = new HashMap<>();
    before
        .byPartition()
        .forEach(
            (p, offset) ->
                records.put(new TopicPartition(topic, p), RecordsToDelete.beforeOffset(offset)));
    admin.deleteRecords(records);
  }

  /** The instance ids of a consumer group's members. */
  public List<String> members(String group) {
    try {
      return await(admin.describeConsumerGroups(List.of(group)).all()).values().stream()
          .flatMap(description -> description.members().stream())
          .map(member -> member.groupInstanceId().orElse(member.consumerId()))
          .toList();
    } catch (AccrueException e) {
      if (e.getCause() instanceof GroupIdNotFoundException) {
        return List.of();
      }
      throw e;
    }
  }

  /** A consumer of committed records that never moves to another offset by itself. */
  public KafkaConsumer<byte[], byte[]> consumer(Map<String, Object> own) {
    Map<String, Object> settings =
        new HashMap<>(
            Map.of(
                "max.poll.records",
                20_000,
                "receive.buffer.bytes",
                -1,
                "fetch.max.bytes",
                8 << 20,
                // Otherwise every batch of every producer costs a request.
                "fetch.min.bytes",
                512 << 10,
                "fetch.max.wait.ms",
                100));
    settings.putAll(propertiesFor("consumer."));
    settings
        .keySet()
        .removeAll(Set.of("group.id", "group.instance.id", "group.protocol", "client.id"));
    settings.putAll(
        Map.of(
            "isolation.level",
            "read_committed",
            "auto.offset.reset",
            "none",
            "enable.auto.commit",
            false,
            "allow.auto.create.topics",
            false));
    settings.putAll(own);
    return new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  /** A producer with these defaults, whose retries repeat no record. */
  public KafkaProducer<byte[], byte[]> producer(Map<String, Object> defaults) {
    Map<String, Object> settings = new HashMap<>(defaults);
    settings.putAll(propertiesFor("producer."));
    settings.remove("transactional.id");
    settings.putAll(Map.of("enable.idempotence", true, "acks", "all"));
    try {
      return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    } catch (KafkaException e) {
      throw explain(e);
    }
  }

  /** What a failure of a Kafka client means to the user. */
  public static AccrueException explain(Throwable failure) {
    Throwable cause = failure;
    // The client wraps what is wrong with its settings in "Failed to create ...".
    while (cause.getClass() == KafkaException.class && cause.getCause() != null) {
      cause = cause.getCause();
    }
    return cause instanceof RetriableException
        ? new OutageException("Kafka doesn't answer: " + cause.getMessage(), cause)
        : new AccrueException("Kafka: " + cause.getMessage(), cause);
  }

  private Offsets offsets(Topic topic, OffsetSpec which, IsolationLevel isolation) {
    Map<Integer, Long> offsets = new HashMap<>();
    await(
            admin
                .listOffsets(
                    topic.all().stream().collect(Collectors.toMap(p -> p, p -> which)),
                    new ListOffsetsOptions(isolation))
                .all())
        .forEach((partition, found) -> offsets.put(partition.partition(), found.offset()));
    return new Offsets(offsets);
  }

  /** As in Kafka Streams, a property with a client's prefix beats the plain one for that client. */
  private Map<String, Object> propertiesFor(String prefix) {
    Map<String, Object> chosen = new HashMap<>(properties);
    properties.forEach(
        (key, value) -> {
          if (key.startsWith(prefix)) {
            chosen.put(key.substring(prefix.length()), value);
          }
        });
    return chosen;
  }

  private static <T> T await(KafkaFuture<T> future) {
    try {
      return future.get();
    } catch (ExecutionException e) {
      throw explain(Objects.requireNonNullElse(e.getCause(), e));
    } catch (InterruptedException e) {
      throw Pause.interrupted(e);
    }
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }
}
