package dev.accrue.engine.stream;

import com.google.common.collect.Sets;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.engine.generation.Roster;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.worker.TaskControl;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/**
 * An instance's place in its deployment's consumer group, by which Kafka tells who is alive. The
 * member that is given an empty topic's one partition is elected to lead. Two that both believe it
 * do no harm, since the ledger fences one.
 */
final class Membership {
  private final Topics topics;
  private final String group;
  private final String instanceId;
  private final boolean isAlone;
  private final String process = "accrue-" + UUID.randomUUID();
  private volatile boolean hasJoined;
  private volatile boolean isElected;
  private volatile Set<String> peers = Set.of();

  /** {@code isAlone} says that no other process can work on the deployment, so none is asked. */
  Membership(Topics topics, Roster roster, String instanceId, boolean isAlone) {
    this.topics = topics;
    this.group = roster.deployment() + "-lead";
    this.instanceId = instanceId;
    this.isAlone = isAlone;
  }

  /** Unlike the instance's id, it is another after each restart. */
  String process() {
    return process;
  }

  boolean isAlone() {
    return isAlone;
  }

  boolean hasJoined() {
    return isAlone || hasJoined;
  }

  /** As far as it has heard. */
  boolean isElected() {
    return isAlone || isElected;
  }

  /** As Kafka says now. An instance that wakes from a pause hasn't heard yet. */
  boolean isStillElected() {
    return isAlone
        || members()
            .anyMatch(
                member ->
                    member.clientId().equals(process)
                        && !member.assignment().topicPartitions().isEmpty());
  }

  /** The other processes, as of the group's last rebalance. */
  Set<String> peers() {
    return peers;
  }

  Set<String> processes() {
    return isAlone
        ? Set.of(process)
        : members().map(MemberDescription::clientId).collect(Collectors.toSet());
  }

  /** Whether any other instance of the deployment is running. */
  boolean hasOthers() {
    return !isAlone
        && members().anyMatch(member -> !member.groupInstanceId().equals(Optional.of(instanceId)));
  }

  /** A static member that takes the place of a killed one inherits that one's client id. */
  private boolean isListedAsEarlierProcess() {
    return members()
        .anyMatch(
            member ->
                member.groupInstanceId().equals(Optional.of(instanceId))
                    && !member.clientId().equals(process));
  }

  private Stream<MemberDescription> members() {
    return topics.groups().members(group).stream();
  }

  /** Stays a member until the task ends. The group's topic is replicated as the source topic is. */
  void join(String sourceTopic, TaskControl task) {
    topics.createBeside(sourceTopic, group);
    if (isListedAsEarlierProcess()) {
      topics.groups().expel(group, instanceId);
    }
    KafkaConsumer<byte[], byte[]> member =
        topics.consumer(
            Map.of(
                "group.id",
                group,
                "group.instance.id",
                instanceId,
                "client.id",
                process,
                "partition.assignment.strategy",
                CooperativeStickyAssignor.class.getName(),
                "session.timeout.ms",
                10_000,
                "heartbeat.interval.ms",
                1_000,
                "auto.offset.reset",
                "latest"));
    try {
      member.subscribe(List.of(group));
      for (int known = 0; task.goesOn(); ) {
        member.poll(Duration.ofMillis(isElected ? 200 : 50));
        // Nothing ever comes, so nothing is fetched.
        member.pause(member.assignment());
        int generation = member.groupMetadata().generationId();
        boolean joined = generation > 0;
        boolean elected = !member.assignment().isEmpty();
        if (joined && !hasJoined && isListedAsEarlierProcess()) {
          throw new OutageException("Kafka still lists this instance's earlier process", null);
        }
        if (joined != hasJoined || elected != isElected || generation != known) {
          peers = joined ? Set.copyOf(Sets.difference(processes(), Set.of(process))) : Set.of();
          known = generation;
          hasJoined = joined;
          isElected = elected;
          task.madeProgress();
        }
        task.heldUpBy(null);
      }
    } finally {
      hasJoined = false;
      isElected = false;
      member.close(
          CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP)
              .withTimeout(Duration.ofSeconds(2)));
    }
  }
}
