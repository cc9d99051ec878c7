package dev.accrue.engine.topic;

import com.google.common.collect.Maps;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.topology.stream.KafkaFailures;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.MemberToRemove;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.UnknownMemberIdException;

/** Asks Kafka about consumer groups, and fences their members. */
public final class Groups {
  /** A crashed member's transaction stays open until it times out. */
  private static final Duration TRANSACTION_PATIENCE = Duration.ofMinutes(1);

  private final Admin admin;

  Groups(Admin admin) {
    this.admin = admin;
  }

  /** None if there is no such group. */
  public List<MemberDescription> members(String group) {
    var answer = admin.describeConsumerGroups(List.of(group)).all();
    return KafkaFailures.succeeds(Topics.KAFKA, answer, GroupIdNotFoundException.class)
        ? Topics.await(answer).values().stream().flatMap(found -> found.members().stream()).toList()
        : List.of();
  }

  /** Once this returns, no member commits anything until it has been given its tasks anew. */
  public void expelMembers(String group) {
    members(group).forEach(member -> expel(group, member.groupInstanceId().orElseThrow()));
  }

  /** Removes a static member, if the group has it. */
  public void expel(String group, String instanceId) {
    var only = List.of(new MemberToRemove(instanceId));
    KafkaFailures.succeeds(
        Topics.KAFKA,
        admin
            .removeMembersFromConsumerGroup(group, new RemoveMembersFromConsumerGroupOptions(only))
            .all(),
        GroupIdNotFoundException.class,
        UnknownMemberIdException.class);
  }

  /** By topic, how far a group has read. It waits for a transaction that is about to move them. */
  public Map<String, Offsets> committed(String group) {
    Map<String, Offsets> offsets = new HashMap<>();
    Pause.until(() -> stableOffsets(group), Duration.ofMillis(50), TRANSACTION_PATIENCE)
        .orElseThrow(
            () ->
                new OutageException(
                    "Kafka: a transaction of the group " + group + " doesn't end", null))
        .forEach(
            (partition, committed) ->
                offsets.merge(
                    partition.topic(),
                    new Offsets(Map.of(partition.partition(), committed.offset())),
                    Offsets::max));
    return offsets;
  }

  /** Asked for stable offsets, the client doesn't wait: it leaves out those in a transaction. */
  private Optional<Map<TopicPartition, OffsetAndMetadata>> stableOffsets(String group) {
    Set<TopicPartition> all = offsets(group, false).keySet();
    return Optional.of(offsets(group, true)).filter(stable -> stable.keySet().containsAll(all));
  }

  private Map<TopicPartition, OffsetAndMetadata> offsets(String group, boolean onlyStable) {
    var options = new ListConsumerGroupOffsetsOptions().requireStable(onlyStable);
    return Maps.filterValues(
        Topics.await(
            admin.listConsumerGroupOffsets(group, options).partitionsToOffsetAndMetadata()),
        Objects::nonNull);
  }
}
