package dev.accrue.schemas;

import java.io.IOException;
import java.util.List;
import org.apache.avro.Schema;
import org.testcontainers.containers.Container.ExecResult;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.kafka.ConfluentKafkaContainer;

/** Confluent's broker and registry, which take the embedded ones' place under -Pcontainers. */
public final class ConfluentContainers {
  private static final String VERSION = "8.0.0";
  private static final String INNER_LISTENER = "kafka:19092";
  private static final int REGISTRY_PORT = 8081;

  private static ConfluentContainers shared;

  private final Network network = Network.newNetwork();
  private final ConfluentKafkaContainer kafka =
      new ConfluentKafkaContainer("confluentinc/cp-kafka:" + VERSION)
          .withNetwork(network)
          .withListener(INNER_LISTENER)
          // What the tests count on in the embedded broker.
          .withEnv("KAFKA_AUTO_CREATE_TOPICS_ENABLE", "false")
          .withEnv("KAFKA_NUM_PARTITIONS", "4")
          .withEnv("KAFKA_MESSAGE_MAX_BYTES", Integer.toString(16 << 20))
          .withEnv("KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS", "1000");
  private final GenericContainer<?> registry =
      new GenericContainer<>("confluentinc/cp-schema-registry:" + VERSION)
          .withNetwork(network)
          .withExposedPorts(REGISTRY_PORT)
          .withEnv("SCHEMA_REGISTRY_HOST_NAME", "registry")
          .withEnv("SCHEMA_REGISTRY_LISTENERS", "http://0.0.0.0:" + REGISTRY_PORT)
          .withEnv("SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS", "PLAINTEXT://" + INNER_LISTENER)
          .waitingFor(Wait.forHttp("/subjects"));

  private ConfluentContainers() {
    kafka.start();
    registry.start();
  }

  public static synchronized ConfluentContainers shared() {
    if (shared == null) {
      shared = new ConfluentContainers();
    }
    return shared;
  }

  String bootstrapServers() {
    return kafka.getBootstrapServers();
  }

  String registryUrl() {
    return "http://" + registry.getHost() + ":" + registry.getMappedPort(REGISTRY_PORT);
  }

  /** Has Confluent's own serializer register the schema and send events, given in Avro's JSON. */
  public void produceWithConsole(String topic, Schema schema, List<String> events)
      throws IOException, InterruptedException {
    String file = "/tmp/" + topic + ".jsonl";
    registry.copyFileToContainer(Transferable.of(String.join("\n", events) + "\n"), file);
    ExecResult result =
        registry.execInContainer(
            "sh",
            "-c",
            "kafka-avro-console-producer \"$@\" < \"$0\"",
            file,
            "--bootstrap-server=" + INNER_LISTENER,
            "--topic=" + topic,
            "--property=schema.registry.url=http://localhost:" + REGISTRY_PORT,
            "--property=value.schema=" + schema);
    if (result.getExitCode() != 0) {
      throw new IllegalStateException(result.getStderr());
    }
  }
}
