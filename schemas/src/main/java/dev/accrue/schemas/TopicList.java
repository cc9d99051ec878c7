package dev.accrue.schemas;

import com.google.common.base.Splitter;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * The topics of one source, which all else takes for one topic. Its name is theirs with commas
 * between, and its partitions are theirs: those of the second are numbered from 10,000, those of
 * the third from 20,000. A topic only ever joins at the end, so the numbers keep their meaning.
 */
public record TopicList(List<String> names) {
  /** So that every number stays below a million. */
  private static final int MAX_TOPICS = 100;

  private static final int NUMBERS_A_TOPIC = 10_000;

  public TopicList {
    names = List.copyOf(names);
    if (names.size() > MAX_TOPICS) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA,
          "a source can read " + MAX_TOPICS + " topics, not " + names.size());
    }
  }

  public static TopicList of(String name) {
    return new TopicList(Splitter.on(',').splitToList(name));
  }

  public String name() {
    return String.join(",", names);
  }

  public boolean has(TopicPartition partition) {
    return names.contains(partition.topic());
  }

  public int number(TopicPartition partition) {
    if (names.size() > 1 && partition.partition() >= NUMBERS_A_TOPIC) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA,
          "the topic "
              + partition.topic()
              + " has too many partitions to share a source with another");
    }
    return names.indexOf(partition.topic()) * NUMBERS_A_TOPIC + partition.partition();
  }

  /** The reverse of {@link #number}. */
  public TopicPartition partition(int number) {
    return names.size() == 1 || number < 0
        ? new TopicPartition(names.get(0), number)
        : new TopicPartition(names.get(number / NUMBERS_A_TOPIC), number % NUMBERS_A_TOPIC);
  }

  /** One partition's records, with its number in the place of Kafka's. */
  public List<ConsumerRecord<byte[], byte[]>> numbered(
      TopicPartition partition, List<ConsumerRecord<byte[], byte[]>> records) {
    int number = number(partition);
    if (number == partition.partition()) {
      return records;
    }
    return records.stream()
        .map(
            record ->
                new ConsumerRecord<>(
                    record.topic(),
                    number,
                    record.offset(),
                    record.timestamp(),
                    record.timestampType(),
                    record.serializedKeySize(),
                    record.serializedValueSize(),
                    record.key(),
                    record.value(),
                    record.headers(),
                    Optional.empty()))
        .toList();
  }
}
