package dev.accrue.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.StartsServers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@StartsServers
class EmbeddedBrokerTest {
  @Test
  void topicsOutliveTheBrokerAndNeverExpire(@TempDir Path parent) throws Exception {
    Path directory = parent.resolve("Smith, Jones");
    try (EmbeddedBroker broker = EmbeddedBroker.start(directory);
        Admin admin = Admin.create(settings(broker))) {
      admin.createTopics(List.of(new NewTopic("kept", 1, (short) 1))).all().get();
      assertThat(send(broker)).isZero();
    }
    try (EmbeddedBroker broker = EmbeddedBroker.start(directory);
        Admin admin = Admin.create(settings(broker))) {
      assertThat(broker.bootstrapServers()).startsWith("127.0.0.1:");
      assertThat(send(broker)).isEqualTo(1);
      ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, "kept");
      assertThat(
              admin
                  .describeConfigs(List.of(topic))
                  .all()
                  .get()
                  .get(topic)
                  .get("retention.ms")
                  .value())
          .isEqualTo("-1");
    }
    // Split at its comma, the name would be a directory here and one where the process runs.
    assertThat(directory.resolve("kept-0")).isDirectory();
    assertThat(parent.resolve("Smith")).doesNotExist();
    assertThat(Path.of("Jones")).doesNotExist();
  }

  /**
   * The copy is what a kill leaves: a broker that is still registered, and leads its partitions.
   */
  @Test
  @Timeout(120)
  void afterAKillTheFormerRegistrationEndsBeforeTheBrokerStarts(@TempDir Path parent)
      throws Exception {
    Path running = parent.resolve("running");
    Path killed = parent.resolve("killed");
    try (EmbeddedBroker broker = EmbeddedBroker.start(running);
        Admin admin = Admin.create(settings(broker))) {
      admin.createTopics(List.of(new NewTopic("kept", 1, (short) 1))).all().get();
      send(broker);
      try (Stream<Path> files = Files.walk(running)) {
        for (Path file : files.filter(path -> !path.toString().endsWith(".tmp")).toList()) {
          Files.copy(file, killed.resolve(running.relativize(file).toString()));
        }
      }
    }

    try (EmbeddedBroker broker = EmbeddedBroker.start(killed)) {
      assertThat(send(broker)).isEqualTo(1);
    }
  }

  /** The message depends on Kafka's halting through its internal class {@code Exit}. */
  @Test
  @Timeout(120)
  void aFailingDiskEndsTheProcessWithAMessage(@TempDir Path parent) throws Exception {
    Path errors = parent.resolve("errors");
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                FailingDisk.class.getName(),
                parent.resolve("broker").toString())
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(errors.toFile())
            .start();
    try {
      assertThat(process.waitFor()).isEqualTo(1);
    } finally {
      process.destroyForcibly();
    }
    assertThat(errors).content().contains("error: the embedded broker can't go on with its files");
  }

  /** Has a file where a new topic's directory must go. */
  static final class FailingDisk {
    private FailingDisk() {}

    public static void main(String[] arguments) throws Exception {
      Path directory = Path.of(arguments[0]);
      EmbeddedBroker broker = EmbeddedBroker.start(directory);
      Files.createFile(directory.resolve("kept-0"));
      Admin.create(settings(broker)).createTopics(List.of(new NewTopic("kept", 1, (short) 1)));
      Thread.currentThread().join();
    }
  }

  private static long send(EmbeddedBroker broker) throws Exception {
    try (Producer<String, String> producer =
        new KafkaProducer<>(settings(broker), new StringSerializer(), new StringSerializer())) {
      return producer.send(new ProducerRecord<>("kept", "event")).get().offset();
    }
  }

  private static Map<String, Object> settings(EmbeddedBroker broker) {
    return Map.of("bootstrap.servers", broker.bootstrapServers());
  }
}
