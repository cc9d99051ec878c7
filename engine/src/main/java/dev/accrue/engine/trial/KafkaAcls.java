package dev.accrue.engine.trial;

import static java.util.Objects.requireNonNull;
import static org.apache.kafka.common.acl.AclOperation.DELETE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;

import com.google.common.collect.ObjectArrays;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.engine.topic.Topics;
import dev.accrue.topology.stream.KafkaFailures;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/**
 * Finds the ACLs that a deployment lacks. Only an administrator may list ACLs, so it tries a topic,
 * a group and a transactional id of its own, and removes the first two.
 */
public final class KafkaAcls {
  private static final String KAFKA = "Kafka";

  private final Topics topics;
  private final Admin admin;
  private final List<String> missing = new ArrayList<>();

  private KafkaAcls(Topics topics) {
    this.topics = topics;
    admin = topics.admin();
  }

  /** Each as an operation and what it is needed on. */
  public static List<String> missing(Topics topics, String prefix, List<String> sourceTopics) {
    KafkaAcls acls = new KafkaAcls(topics);
    sourceTopics.forEach(
        topic -> acls.checkTopic(topic, "the topic " + topic, List.of(READ, DESCRIBE_CONFIGS)));
    acls.checkOwn(prefix);
    return acls.missing;
  }

  private void checkOwn(String prefix) {
    String probe = prefix + "probe";
    NewTopic topic = new NewTopic(probe, Optional.of(1), Optional.empty());
    if (require("CREATE on topics prefixed " + prefix, admin.createTopics(List.of(topic)).all())) {
      if (checkTopic(
          probe, "topics prefixed " + prefix, List.of(READ, WRITE, DELETE, DESCRIBE_CONFIGS))) {
        topics.awaitCreated(probe);
        var start = Map.of(new TopicPartition(probe, 0), new OffsetAndMetadata(0));
        require(
            "READ on groups prefixed " + prefix,
            admin.alterConsumerGroupOffsets(probe, start).all());
      }
      isAllowed(admin.deleteTopics(List.of(probe)).all());
    }
    require(
        "DELETE on groups prefixed " + prefix, admin.deleteConsumerGroups(List.of(probe)).all());
    require(
        "WRITE on transactional ids prefixed " + prefix,
        admin.fenceProducers(List.of(probe)).all());
  }

  /** Whether it lacks nothing. A broker may not say, and a topic may not exist yet. */
  private boolean checkTopic(String name, String label, List<AclOperation> needed) {
    var options = new DescribeTopicsOptions().includeAuthorizedOperations(true);
    var answer = admin.describeTopics(List.of(name), options).allTopicNames();
    Set<AclOperation> allowed = Set.of();
    if (isAllowed(answer)) {
      allowed =
          answer.isCompletedExceptionally()
              ? null
              : requireNonNull(KafkaFailures.await(KAFKA, answer).get(name)).authorizedOperations();
    }
    int before = missing.size();
    for (AclOperation operation : needed) {
      if (allowed != null && !allowed.contains(operation)) {
        missing.add(operation + " on " + label);
      }
    }
    return missing.size() == before;
  }

  private boolean require(String acl, KafkaFuture<?> attempt) {
    boolean allowed = isAllowed(attempt);
    if (!allowed) {
      missing.add(acl);
    }
    return allowed;
  }

  private static boolean isAllowed(KafkaFuture<?> attempt) {
    Class<?>[] harmless = {
      TopicExistsException.class,
      UnknownTopicOrPartitionException.class,
      GroupIdNotFoundException.class
    };
    if (KafkaFailures.succeeds(
        KAFKA, attempt, ObjectArrays.concat(harmless, AuthorizationException.class))) {
      return true;
    }
    try {
      KafkaFailures.succeeds(KAFKA, attempt, harmless);
      return true;
    } catch (AccrueException denied) {
      return false;
    }
  }
}
