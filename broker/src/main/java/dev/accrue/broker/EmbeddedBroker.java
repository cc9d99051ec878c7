package dev.accrue.broker;

import static java.util.Map.entry;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.internals.Exit;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;

/**
 * One KRaft node, broker and controller at once, on loopback. Its topics outlive the process; its
 * ports may differ at each start.
 */
public final class EmbeddedBroker implements AutoCloseable {
  private static final int NODE = 1;

  /** Another process can take a port between our finding it and the broker's binding it. */
  private static final RetryPolicy<EmbeddedBroker> WHILE_A_PORT_IS_TAKEN =
      RetryPolicy.<EmbeddedBroker>builder()
          .handleIf(
              (broker, failure) -> failure != null && rootCause(failure) instanceof BindException)
          .withMaxAttempts(3)
          .build();

  private static final Map<String, String> SETTINGS =
      Map.ofEntries(
          entry("process.roles", "broker,controller"),
          entry("node.id", Integer.toString(NODE)),
          entry("controller.listener.names", "CONTROLLER"),
          entry("listener.security.protocol.map", "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT"),
          entry("auto.create.topics.enable", "false"),
          entry("num.partitions", "4"),
          entry("offsets.topic.replication.factor", "1"),
          entry("offsets.topic.num.partitions", "1"),
          entry("transaction.state.log.replication.factor", "1"),
          entry("transaction.state.log.min.isr", "1"),
          entry("transaction.state.log.num.partitions", "1"),
          // The warehouse syncs its commits. With no replica to fall back on, the broker must too,
          // or a power cut would leave the ledger ahead of the topics.
          entry("log.flush.interval.messages", "1"),
          // A laptop's project may rest for months.
          entry("log.retention.ms", "-1"),
          entry("offsets.retention.minutes", Integer.toString(Integer.MAX_VALUE)),
          // Only whole segments are freed, compacted or trusted after a crash.
          entry("log.segment.bytes", Integer.toString(64 << 20)),
          entry("log.retention.check.interval.ms", "10000"),
          entry("log.segment.delete.delay.ms", "5000"),
          entry("log.cleaner.dedupe.buffer.size", Integer.toString(32 << 20)),
          entry("message.max.bytes", Integer.toString(16 << 20)),
          entry("socket.send.buffer.bytes", "-1"),
          entry("socket.receive.buffer.bytes", "-1"),
          entry("num.network.threads", "2"),
          entry("num.io.threads", "4"),
          entry("background.threads", "2"),
          entry("group.coordinator.threads", "1"),
          entry("group.initial.rebalance.delay.ms", "0"),
          // A transaction's first write waits here for the last one's markers, which is quicker
          // than sending the producer away to try again.
          entry("add.partitions.to.txn.retry.backoff.ms", "5"),
          entry("add.partitions.to.txn.retry.backoff.max.ms", "2000"),
          entry("group.min.session.timeout.ms", "1000"),
          entry("transaction.abort.timed.out.transaction.cleanup.interval.ms", "1000"));

  private final KafkaRaftServer server;
  private final String bootstrapServers;

  private EmbeddedBroker(KafkaRaftServer server, String bootstrapServers) {
    this.server = server;
    this.bootstrapServers = bootstrapServers;
  }

  /** Returns once the broker serves the topics in {@code directory}, which it makes if need be. */
  public static EmbeddedBroker start(Path directory) {
    return start(directory, Map.of());
  }

  /** As {@link #start(Path)}, with broker properties that take the place of the usual ones. */
  public static synchronized EmbeddedBroker start(Path directory, Map<String, String> overrides) {
    explainHalts(directory.toAbsolutePath());
    // Kafka reads its settings by the default locale's case rules, and can't start in Turkish.
    Locale locale = Locale.getDefault();
    Locale.setDefault(Locale.ROOT);
    try {
      return formatAndStart(directory.toAbsolutePath(), overrides);
    } finally {
      Locale.setDefault(locale);
    }
  }

  private static EmbeddedBroker formatAndStart(Path absolute, Map<String, String> overrides) {
    try {
      format(absolute);
      return Failsafe.with(WHILE_A_PORT_IS_TAKEN)
          .get(() -> startOnFreePorts(withoutCommas(absolute), overrides));
    } catch (Exception e) {
      throw new AccrueException(
          ErrorCode.CANNOT_SERVE,
          "the embedded broker in " + absolute + " can't start: " + rootCause(e).getMessage(),
          e);
    }
  }

  public String bootstrapServers() {
    return bootstrapServers;
  }

  @Override
  public void close() {
    server.shutdown();
    server.awaitShutdown();
  }

  private static EmbeddedBroker startOnFreePorts(Path directory, Map<String, String> overrides)
      throws IOException {
    String broker;
    String controller;
    InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    try (ServerSocket first = new ServerSocket(0, 1, loopback);
        ServerSocket second = new ServerSocket(0, 1, loopback)) {
      broker = loopback.getHostAddress() + ":" + first.getLocalPort();
      controller = loopback.getHostAddress() + ":" + second.getLocalPort();
    }
    Properties properties = new Properties();
    properties.putAll(SETTINGS);
    properties.setProperty("log.dirs", directory.toString());
    properties.setProperty("listeners", "PLAINTEXT://" + broker + ",CONTROLLER://" + controller);
    properties.setProperty("controller.quorum.voters", NODE + "@" + controller);
    properties.putAll(overrides);
    return new EmbeddedBroker(NodeStart.start(properties), broker);
  }

  /** Kafka splits its directory's name at commas, and would work in the directory before one. */
  private static Path withoutCommas(Path directory) throws IOException {
    if (!directory.toString().contains(",")) {
      return directory;
    }
    Path temporary = Files.createTempDirectory("accrue-broker-");
    Path link = Files.createSymbolicLink(temporary.resolve("kafka"), directory);
    temporary.toFile().deleteOnExit();
    link.toFile().deleteOnExit();
    if (link.toString().contains(",")) {
      throw new IOException("its path has a comma, and so has java.io.tmpdir");
    }
    return link;
  }

  private static void format(Path directory) throws Exception {
    if (Files.exists(directory.resolve("meta.properties"))) {
      return;
    }
    new Formatter()
        .setPrintStream(
            new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8))
        .setNodeId(NODE)
        .setClusterId(Uuid.randomUuid().toString())
        .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
        .setControllerListenerName("CONTROLLER")
        .addDirectory(directory.toString())
        .setMetadataLogDirectory(directory.toString())
        .run();
  }

  /** Kafka halts the JVM when its disk fails, and would say why only in the log file. */
  private static void explainHalts(Path directory) {
    Exit.setHaltProcedure(
        (status, message) -> {
          System.err.println(
              "error: the embedded broker can't go on with its files in "
                  + directory
                  + "\n   = help: if the disk is full, make room and start again;"
                  + " the log file has the broker's reason");
          Runtime.getRuntime().halt(status);
        });
  }

  private static Throwable rootCause(Throwable failure) {
    return failure.getCause() == null ? failure : rootCause(failure.getCause());
  }
}
