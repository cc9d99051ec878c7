package dev.accrue.engine.topic;

import com.google.common.base.Stopwatch;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.topology.StateLostException;
import dev.accrue.topology.stream.StreamSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out why a publisher gets nothing although it is behind. Lost records show as a gap once
 * later ones follow, but the last ones have none after them.
 */
public final class LossCheck {
  private static final Logger LOG = LoggerFactory.getLogger(LossCheck.class);

  private final Topics topics;
  private final StreamSettings settings;
  private Offsets receivedBefore = Offsets.NONE;
  private Offsets endBefore = Offsets.NONE;

  public LossCheck(Topics topics, StreamSettings settings) {
    this.topics = topics;
    this.settings = settings;
  }

  /**
   * Looks closely only if a partition has stood still behind its end since the last call.
   *
   * @param received how far the changes that the publisher has read go in the source topic
   * @param position how far it has read the changes topic
   */
  public void requireNothingLost(Offsets received, Offsets position, boolean foldsRun) {
    boolean standsStill =
        endBefore.byPartition().keySet().stream()
            .anyMatch(
                p ->
                    received.get(p) == receivedBefore.get(p) && received.get(p) < endBefore.get(p));
    receivedBefore = received;
    endBefore = topics.describe(settings.sourceTopic()).map(topics::end).orElse(Offsets.NONE);
    if (standsStill) {
      try {
        requireNoHangingTransaction();
      } catch (StateLostException e) {
        throw e;
      } catch (AccrueException e) {
        // Not every cluster tells about its transactions.
        LOG.warn("can't look for a hanging transaction of {}", settings.applicationId(), e);
      }
      if (foldsRun) {
        requireNothingVanished(received, position);
      }
    }
  }

  /**
   * Throws if a partition waits for the end of a transaction that its coordinator has forgotten.
   * That happens where the partition had no leader when the transaction ended.
   */
  private void requireNoHangingTransaction() {
    for (String name : settings.ownTopics()) {
      for (TopicPartition partition :
          topics.describe(name).map(this::withOpenTransactions).orElse(List.of())) {
        // Asked again afterwards, since it may simply have ended meanwhile.
        openTransactions(partition)
            .forEach(
                (producer, start) -> {
                  if (!isKnownToCoordinator(producer, partition)
                      && start.equals(openTransactions(partition).get(producer))) {
                    throw new StateLostException(
                        "partition %d of the topic %s missed the end of a transaction"
                            .formatted(partition.partition(), name));
                  }
                });
      }
    }
  }

  /** Throws if the folds have read events whose changes are neither on their way nor published. */
  private void requireNothingVanished(Offsets received, Offsets position) {
    Map<String, Offsets> committed = topics.groups().committed(settings.applicationId());
    Offsets folded = Topics.offsetsIn(settings.sourceTopic(), committed);
    if (!received.reached(folded)
        && isDrained(
            settings.shuffleTopic(), committed.getOrDefault(settings.shuffleTopic(), Offsets.NONE))
        && isDrained(settings.changesTopic(), position)
        && committed.equals(topics.groups().committed(settings.applicationId()))) {
      throw new StateLostException(
          "the stream has read the topic %s up to %s, and its changes have arrived only up to %s"
              .formatted(settings.sourceTopic(), folded, received));
    }
  }

  /** Whether no committed record follows these offsets, and no transaction is open. */
  private boolean isDrained(String name, Offsets from) {
    Topics.Topic topic = topics.describe(name).orElse(null);
    if (topic == null) {
      return false;
    }
    Offsets end = topics.end(topic);
    if (!topics.committedEnd(topic).reached(end)) {
      return false;
    }
    Stopwatch reading = Stopwatch.createStarted();
    try (TopicReader reader =
        new TopicReader(topics, name, topic.id(), from, StateLostException::new)) {
      while (!reader.position().reached(end)) {
        if (!reader.poll().isEmpty() || reading.elapsed().toSeconds() > 10) {
          return false;
        }
      }
    } catch (StateLostException purged) {
      // That is a loss only if the group has not moved on meanwhile, which the caller looks at.
    }
    return true;
  }

  private List<TopicPartition> withOpenTransactions(Topics.Topic topic) {
    Offsets end = topics.end(topic);
    Offsets stable = topics.committedEnd(topic);
    return topic.all().stream()
        .filter(each -> stable.get(each.partition()) < end.get(each.partition()))
        .toList();
  }

  /** By producer id, where its open transaction starts. */
  private Map<Long, Long> openTransactions(TopicPartition partition) {
    Map<Long, Long> open = new HashMap<>();
    Topics.await(topics.admin().describeProducers(List.of(partition)).partitionResult(partition))
        .activeProducers()
        .forEach(
            producer ->
                producer
                    .currentTransactionStartOffset()
                    .ifPresent(start -> open.put(producer.producerId(), start)));
    return open;
  }

  private boolean isKnownToCoordinator(long producer, TopicPartition partition) {
    var options = new ListTransactionsOptions().filterProducerIds(List.of(producer));
    List<String> ids =
        Topics.await(topics.admin().listTransactions(options).all()).stream()
            .map(TransactionListing::transactionalId)
            .toList();
    return !ids.isEmpty()
        && Topics.await(topics.admin().describeTransactions(ids).all()).values().stream()
            .anyMatch(transaction -> transaction.topicPartitions().contains(partition));
  }
}
