package dev.accrue.topology.stream;

import static dev.accrue.schemas.TestKafka.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.type.Batch;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.topology.Sale;
import dev.accrue.topology.Sales;
import dev.accrue.topology.SalesOracle;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.processor.internals.StreamThread;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FamilyStreamTest {
  @TempDir Path directory;
  private Generation generation;
  private final Random random = new Random(7);
  private final List<Sale> sent = new ArrayList<>();

  @BeforeEach
  void create() {
    generation = new Generation(Sales.family(1), directory);
    generation.create(Map.of());
  }

  @AfterEach
  void close() {
    generation.close();
  }

  private void send(int partition, int count) {
    List<Sale> events = Sale.random(random, count, 300);
    sent.addAll(events);
    generation.send(partition, events);
  }

  private void assertCounted(int partition, long offset) {
    SalesOracle.assertMatches(generation.awaitOffset(partition, offset), sent);
  }

  @Test
  void goesOnAfterARestartAndAfterLosingItsDirectory() throws IOException {
    send(0, 2_000);
    try (FamilyStream first = generation.start()) {
      assertCounted(0, 2_000);
      assertThat(first.waitingFor()).isEmpty();
    }
    assertThat(directory).isDirectoryRecursivelyContaining("glob:**.sst");

    send(1, 500);
    try (FamilyStream unused = generation.start()) {
      assertCounted(1, 500);
    }

    Utils.delete(directory.resolve("a").toFile());
    send(0, 500);
    generation.start();
    assertCounted(0, 2_500);
  }

  /** Holds a poll of events until its thread is told to stop, so they are queued but not folded. */
  public static final class HoldPoll implements ConsumerInterceptor<byte[], byte[]> {
    static final AtomicReference<String> TOPIC = new AtomicReference<>("");

    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
      if (records.records(TOPIC.get()).iterator().hasNext()) {
        TOPIC.set("");
        StreamThread thread = (StreamThread) Thread.currentThread();
        Awaitility.await().atMost(Generation.PATIENCE).until(() -> !thread.isRunning());
      }
      return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void configure(Map<String, ?> properties) {}

    @Override
    public void close() {}
  }

  @Test
  void dyingRightAfterACommitWithABatchQueuedLosesNothing() {
    Map<String, Object> holding =
        Map.of("main.consumer.interceptor.classes", List.of(HoldPoll.class));
    FamilyStream first = generation.start(generation.settings("a", holding), Sale::decoder);
    send(0, 10);
    assertCounted(0, 10);
    HoldPoll.TOPIC.set(generation.topic);
    generation.sendAtOnce(0, remember(Sale.random(random, 50, 300)), true);
    Awaitility.await().atMost(Generation.PATIENCE).until(() -> HoldPoll.TOPIC.get().isEmpty());

    first.close();

    GenerationCheck check = new GenerationCheck(generation.kafka.admin(), generation.settings());
    assertThat(check.committedOffsets().get(new TopicPartition(generation.topic, 0)).offset())
        .isEqualTo(10);
    generation.start();
    assertCounted(0, 61);
  }

  private List<Sale> remember(List<Sale> events) {
    sent.addAll(events);
    return events;
  }

  @Test
  void anOutageInMidTransactionIsRiddenOutAndCountsNothingTwice() {
    AtomicBoolean isDown = new AtomicBoolean(true);
    // Nothing is committed before the outage, though packs have been sent.
    Map<String, Object> slow = Map.of("commit.interval.ms", 1_000, "max.poll.records", 100);
    send(0, 600);
    FamilyStream stream =
        generation.start(generation.settings("a", slow), () -> failingLater(isDown));

    Awaitility.await().atMost(Generation.PATIENCE).until(() -> stream.waitingFor().isPresent());
    assertThat(stream.waitingFor()).contains("the registry is down");
    isDown.set(false);

    assertCounted(0, 600);
  }

  private static EventDecoder failingLater(AtomicBoolean isDown) {
    EventDecoder decoder = Sale.decoder();
    return new EventDecoder() {
      private int events;

      @Override
      public void add(ConsumerRecord<byte[], byte[]> record, Listener listener) {
        if (++events > 350 && isDown.get()) {
          throw new OutageException("the registry is down", null);
        }
        decoder.add(record, listener);
      }

      @Override
      public Batch take() {
        return decoder.take();
      }
    };
  }

  @Test
  void progressPassesAbortedEventsAndTheirMarkers() {
    generation.sendAtOnce(0, remember(Sale.random(random, 20, 5)), true);
    generation.sendAtOnce(0, Sale.random(random, 20, 5), false);
    generation.sendAtOnce(1, Sale.random(random, 5, 5), false);

    generation.start();

    assertCounted(0, 42);
    assertCounted(1, 6);
  }

  @Test
  void aSecondInstanceAndAnAddedPartitionTakeTheirShare() {
    FamilyStream first = generation.start();
    send(0, 300);
    assertCounted(0, 300);

    FamilyStream second = generation.start(generation.settings("b", Map.of()), Sale::decoder);
    await(
        generation
            .kafka
            .admin()
            .createPartitions(Map.of(generation.topic, NewPartitions.increaseTo(3)))
            .all());
    Awaitility.await()
        .atMost(Generation.PATIENCE)
        .until(() -> second.state() == FamilyStream.State.RUNNING);
    send(2, 300);
    assertCounted(2, 300);

    first.close();
    send(0, 300);
    assertCounted(0, 600);
  }

  @Test
  void aPollEndsAtItsByteLimitAndTheNextGoesOn() {
    send(0, 200);
    Map<String, Object> properties = new HashMap<>(generation.kafka.settings());
    properties.put("auto.offset.reset", "earliest");
    List<Integer> sizes = new ArrayList<>();
    TopicPartition partition = new TopicPartition(generation.topic, 0);
    try (var consumer = BatchingConsumer.create(properties, generation.topic, 2_000, false, 1)) {
      consumer.assign(List.of(partition));
      consumer.seek(partition, 0);
      while (consumer.position(partition) < 200) {
        consumer
            .poll(Generation.PATIENCE)
            .forEach(
                batch -> sizes.add(BatchingConsumer.takeBatch(batch.headers()).records().size()));
      }
    }

    assertThat(sizes).allMatch(size -> size < 25);
    assertThat(sizes.stream().mapToInt(size -> size).sum()).isEqualTo(200);
  }
}
