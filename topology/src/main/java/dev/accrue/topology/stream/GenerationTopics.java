package dev.accrue.topology.stream;

import static dev.accrue.topology.stream.KafkaFailures.await;
import static dev.accrue.topology.stream.KafkaFailures.succeeds;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.schemas.TopicList;
import dev.accrue.topology.encoding.Format;
import dev.accrue.topology.state.Changelog;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.utils.Utils;

/**
 * Makes and removes all that a generation has in Kafka. Each call can be repeated, and throws an
 * {@link OutageException} if that may help.
 */
public final class GenerationTopics {
  /** Small, because only whole segments are purged or compacted. */
  private static final int SEGMENT_BYTES = 64 << 20;

  private GenerationTopics() {}

  /**
   * Creates the topics and commits where to start: at the given offsets, or else at zero. Only for
   * a new generation; on one that has lost its topics, this would hide the loss.
   */
  public static void create(Admin admin, StreamSettings settings, Map<Integer, Long> startOffsets) {
    String what = "can't create the topics of " + settings.applicationId();
    short copies = replication(admin, settings.kafka(), settings.sourceTopic());
    for (String name : settings.ownTopics()) {
      // MSK Serverless and MSK Express let nobody choose the size of segments.
      if (!succeeds(
          what,
          admin.createTopics(List.of(topic(name, settings, copies, true))).all(),
          TopicExistsException.class,
          PolicyViolationException.class,
          InvalidConfigurationException.class,
          InvalidRequestException.class)) {
        succeeds(
            what,
            admin.createTopics(List.of(topic(name, settings, copies, false))).all(),
            TopicExistsException.class);
      }
    }
    try (ChangelogProducer changelog = new ChangelogProducer(settings)) {
      for (int reducer = 0; reducer < settings.reducers(); reducer++) {
        Changelog.sendBirth(changelog.to(reducer), startOffsets);
      }
      changelog.finish();
    }
    GenerationCheck check = new GenerationCheck(admin, settings);
    Map<TopicPartition, OffsetAndMetadata> committed = check.committedOffsets();
    Map<TopicPartition, OffsetAndMetadata> starts = new HashMap<>();
    for (TopicPartition partition : check.inputPartitions()) {
      TopicList source = settings.sourceTopics();
      long offset =
          source.has(partition) ? startOffsets.getOrDefault(source.number(partition), 0L) : 0;
      starts.put(partition, new OffsetAndMetadata(offset));
    }
    starts.keySet().removeAll(committed.keySet());
    if (!starts.isEmpty()) {
      await(what, admin.alterConsumerGroupOffsets(settings.applicationId(), starts).all());
    }
  }

  /** How many replicas a topic of Accrue's gets: as many as the source has, unless it is set. */
  public static short replication(Admin admin, Map<String, Object> kafka, String sourceTopic) {
    Object set = kafka.get("replication.factor");
    if (set != null) {
      return Short.parseShort(set.toString());
    }
    String first = TopicList.of(sourceTopic).names().get(0);
    var source = admin.describeTopics(List.of(first)).topicNameValues().get(first);
    // While partitions are being moved, some list their old replicas and their new ones.
    return (short)
        await("can't describe the topic " + first, Objects.requireNonNull(source))
            .partitions()
            .stream()
            .mapToInt(partition -> partition.replicas().size())
            .min()
            .orElseThrow();
  }

  private static NewTopic topic(
      String name, StreamSettings settings, short copies, boolean smallSegments) {
    Map<String, String> configs = new HashMap<>();
    if (smallSegments) {
      configs.put("segment.bytes", String.valueOf(SEGMENT_BYTES));
    }
    settings
        .kafka()
        .forEach(
            (property, value) -> {
              if (property.startsWith("topic.")) {
                configs.put(property.substring("topic.".length()), value.toString());
              }
            });
    configs.put("cleanup.policy", name.equals(settings.changelogTopic()) ? "compact" : "delete");
    configs.put("retention.ms", "-1");
    configs.put("retention.bytes", "-1");
    configs.put("max.message.bytes", String.valueOf(Format.MAX_RECORD_BYTES));
    return new NewTopic(name, settings.reducers(), copies).configs(configs);
  }

  /** Removes the topics, the consumer group and this machine's state. */
  public static void delete(Admin admin, StreamSettings settings) {
    String group = settings.applicationId();
    String what = "can't delete the topics and group of " + group;
    admin
        .deleteTopics(settings.ownTopics())
        .topicNameValues()
        .values()
        .forEach(deleted -> succeeds(what, deleted, UnknownTopicOrPartitionException.class));
    if (!deleteGroup(admin, group, what)) {
      // A static member that crashed stays until its session ends.
      RemoveMembersFromConsumerGroupOptions everyone = new RemoveMembersFromConsumerGroupOptions();
      succeeds(
          what,
          admin.removeMembersFromConsumerGroup(group, everyone).all(),
          GroupIdNotFoundException.class,
          UnknownMemberIdException.class,
          IllegalArgumentException.class);
      // If another instance has joined again, it stops at the missing topics and the group expires.
      deleteGroup(admin, group, what);
    }
    Path state = settings.stateDirectory().resolve(group);
    try {
      Utils.delete(state.toFile());
    } catch (IOException e) {
      throw new AccrueException(ErrorCode.FILE, "can't delete " + state + ": " + e.getMessage(), e);
    }
  }

  private static boolean deleteGroup(Admin admin, String group, String what) {
    return succeeds(
        what,
        admin.deleteConsumerGroups(List.of(group)).all(),
        GroupIdNotFoundException.class,
        GroupNotEmptyException.class);
  }
}
