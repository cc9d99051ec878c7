package dev.accrue.engine.produce;

import com.google.common.primitives.Bytes;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.EventEncoder;
import dev.accrue.schemas.TopicList;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Sends events, without keys, to a source's topic, which it creates if need be. For one thread. */
public final class EventSender implements AutoCloseable {
  private static final Map<String, Object> TUNING =
      Map.of(
          "batch.size",
          512 << 10,
          "linger.ms",
          20,
          "compression.type",
          "lz4",
          "send.buffer.bytes",
          -1,
          "max.request.size",
          2 * Limits.MAX_EVENT_BYTES);

  private final String topic;
  private final EventEncoder encoder;
  private final byte[] prefix;
  private final Producer<byte[], byte[]> producer;
  private final AtomicLong acknowledged = new AtomicLong();
  private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
  private final Callback outcome =
      (metadata, exception) -> {
        if (exception == null) {
          acknowledged.incrementAndGet();
        } else {
          failure.compareAndSet(null, exception);
        }
      };

  EventSender(Workspace workspace, StreamedSource source, EventEncoder encoder) {
    this.topic = topicOf(source);
    this.encoder = encoder;
    this.prefix = encoder.prefix();
    try (Topics topics = new Topics(workspace.kafka())) {
      topics.create(topic, Optional.empty());
      producer = topics.producer(TUNING);
    }
  }

  /** The first, if the source has several. */
  static String topicOf(StreamedSource source) {
    if (source.decoding().topicPattern() != null) {
      throw new AccrueException(
          ErrorCode.INPUT_FILE,
          source.name() + " has a topic_pattern, which names no topic to send to");
    }
    return TopicList.of(source.topic()).names().get(0);
  }

  public static EventSender open(Workspace workspace, StreamedSource source) {
    return new EventSender(workspace, source, encoder(workspace, source));
  }

  static EventEncoder encoder(Workspace workspace, StreamedSource source) {
    return new EventEncoder(source, workspace::registry, workspace.project().target().dialect());
  }

  /** Queues rows that have the source's columns. It waits only while the queue is full. */
  public void send(Batch rows) {
    try {
      for (int row = 0; row < rows.size(); row++) {
        send(encoder.encode(rows.vectors(), row, column -> true));
      }
    } catch (InvalidValue e) {
      throw new AccrueException(
          ErrorCode.INPUT_FILE, "a row is no valid event of " + topic + ": " + e.reason());
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback hears of failures.
  void send(byte[] body) {
    throwIfFailed();
    byte[] value = prefix.length == 0 ? body : Bytes.concat(prefix, body);
    try {
      producer.send(new ProducerRecord<>(topic, value), outcome);
    } catch (KafkaException e) {
      throw Topics.explain(e);
    }
  }

  /** Waits until the broker has all that was sent. */
  public void flush() {
    try {
      producer.flush();
    } catch (KafkaException e) {
      throw Topics.explain(e);
    }
    throwIfFailed();
  }

  /** How many events the broker has confirmed. */
  public long acknowledged() {
    return acknowledged.get();
  }

  /** Drops what hasn't been flushed. */
  @Override
  public void close() {
    // Kafka's producer won't close on a thread that Ctrl-C has interrupted.
    boolean interrupted = Thread.interrupted();
    producer.close(Duration.ZERO);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void throwIfFailed() {
    Exception cause = failure.get();
    if (cause != null) {
      throw Topics.explain(cause);
    }
  }
}
