package dev.accrue.topology.stream;

import dev.accrue.schemas.TopicList;
import dev.accrue.topology.fold.EventBatch;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * Streams' main consumer, giving each source partition's poll as one record. Streams has no hook
 * before a commit, so a batch must be whole within one {@code process()} call. An interceptor could
 * do this too, but Kafka swallows its exceptions, and it can't seek.
 */
final class BatchingConsumer extends KafkaConsumer<byte[], byte[]> {
  private final TopicList sourceTopics;
  private final PollLimit limit;
  private final IdlePause idlePause = new IdlePause();
  private final int applications;

  /** Where the last batch of each source partition ended, or where a seek has put it since. */
  private final Map<TopicPartition, Long> positions = new HashMap<>();

  /** Source partitions that haven't given a batch since they were assigned. */
  private final Set<TopicPartition> unannounced = new HashSet<>();

  private boolean owesRebalance;

  /**
   * @param rebalance whether to ask for one after joining, as a static member that returns gets its
   *     old partitions and none that were added meanwhile
   */
  static BatchingConsumer create(
      Map<String, Object> properties,
      String sourceTopic,
      long pollBytes,
      boolean rebalance,
      int applications) {
    return new BatchingConsumer(
        properties, sourceTopic, new PollLimit(pollBytes), rebalance, applications);
  }

  private BatchingConsumer(
      Map<String, Object> properties,
      String sourceTopic,
      PollLimit limit,
      boolean rebalance,
      int applications) {
    super(properties, new ByteArrayDeserializer(), limit);
    sourceTopics = TopicList.of(sourceTopic);
    this.limit = limit;
    this.applications = applications;
    owesRebalance = rebalance;
  }

  /** The batch that a source record stands for. It can be taken once. */
  static EventBatch takeBatch(Headers headers) {
    Carrier carrier = (Carrier) headers.lastHeader(Carrier.KEY);
    EventBatch batch = Objects.requireNonNull(carrier.batch);
    // Streams keeps the last record's headers, and would keep the events with them.
    carrier.batch = null;
    return batch;
  }

  @Override
  public void subscribe(Collection<String> topics, ConsumerRebalanceListener listener) {
    super.subscribe(
        topics,
        new ConsumerRebalanceListener() {
          @Override
          public void onPartitionsAssigned(Collection<TopicPartition> added) {
            idlePause.active();
            added.forEach(positions::remove);
            added.stream().filter(sourceTopics::has).forEach(unannounced::add);
            listener.onPartitionsAssigned(added);
          }

          @Override
          public void onPartitionsRevoked(Collection<TopicPartition> revoked) {
            revoked.forEach(unannounced::remove);
            listener.onPartitionsRevoked(revoked);
          }

          @Override
          public void onPartitionsLost(Collection<TopicPartition> lost) {
            lost.forEach(unannounced::remove);
            listener.onPartitionsLost(lost);
          }
        });
  }

  @Override
  public void seek(TopicPartition partition, long offset) {
    super.seek(partition, offset);
    positions.put(partition, offset);
  }

  @Override
  public void seek(TopicPartition partition, OffsetAndMetadata offset) {
    super.seek(partition, offset);
    positions.put(partition, offset.offset());
  }

  @Override
  public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
    if (owesRebalance && groupMetadata().generationId() > 0) {
      owesRebalance = false;
      enforceRebalance("the source topic has new partitions");
    }
    limit.taken = 0;
    try {
      // Streams commits between polls, so they are short, but an idle thread has nothing to commit.
      ConsumerRecords<byte[], byte[]> polled =
          super.poll(timeout.isZero() ? timeout : idlePause.beforePoll(timeout, applications));
      if (!polled.nextOffsets().isEmpty() || !paused().isEmpty()) {
        idlePause.active();
      }
      return batched(polled);
    } catch (NoOffsetForPartitionException e) {
      startNewPartitions(e);
      return ConsumerRecords.empty();
    }
  }

  /** Offsets are lost all together, so while partition 0 has one, a partition without is new. */
  private void startNewPartitions(NoOffsetForPartitionException missing) {
    for (TopicPartition partition : missing.partitions()) {
      TopicPartition first = new TopicPartition(partition.topic(), 0);
      if (!sourceTopics.has(partition) || committed(Set.of(first)).get(first) == null) {
        throw missing;
      }
    }
    missing.partitions().forEach(partition -> seek(partition, 0));
  }

  private ConsumerRecords<byte[], byte[]> batched(ConsumerRecords<byte[], byte[]> polled) {
    Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> records = new HashMap<>();
    polled.partitions().forEach(partition -> records.put(partition, polled.records(partition)));
    // A poll that only passed transaction markers makes an empty batch, so that progress shows it.
    Map<TopicPartition, OffsetAndMetadata> ends = new HashMap<>(polled.nextOffsets());
    announce(ends);
    ends.forEach(
        (partition, end) -> {
          if (sourceTopics.has(partition)) {
            long from = Objects.requireNonNull(positions.put(partition, end.offset()));
            EventBatch batch =
                new EventBatch(
                    sourceTopics.number(partition),
                    from,
                    sourceTopics.numbered(partition, polled.records(partition)),
                    end.offset());
            records.put(partition, List.of(carry(partition, batch)));
          }
        });
    return new ConsumerRecords<>(records, ends);
  }

  /**
   * Learns where newly assigned partitions start, and gives each a batch even if it has no events.
   * So offsets that were moved to a partition's end are noticed at once.
   */
  private void announce(Map<TopicPartition, OffsetAndMetadata> ends) {
    if (unannounced.isEmpty()) {
      return;
    }
    Set<TopicPartition> ready = new HashSet<>(unannounced);
    // Streams pauses a partition until its task runs.
    paused().stream().filter(partition -> !ends.containsKey(partition)).forEach(ready::remove);
    Map<TopicPartition, OffsetAndMetadata> committed = committed(ready);
    for (TopicPartition partition : ready) {
      OffsetAndMetadata offset = committed.get(partition);
      // Without an offset it is either new or lost, which the next poll tells.
      if (offset != null) {
        positions.putIfAbsent(partition, offset.offset());
      }
      Long start = positions.get(partition);
      if (start != null) {
        ends.putIfAbsent(partition, new OffsetAndMetadata(start));
        unannounced.remove(partition);
      }
    }
  }

  private ConsumerRecord<byte[], byte[]> carry(TopicPartition partition, EventBatch batch) {
    // Streams commits the offset of the first record still queued, where the next owner begins.
    ConsumerRecord<byte[], byte[]> record =
        new ConsumerRecord<>(
            partition.topic(), partition.partition(), batch.fromOffset(), null, new byte[0]);
    record.headers().add(new Carrier(batch));
    return record;
  }

  /** Takes a batch through Streams without copying it. */
  private static final class Carrier implements Header {
    static final String KEY = "accrue.batch";

    private @Nullable EventBatch batch;

    Carrier(EventBatch batch) {
      this.batch = batch;
    }

    @Override
    public String key() {
      return KEY;
    }

    @Override
    public byte[] value() {
      return new byte[0];
    }
  }

  /**
   * Ends a poll by its size, which no property does: fetch limits count compressed bytes. When a
   * deserializer throws, the consumer returns what it has and starts the next poll at that record.
   */
  private static final class PollLimit implements Deserializer<byte[]> {
    private final long bytes;
    private long taken;

    PollLimit(long bytes) {
      this.bytes = bytes;
    }

    @Override
    public byte[] deserialize(String topic, byte[] value) {
      if (taken > bytes) {
        throw new SerializationException("this poll is full; the next one goes on from here");
      }
      taken += value.length;
      return value;
    }
  }
}
