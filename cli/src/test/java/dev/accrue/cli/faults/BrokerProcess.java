package dev.accrue.cli.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;

import dev.accrue.schemas.TestDirectories;
import dev.accrue.schemas.TestKafka;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.Writer;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;

/** Kafka's own server as a process, set up as one of three usually is. */
final class BrokerProcess implements Broker {
  private static final Map<String, String> SETTINGS =
      Map.ofEntries(
          entry("process.roles", "broker,controller"),
          entry("controller.listener.names", "CONTROLLER"),
          entry("auto.create.topics.enable", "false"),
          entry("offsets.topic.num.partitions", "3"),
          entry("transaction.state.log.num.partitions", "3"),
          entry("group.initial.rebalance.delay.ms", "0"),
          // A killed broker is missed sooner than usual, so that a run has more faults a minute.
          entry("broker.session.timeout.ms", "4000"),
          entry("broker.heartbeat.interval.ms", "500"),
          entry("replica.lag.time.max.ms", "10000"),
          entry("num.network.threads", "1"),
          entry("num.io.threads", "2"),
          entry("background.threads", "2"),
          entry("group.coordinator.threads", "1"),
          entry("log.cleaner.dedupe.buffer.size", Integer.toString(8 << 20)));

  private final Path directory;
  private volatile Process process;

  BrokerProcess(Path directory, String clusterId, int id, Map<String, String> overrides)
      throws IOException {
    this.directory = Files.createDirectories(directory);
    String data = directory.resolve("data").toString();
    Properties properties = new Properties();
    properties.putAll(SETTINGS);
    properties.putAll(overrides);
    properties.putAll(Map.of("node.id", Integer.toString(id), "log.dirs", data));
    try (Writer out = Files.newBufferedWriter(directory.resolve("server.properties"))) {
      properties.store(out, null);
    }
    try {
      new Formatter()
          .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
          .setNodeId(id)
          .setClusterId(clusterId)
          .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
          .setControllerListenerName("CONTROLLER")
          .addDirectory(data)
          .setMetadataLogDirectory(data)
          .run();
    } catch (Exception e) {
      throw new IOException(e);
    }
    TestDirectories.closeAtExit(this::kill);
  }

  /** Returns at once. */
  @Override
  public void start() throws IOException {
    process =
        Jvm.running(directory, "kafka.Kafka", "server.properties")
            .redirectOutput(Redirect.appendTo(directory.resolve("output").toFile()))
            .start();
  }

  @Override
  public void stop() {
    process.destroy();
    TestKafka.await(process.onExit());
  }

  @Override
  public void kill() {
    if (process != null) {
      TestKafka.await(process.destroyForcibly().onExit());
    }
  }
}
