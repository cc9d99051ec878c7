package dev.accrue.cli.faults;

import dev.accrue.schemas.TestKafka;
import dev.accrue.schemas.TestRegistry;
import dev.accrue.schemas.TestSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Sends payments, written by Avro's own writer, and counts each one that the broker confirms. */
final class Traffic implements AutoCloseable {
  static final String TOPIC = "payments";

  private static final int TICKS_PER_SECOND = 10;

  final Tally tally = new Tally();

  private final Cluster cluster;
  private final Random random;
  private final Producer<byte[], byte[]> producer;
  private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
  private volatile Function<Payment, byte[]> format = format(Payment.SCHEMA, Payment::values);
  private volatile int partitions;
  private Future<?> flow;

  Traffic(Cluster cluster, int partitions, long seed) {
    this.cluster = cluster;
    this.partitions = partitions;
    random = new Random(seed);
    cluster.createTopic(TOPIC, partitions);
    producer = producer(Map.of());
  }

  /** Registers a schema, and writes payments with it. */
  static Function<Payment, byte[]> format(Schema schema, Function<Payment, Object[]> values) {
    int id = TestSource.register(schema);
    return payment ->
        TestRegistry.frame(
            id, TestRegistry.body(schema, TestRegistry.record(schema, values.apply(payment))));
  }

  void switchTo(Function<Payment, byte[]> newFormat) {
    format = newFormat;
  }

  void spreadOver(int newPartitions) {
    partitions = newPartitions;
  }

  Producer<byte[], byte[]> producer(Map<String, Object> settings) {
    Map<String, Object> all = new HashMap<>(cluster.clientSettings());
    all.putAll(Map.of("batch.size", 1 << 17, "metadata.max.age.ms", 500));
    // A batch that a new partition refuses must not be overtaken, or it is retried for good.
    all.put("max.in.flight.requests.per.connection", 1);
    all.putAll(settings);
    return new KafkaProducer<>(all, new ByteArraySerializer(), new ByteArraySerializer());
  }

  void send(int events) {
    sendUncounted(producer, events).forEach(tally::add);
  }

  void send(Payment payment) {
    sendRaw(new ProducerRecord<>(TOPIC, 0, null, format.apply(payment)));
    tally.add(payment);
  }

  /** For payments that may never count, such as those of a transaction. */
  synchronized List<Payment> sendUncounted(Producer<byte[], byte[]> through, int events) {
    List<Payment> payments = new ArrayList<>();
    List<Future<?>> confirmations = new ArrayList<>();
    for (int i = 0; i < events; i++) {
      Payment payment = Payment.draw(random);
      payments.add(payment);
      confirmations.add(
          through.send(new ProducerRecord<>(TOPIC, i % partitions, null, format.apply(payment))));
    }
    through.flush();
    confirmations.forEach(TestKafka::await);
    return payments;
  }

  List<Payment> sendUncounted(int events) {
    return sendUncounted(producer, events);
  }

  void sendRaw(ProducerRecord<byte[], byte[]> record) {
    TestKafka.await(producer.send(record));
  }

  /** Keeps sending in the background until {@link #halt}. */
  void flow(int eventsPerSecond) {
    flow =
        clock.scheduleAtFixedRate(
            () -> send(eventsPerSecond / TICKS_PER_SECOND),
            0,
            1000 / TICKS_PER_SECOND,
            TimeUnit.MILLISECONDS);
  }

  /** Returns once all that was sent is counted. */
  void halt() {
    if (flow != null && !flow.cancel(false)) {
      TestKafka.await(flow);
    }
    flow = null;
    TestKafka.await(clock.submit(() -> {}));
  }

  @Override
  public void close() {
    clock.shutdownNow();
    producer.close(Duration.ZERO);
  }
}
