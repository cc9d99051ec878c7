package dev.accrue.topology.stream;

import dev.accrue.topology.state.Changelog;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.StreamsConfig;
import org.jspecify.annotations.Nullable;

/** Writes to a generation's changelog before its application has first started. */
public final class ChangelogProducer implements AutoCloseable {
  private final String topic;
  private final Producer<byte[], byte[]> producer;
  private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();

  public ChangelogProducer(StreamSettings settings) {
    topic = settings.changelogTopic();
    Map<String, Object> properties =
        new StreamsConfig(StreamsProperties.of(settings))
            .getProducerConfigs(settings.applicationId() + "-backfill");
    properties.remove("transactional.id");
    properties.put("max.block.ms", 60_000);
    properties.put("retry.backoff.ms", 20);
    properties.put("delivery.timeout.ms", 120_000);
    // A partition that was just made may refuse a first request, which must not be overtaken.
    properties.put("max.in.flight.requests.per.connection", 1);
    producer =
        new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
  }

  public Changelog.Records to(int reducer) {
    return (key, value) -> {
      throwIfFailed();
      var unused =
          producer.send(
              new ProducerRecord<>(topic, reducer, key, value),
              (written, problem) -> failure.compareAndSet(null, problem));
    };
  }

  /** Returns once the broker has all that was sent. */
  public void finish() {
    producer.flush();
    throwIfFailed();
  }

  private void throwIfFailed() {
    Exception problem = failure.get();
    if (problem != null) {
      throw KafkaFailures.explain("can't write to topic " + topic, problem);
    }
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}
