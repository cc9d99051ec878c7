package dev.accrue.broker;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.Properties;
import java.util.function.BooleanSupplier;
import kafka.server.ControllerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.KRaftMetadataCache;
import scala.Option;

/**
 * Starts a node so that its broker is never fenced while it runs. Kafka 4.4 takes a partition with
 * no leader for a deleted one, and ends a transaction without its marker, which stops every reader
 * for good. After a kill a broker would begin with its former registration, and lose that just as
 * it resends the markers. So the controller alone ends that registration first.
 */
final class NodeStart {
  private static final String SESSION = "broker.session.timeout.ms";
  private static final String HEARTBEAT = "broker.heartbeat.interval.ms";
  private static final RetryPolicy<Boolean> UNTIL_TRUE =
      RetryPolicy.<Boolean>builder()
          .handleIf((holds, failure) -> failure == null && !holds)
          .withDelay(Duration.ofMillis(5))
          .withMaxDuration(Duration.ofMinutes(2))
          .withMaxAttempts(-1)
          .build();

  private NodeStart() {}

  static KafkaRaftServer start(Properties properties) {
    // No pause of the process may end the session either.
    KafkaRaftServer node = node(properties, Duration.ofDays(20), Duration.ofMillis(100));
    try {
      if (hasBroker(startController(node))) {
        node.shutdown();
        node = node(properties, Duration.ofMillis(80), Duration.ofMillis(10));
        KRaftMetadataCache metadata = startController(node);
        await(() -> !hasBroker(metadata));
        node.shutdown();
        return start(properties);
      }
      node.startup();
      return node;
    } catch (RuntimeException e) {
      node.shutdown();
      throw e;
    }
  }

  private static KafkaRaftServer node(Properties properties, Duration session, Duration heartbeat) {
    Properties all = new Properties();
    all.putAll(properties);
    all.setProperty(SESSION, Long.toString(session.toMillis()));
    all.setProperty(HEARTBEAT, Long.toString(heartbeat.toMillis()));
    return new KafkaRaftServer(KafkaConfig.fromProps(all, false), Time.SYSTEM);
  }

  /** Returns once the controller has read its log. A node has no public way to start half of it. */
  private static KRaftMetadataCache startController(KafkaRaftServer node) {
    ControllerServer controller;
    try {
      Field field = KafkaRaftServer.class.getDeclaredField("controller");
      field.setAccessible(true);
      controller = (ControllerServer) ((Option<?>) field.get(node)).get();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("KafkaRaftServer has changed", e);
    }
    controller.startup();
    KRaftMetadataCache metadata = controller.metadataCache();
    await(() -> !metadata.currentImage().isEmpty());
    return metadata;
  }

  private static boolean hasBroker(KRaftMetadataCache metadata) {
    return metadata.getRandomAliveBrokerId().isPresent();
  }

  private static void await(BooleanSupplier condition) {
    if (!Failsafe.with(UNTIL_TRUE).get(condition::getAsBoolean)) {
      throw new IllegalStateException("its controller doesn't get ready");
    }
  }
}
