package dev.accrue.engine.topic;

import com.google.common.collect.Sets;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.schemas.TopicList;
import dev.accrue.topology.stream.GenerationTopics;
import dev.accrue.topology.stream.KafkaFailures;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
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
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Asks Kafka about topics. A broker that doesn't answer is an outage; a refusal is an error. */
public final class Topics implements AutoCloseable {
  static final String KAFKA = "Kafka";

  private static final Duration PATIENCE = Duration.ofSeconds(20);

  /**
   * A topic, or several as {@link TopicList} joins them. One that is deleted and created again has
   * another id; that of several is theirs with commas between.
   */
  public record Topic(String name, String id, List<TopicPartition> all) {
    public int partitions() {
      return all.size();
    }

    public TopicList list() {
      return TopicList.of(name);
    }
  }

  private final Map<String, Object> properties;
  private final Admin admin;
  private final AtomicInteger openReaders = new AtomicInteger();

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

  AtomicInteger openReaders() {
    return openReaders;
  }

  public Groups groups() {
    return new Groups(admin);
  }

  /** Of several topics, nothing unless all exist. */
  public Optional<Topic> describe(String name) {
    List<String> names = TopicList.of(name).names();
    var answer = admin.describeTopics(names).allTopicNames();
    if (!KafkaFailures.succeeds(KAFKA, answer, UnknownTopicOrPartitionException.class)) {
      return Optional.empty();
    }
    List<TopicDescription> found = names.stream().map(await(answer)::get).toList();
    return Optional.of(
        new Topic(
            name,
            found.stream()
                .map(topic -> topic.topicId().toString())
                .collect(Collectors.joining(",")),
            found.stream()
                .flatMap(
                    topic ->
                        IntStream.range(0, topic.partitions().size())
                            .mapToObj(p -> new TopicPartition(topic.name(), p)))
                .toList()));
  }

  /** The names of all topics but Kafka's own. */
  public Set<String> names() {
    return await(admin.listTopics().names());
  }

  public Set<String> namesStartingWith(String prefix) {
    return Set.copyOf(
        Sets.filter(await(admin.listTopics().names()), name -> name.startsWith(prefix)));
  }

  /** Creates a topic unless it exists; with the broker's number of partitions if none is given. */
  public Topic create(String name, Optional<Integer> partitions) {
    return describe(name).orElseGet(() -> create(new NewTopic(name, partitions, Optional.empty())));
  }

  /** Creates a topic of one partition unless it exists, replicated as the source topic is. */
  public Topic createBeside(String sourceTopic, String name) {
    return describe(name)
        .orElseGet(
            () ->
                create(
                    new NewTopic(
                        name, 1, GenerationTopics.replication(admin, properties, sourceTopic))));
  }

  private Topic create(NewTopic topic) {
    KafkaFailures.succeeds(
        KAFKA, admin.createTopics(List.of(topic)).all(), TopicExistsException.class);
    return awaitCreated(topic.name());
  }

  /** Whether the broker may remove a record because a later one has the same key. */
  public boolean isCompacted(String topic) {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    Config config =
        Objects.requireNonNull(await(admin.describeConfigs(List.of(resource)).all()).get(resource));
    BiFunction<String, String, String> setting =
        (name, absent) ->
            Optional.ofNullable(config.get(name)).map(ConfigEntry::value).orElse(absent);
    String policy = setting.apply("cleanup.policy", "delete");
    long retention =
        policy.contains("delete") ? Long.parseLong(setting.apply("retention.ms", "-1")) : -1;
    // A record that retention takes before it is old enough to be compacted is never compacted.
    return policy.contains("compact")
        && Long.parseLong(setting.apply("min.compaction.lag.ms", "0"))
            < (retention < 0 ? Long.MAX_VALUE : retention);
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

  /** In each partition, the first record with this timestamp or a later one, or else the end. */
  public Offsets at(Topic topic, Instant time) {
    Offsets end = end(topic);
    Map<Integer, Long> found =
        new HashMap<>(
            offsets(
                    topic,
                    OffsetSpec.forTimestamp(time.toEpochMilli()),
                    IsolationLevel.READ_UNCOMMITTED)
                .byPartition());
    found.replaceAll((partition, offset) -> offset < 0 ? end.get(partition) : offset);
    return new Offsets(found);
  }

  /** Lets the broker delete the records before these offsets, without waiting for it. */
  public KafkaFuture<Void> purge(String topic, Offsets before) {
    Map<TopicPartition, RecordsToDelete> records = new HashMap<>();
    before
        .byPartition()
        .forEach(
            (p, offset) ->
                records.put(new TopicPartition(topic, p), RecordsToDelete.beforeOffset(offset)));
    return admin.deleteRecords(records).all();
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

  /** Of offsets by topic, those in a source's topic or topics. */
  public static Offsets offsetsIn(String name, Map<String, Offsets> byTopic) {
    TopicList list = TopicList.of(name);
    Map<Integer, Long> offsets = new HashMap<>();
    for (String topic : list.names()) {
      byTopic
          .getOrDefault(topic, Offsets.NONE)
          .byPartition()
          .forEach(
              (partition, offset) ->
                  offsets.put(list.number(new TopicPartition(topic, partition)), offset));
    }
    return new Offsets(offsets);
  }

  /** What a failure of a Kafka client means to the user. */
  public static AccrueException explain(Throwable failure) {
    return KafkaFailures.explain(KAFKA, failure);
  }

  private Offsets offsets(Topic topic, OffsetSpec which, IsolationLevel isolation) {
    Map<Integer, Long> offsets = new HashMap<>();
    TopicList list = topic.list();
    await(
            admin
                .listOffsets(
                    topic.all().stream().collect(Collectors.toMap(p -> p, p -> which)),
                    new ListOffsetsOptions(isolation))
                .all())
        .forEach((partition, found) -> offsets.put(list.number(partition), found.offset()));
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

  static <T> T await(KafkaFuture<T> answer) {
    return KafkaFailures.await(KAFKA, answer);
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }
}
