package dev.accrue.benchmarks.driver;

import dev.accrue.benchmarks.job.Run;
import dev.accrue.benchmarks.workload.Workload;
import dev.accrue.schemas.registry.EmbeddedRegistry;
import dev.accrue.schemas.registry.SchemaRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** The broker and the registry that all jobs share, on loopback, and the one input topic. */
final class Cluster implements AutoCloseable {
  static final Path ROOT = Path.of(System.getProperty("accrue.root", "."));
  static final String CLASS_PATH = System.getProperty("java.class.path");

  static final int BULK_LINGER_MILLIS = 100;

  private final Path directory = Files.createTempDirectory("accrue-benchmarks");
  private final String bootstrap = "127.0.0.1:" + freePort();
  private final Child broker;
  private final EmbeddedRegistry registry;
  private final Admin admin;
  private String topic = "input-0";
  private int topics;

  Cluster() throws IOException, InterruptedException {
    String settings = writeSettings().toString();
    List<String> format = List.of("format", "-t", Uuid.randomUuid().toString(), "-c", settings);
    Path log = directory.resolve("broker.log");
    new Child(Child.java(List.of(), CLASS_PATH, "kafka.tools.StorageTool", format), log).await();
    broker =
        new Child(
            Child.java(List.of("-Xms1g", "-Xmx1g"), CLASS_PATH, "kafka.Kafka", List.of(settings)),
            log);
    registry = EmbeddedRegistry.start(directory.resolve("registry"));
    admin = Admin.create(Map.of("bootstrap.servers", bootstrap, "default.api.timeout.ms", 180_000));
  }

  private Path writeSettings() throws IOException {
    return Files.writeString(
        directory.resolve("server.properties"),
        """
        process.roles=broker,controller
        node.id=1
        controller.quorum.voters=1@127.0.0.1:%2$d
        listeners=PLAINTEXT://%1$s,CONTROLLER://127.0.0.1:%2$d
        advertised.listeners=PLAINTEXT://%1$s
        controller.listener.names=CONTROLLER
        log.dirs=%3$s
        auto.create.topics.enable=false
        offsets.topic.num.partitions=2
        offsets.topic.replication.factor=1
        transaction.state.log.num.partitions=2
        transaction.state.log.replication.factor=1
        transaction.state.log.min.isr=1
        share.coordinator.state.topic.replication.factor=1
        share.coordinator.state.topic.min.isr=1
        group.initial.rebalance.delay.ms=500
        log.segment.delete.delay.ms=1000
        socket.send.buffer.bytes=1048576
        socket.receive.buffer.bytes=1048576
        """
            .formatted(bootstrap, freePort(), directory.resolve("broker")));
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  String bootstrap() {
    return bootstrap;
  }

  String topic() {
    return topic;
  }

  /** Replaces the input topic with a full one. */
  void load(Workload workload) throws Exception {
    newTopic();
    produce(workload, BULK_LINGER_MILLIS, event -> true);
  }

  /** Replaces the input topic with an empty one. */
  void newTopic() throws Exception {
    topic = "input-" + ++topics;
    NewTopic input = new NewTopic(topic, Run.PARTITIONS, (short) 1);
    admin.createTopics(List.of(input.configs(Map.of("retention.ms", "-1")))).all().get();
    deleteOutputs();
  }

  /** Sends the events that {@code gate} lets pass. It is given each one's number, and may wait. */
  void produce(Workload workload, int lingerMillis, IntPredicate gate) throws Exception {
    Schema like =
        new Schema.Parser().parse(ROOT.resolve("examples/likes/schemas/like.avsc").toFile());
    int schemaId = SchemaRegistry.at(registry.url()).register(topic + "-value", like);
    // One request in flight: a batch that a new partition refuses must not be overtaken.
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            bootstrap,
            "compression.type",
            "lz4",
            "batch.size",
            262_144,
            "linger.ms",
            lingerMillis,
            "max.in.flight.requests.per.connection",
            1);
    AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
    int[] sent = {0};
    try (var producer =
        new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
      workload.generate(
          schemaId,
          (key, value) -> {
            if (!gate.test(sent[0]++)) {
              return;
            }
            var unused =
                producer.send(
                    new ProducerRecord<>(topic, key, value),
                    (at, e) -> failure.compareAndSet(null, e));
          });
    }
    if (failure.get() != null) {
      throw new IllegalStateException("can't fill the input topic", failure.get());
    }
  }

  /** Clears away the last job, and gives a new copy of the project, set to this cluster. */
  Path prepare(Workload workload, boolean land) throws Exception {
    deleteOutputs();
    Path copy = directory.resolve("job");
    Utils.delete(copy.toFile());
    copyProject(workload.project(), copy);
    workload.adapt(copy);
    Path sources = copy.resolve("models/sources.yml");
    Files.writeString(
        sources,
        Files.readString(sources)
            .replaceFirst(
                "( +)topic: " + workload.source(), "$1topic: " + topic + "\n$1land: " + land));
    Path settings = copy.resolve("accrue.yml");
    Files.writeString(
        settings,
        (Files.exists(settings) ? Files.readString(settings) : "")
            + "\nkafka: {bootstrap.servers: \"%s\"}\nschema_registry: {url: \"%s\"}\n"
                .formatted(bootstrap, registry.url()));
    return copy;
  }

  static void copyProject(String path, Path copy) throws IOException {
    Path project = ROOT.resolve(path);
    try (Stream<Path> files = Files.walk(project)) {
      for (Path file : files.map(project::relativize).toList()) {
        if (Stream.of(".accrue", "target", "logs").noneMatch(file::startsWith)) {
          Files.copy(
              project.resolve(file), copy.resolve(file), StandardCopyOption.REPLACE_EXISTING);
        }
      }
    }
  }

  private void deleteOutputs() throws ExecutionException, InterruptedException {
    List<String> outputs =
        admin.listTopics().names().get().stream().filter(name -> !name.equals(topic)).toList();
    admin.deleteTopics(outputs).all().get();
  }

  @Override
  public void close() throws IOException {
    admin.close();
    registry.close();
    broker.close();
    Utils.delete(directory.toFile());
  }

  static void usePostgres(Path project, String profile, int port) throws IOException {
    Files.writeString(
        project.resolve("profiles.yml"),
        "%s: {target: pg, outputs: {pg: {type: postgres, host: 127.0.0.1, port: %s, user: postgres, password: '', dbname: postgres, schema: public}}}"
            .formatted(profile, port));
  }
}
