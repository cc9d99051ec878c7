package dev.accrue.engine.topic;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Maps;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.schemas.TopicList;
import dev.accrue.topology.stream.IdlePause;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads all partitions of a topic, or of a {@link TopicList}, from given offsets, and stops if
 * records are missing.
 */
public final class TopicReader implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(100);

  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(5);

  private final Topics topics;
  private final Function<String, AccrueException> lost;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final Stopwatch sinceCheck = Stopwatch.createStarted();
  private final IdlePause idlePause = new IdlePause();
  private final TopicList list;
  private Topics.Topic topic;

  /**
   * Opens the topic, if it still is the one with this id.
   *
   * @param lost makes the failure for a reason, if it isn't or if records are missing
   */
  public TopicReader(
      Topics topics, String name, String id, Offsets from, Function<String, AccrueException> lost) {
    this.topics = topics;
    this.lost = lost;
    topic = requireSame(topics, name, id, lost);
    list = topic.list();
    consumer = topics.consumer(Map.of());
    consumer.assign(topic.all());
    topic.all().forEach(partition -> consumer.seek(partition, from.get(list.number(partition))));
    topics.openReaders().incrementAndGet();
  }

  public static Topics.Topic requireSame(
      Topics topics, String name, String id, Function<String, AccrueException> lost) {
    // A broker that has just started may not know all its topics yet.
    Optional<Topics.Topic> found =
        Pause.until(() -> topics.describe(name), POLL, Duration.ofSeconds(3));
    return found
        .filter(topic -> topic.id().equals(id))
        .orElseThrow(
            () ->
                lost.apply(
                    "the topic "
                        + name
                        + (found.isEmpty()
                            ? " is gone"
                            : " was deleted and created again, or this is another cluster")));
  }

  public ConsumerRecords<byte[], byte[]> poll() {
    // A source has two readers, one that lands and one that publishes.
    int sources = topics.openReaders().get() / 2;
    if (sinceCheck.elapsed().compareTo(IdlePause.spread(CHECK_INTERVAL, sources)) > 0) {
      check();
    }
    try {
      ConsumerRecords<byte[], byte[]> polled = consumer.poll(idlePause.beforePoll(POLL, sources));
      if (!polled.nextOffsets().isEmpty()) {
        idlePause.active();
      }
      return numbered(polled);
    } catch (OffsetOutOfRangeException e) {
      check();
      Map.Entry<TopicPartition, Long> at =
          e.offsetOutOfRangePartitions().entrySet().iterator().next();
      long first = topics.beginning(topic).get(list.number(at.getKey()));
      throw lost.apply(
          "partition %d of the topic %s has lost records: Accrue has read up to offset %d, and the partition now %s"
              .formatted(
                  at.getKey().partition(),
                  at.getKey().topic(),
                  at.getValue(),
                  first > at.getValue() ? "starts at " + first : "ends before that"));
    }
  }

  private ConsumerRecords<byte[], byte[]> numbered(ConsumerRecords<byte[], byte[]> polled) {
    return list.names().size() == 1
        ? polled
        : new ConsumerRecords<>(
            Maps.toMap(
                polled.partitions(),
                partition -> list.numbered(partition, polled.records(partition))),
            polled.nextOffsets());
  }

  /** Makes sure that what was read came from the same topic, and starts any new partition at 0. */
  public void check() {
    Topics.Topic now = requireSame(topics, topic.name(), topic.id(), lost);
    if (now.partitions() > topic.partitions()) {
      consumer.assign(now.all());
      now.all().stream()
          .filter(partition -> !topic.all().contains(partition))
          .forEach(partition -> consumer.seek(partition, 0));
      topic = now;
    }
    sinceCheck.reset().start();
  }

  /** Where the next poll reads on. */
  public Offsets position() {
    return new Offsets(
        topic.all().stream().collect(Collectors.toMap(list::number, consumer::position)));
  }

  /** How far there is to read now. */
  public Offsets end() {
    return topics.committedEnd(topic);
  }

  /** Reads on in these partitions alone, until {@link #resume}. */
  public void readOnly(Set<Integer> partitions) {
    consumer.pause(
        topic.all().stream()
            .filter(partition -> !partitions.contains(partition.partition()))
            .toList());
  }

  /** Has a record that was polled, and those after it, come again. */
  public void rewind(TopicPartition partition, long offset) {
    consumer.seek(partition, offset);
  }

  public void resume() {
    consumer.resume(consumer.paused());
  }

  @Override
  public void close() {
    topics.openReaders().decrementAndGet();
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }
}
