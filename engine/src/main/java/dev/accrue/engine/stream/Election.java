package dev.accrue.engine.stream;

import dev.accrue.engine.commit.Shift;
import dev.accrue.engine.generation.Roster;
import dev.accrue.engine.topic.Topics;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/**
 * Picks the instance that writes to the warehouse: the member of a consumer group that is given an
 * empty topic's one partition. Two that both believe it do no harm, since the ledger fences one.
 */
final class Election {
  private final Topics topics;
  private final String name;
  private final String instanceId;
  private volatile boolean leads;

  Election(Topics topics, Roster roster, String instanceId) {
    this.topics = topics;
    this.name = name(roster);
    this.instanceId = instanceId;
  }

  /** Whether any other instance of the deployment is running. */
  static boolean hasOthers(Topics topics, Roster roster, String instanceId) {
    return topics.members(name(roster)).stream().anyMatch(member -> !member.equals(instanceId));
  }

  private static String name(Roster roster) {
    return roster.deployment() + "-lead";
  }

  boolean leads() {
    return leads;
  }

  void run(Shift shift) {
    topics.create(name, Optional.of(1));
    KafkaConsumer<byte[], byte[]> member =
        topics.consumer(
            Map.of(
                "group.id",
                name,
                "group.instance.id",
                instanceId,
                "partition.assignment.strategy",
                CooperativeStickyAssignor.class.getName(),
                "session.timeout.ms",
                10_000,
                "heartbeat.interval.ms",
                1_000,
                // Nothing ever comes.
                "fetch.max.wait.ms",
                500,
                "auto.offset.reset",
                "latest"));
    try {
      member.subscribe(List.of(name));
      while (shift.goesOn()) {
        member.poll(Duration.ofMillis(200));
        leads = !member.assignment().isEmpty();
        shift.heldUpBy(null);
      }
    } finally {
      leads = false;
      member.close(
          CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP)
              .withTimeout(Duration.ofSeconds(2)));
    }
  }
}
