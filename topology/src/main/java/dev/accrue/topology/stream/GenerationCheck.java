package dev.accrue.topology.stream;

import static dev.accrue.topology.stream.KafkaFailures.await;

import dev.accrue.topology.StateLostException;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Looks whether Kafka still has all that a generation needs to go on without losing an event. */
final class GenerationCheck {
  private static final String UNREACHABLE = "can't reach Kafka";

  /**
   * A broker may not have heard of a topic yet that was just made, or that it is catching up on.
   */
  private static final RetryPolicy<Object> UNTIL_KNOWN =
      RetryPolicy.builder()
          .handle(UnknownTopicOrPartitionException.class)
          .withDelay(Duration.ofMillis(200))
          .withMaxAttempts(10)
          .build();

  private final Admin admin;
  private final StreamSettings settings;
  private final Map<String, Uuid> topicIds = new HashMap<>();

  GenerationCheck(Admin admin, StreamSettings settings) {
    this.admin = admin;
    this.settings = settings;
  }

  /** Throws if a topic is gone, or is another than when this object first saw it. */
  void requireTopics() {
    describe(
        Stream.concat(settings.sourceTopics().names().stream(), settings.ownTopics().stream())
            .toList());
  }

  /** Throws if reading can't go on where it stopped; returns whether the source has grown. */
  boolean requireOffsets() {
    List<TopicPartition> partitions = inputPartitions();
    // In this order, so that another instance's progress can't look like a loss.
    Map<TopicPartition, Long> earliest = offsets(partitions, OffsetSpec.earliest());
    Map<TopicPartition, OffsetAndMetadata> committed = committedOffsets();
    Map<TopicPartition, Long> latest = offsets(partitions, OffsetSpec.latest());
    for (TopicPartition partition : partitions) {
      OffsetAndMetadata position = committed.get(partition);
      boolean mayBeNew = settings.sourceTopics().has(partition) && partition.partition() > 0;
      if (position == null && !mayBeNew) {
        throw lost(
            "the stream's offsets in topic %s are gone: they expired, or the topic was made anew",
            partition.topic());
      }
      long next = position == null ? 0 : position.offset();
      long start = Objects.requireNonNull(earliest.get(partition));
      if (next < start) {
        throw lost(
            "offsets %s to %s of partition %s of topic %s were deleted before the stream read them",
            next, start - 1, partition.partition(), partition.topic());
      }
      if (next > Objects.requireNonNull(latest.get(partition))) {
        throw lost(
            "partition %s of topic %s ends before offset %s, where the stream stopped",
            partition.partition(), partition.topic(), next);
      }
    }
    return !committed.keySet().containsAll(partitions);
  }

  /** The partitions that the application reads. */
  List<TopicPartition> inputPartitions() {
    List<TopicPartition> partitions = new ArrayList<>();
    for (TopicDescription topic :
        describe(
            Stream.concat(
                    settings.sourceTopics().names().stream(), Stream.of(settings.shuffleTopic()))
                .toList())) {
      topic
          .partitions()
          .forEach(info -> partitions.add(new TopicPartition(topic.name(), info.partition())));
    }
    return partitions;
  }

  Map<TopicPartition, OffsetAndMetadata> committedOffsets() {
    Map<TopicPartition, OffsetAndMetadata> offsets =
        new HashMap<>(
            await(
                UNREACHABLE,
                admin
                    .listConsumerGroupOffsets(settings.applicationId())
                    .partitionsToOffsetAndMetadata()));
    offsets.values().removeIf(Objects::isNull);
    return offsets;
  }

  private Map<TopicPartition, Long> offsets(List<TopicPartition> partitions, OffsetSpec spec) {
    ListOffsetsResult listed =
        admin.listOffsets(partitions.stream().collect(Collectors.toMap(p -> p, p -> spec)));
    return await(UNREACHABLE, listed.all()).entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
  }

  private List<TopicDescription> describe(List<String> topics) {
    try {
      return Failsafe.with(UNTIL_KNOWN).get(() -> describeOnce(topics));
    } catch (UnknownTopicOrPartitionException e) {
      throw lost("topic %s doesn't exist", String.valueOf(e.getMessage()));
    }
  }

  private List<TopicDescription> describeOnce(List<String> topics) {
    Map<String, KafkaFuture<TopicDescription>> answers =
        admin.describeTopics(topics).topicNameValues();
    List<TopicDescription> found = new ArrayList<>();
    for (String topic : topics) {
      KafkaFuture<TopicDescription> answer = Objects.requireNonNull(answers.get(topic));
      if (!KafkaFailures.succeeds(UNREACHABLE, answer, UnknownTopicOrPartitionException.class)) {
        throw new UnknownTopicOrPartitionException(topic);
      }
      found.add(requireSame(await(UNREACHABLE, answer)));
    }
    return found;
  }

  private TopicDescription requireSame(TopicDescription topic) {
    if (!topicIds.computeIfAbsent(topic.name(), name -> topic.topicId()).equals(topic.topicId())) {
      throw lost("topic %s was deleted and made anew", topic.name());
    }
    return topic;
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation's library isn't a dependency.
  private static StateLostException lost(String reason, Object... values) {
    return new StateLostException(reason.formatted(values));
  }
}
