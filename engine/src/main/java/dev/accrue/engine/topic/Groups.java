package dev.accrue.engine.topic;

import dev.accrue.engine.generation.Offsets;
import dev.accrue.topology.stream.KafkaFailures;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.MemberToRemove;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.UnknownMemberIdException;

/** Asks Kafka about consumer groups, and fences their members. */
public final class Groups {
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
    for (MemberDescription member : members(group)) {
      var only = List.of(new MemberToRemove(member.groupInstanceId().orElseThrow()));
      KafkaFailures.succeeds(
          Topics.KAFKA,
          admin
              .removeMembersFromConsumerGroup(
                  group, new RemoveMembersFromConsumerGroupOptions(only))
              .all(),
          GroupIdNotFoundException.class,
          UnknownMemberIdException.class);
    }
  }

  /** By topic, how far a group has read. It waits for a transaction that is about to move them. */
  public Map<String, Offsets> committed(String group) {
    Map<String, Offsets> offsets = new HashMap<>();
    // A crashed member's transaction stays open until it times out.
    var options = new ListConsumerGroupOffsetsOptions().requireStable(true).timeoutMs(60_000);
    Topics.await(admin.listConsumerGroupOffsets(group, options).partitionsToOffsetAndMetadata())
        .forEach(
            (partition, committed) -> {
              if (committed != null) {
                offsets.merge(
                    partition.topic(),
                    new Offsets(Map.of(partition.partition(), committed.offset())),
                    Offsets::max);
              }
            });
    return offsets;
  }
}
