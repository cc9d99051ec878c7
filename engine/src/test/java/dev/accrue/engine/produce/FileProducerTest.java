package dev.accrue.engine.produce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.schemas.TestKafka;
import dev.accrue.schemas.TestRegistry;
import dev.accrue.schemas.TestSource;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileProducerTest {
  private static final Schema SCHEMA = TestSource.holding("'long'");
  private static final String ROWS =
      LongStream.range(0, 10_000)
          .mapToObj(n -> n + "\n")
          .collect(Collectors.joining("", "v\n", ""));

  @TempDir Path directory;

  @Test
  void rowsArriveInANewTopicAsAvroWouldWriteThem() throws IOException {
    try (TestWorkspace test = project("produce-new", ", schema_file: event.avsc")) {
      assertThat(send(test.write("rows.csv", ROWS), "rows.csv").events()).isEqualTo(10_000);
      assertThat(values("produce-new"))
          .containsExactlyInAnyOrderElementsOf(
              LongStream.range(0, 10_000).mapToObj(n -> expected("produce-new", n)).toList());
    }
  }

  @Test
  void badLastRowMeansThatNothingIsSentOrRegistered() {
    try (TestWorkspace test = project("produce-bad", ", schema_file: event.avsc")) {
      assertThatThrownBy(() -> send(test.write("rows.csv", ROWS + "ten\n"), "rows.csv"))
          .hasMessageContaining("rows.csv:10002: column 'v': 'ten'");
      assertThat(TestKafka.await(TestKafka.shared().admin().listTopics().names()))
          .doesNotContain("produce-bad");
      assertThat(TestRegistry.shared().client().latest("produce-bad-value")).isEmpty();
      assertThat(test.workspace().stateDirectory()).isDirectoryNotContaining("glob:**.spool");
    }
  }

  @Test
  void avroFileGivesItsSchemaToATopicWithoutOne() throws IOException {
    try (TestWorkspace test = project("produce-avro", "")) {
      try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>())) {
        writer
            .create(SCHEMA, directory.resolve("rows.avro").toFile())
            .append(TestRegistry.record(SCHEMA, 7L));
      }
      send(test, "rows.avro");
      assertThat(values("produce-avro")).containsExactly(expected("produce-avro", 7));
    }
  }

  private TestWorkspace project(String topic, String settings) {
    return TestWorkspace.in(directory)
        .write("event.avsc", SCHEMA.toString())
        .write(
            "models/sources.yml",
            "sources: [{name: raw, tables: [{name: events, meta: {accrue: {topic: "
                + topic
                + settings
                + "}}}]}]");
  }

  private FileProducer.Sent send(TestWorkspace test, String file) throws IOException {
    return FileProducer.send(test.workspace(), "raw.events", directory.resolve(file), file);
  }

  private static String expected(String topic, long value) {
    return HexFormat.of().formatHex(TestRegistry.shared().event(topic, SCHEMA, value));
  }

  private static List<String> values(String topic) {
    List<String> values = new ArrayList<>();
    try (KafkaConsumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(
            TestKafka.shared().settings(),
            new ByteArrayDeserializer(),
            new ByteArrayDeserializer())) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(topic).stream()
              .map(p -> new TopicPartition(topic, p.partition()))
              .toList();
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      long total = consumer.endOffsets(partitions).values().stream().mapToLong(end -> end).sum();
      await()
          .atMost(Duration.ofMinutes(1))
          .pollInterval(Duration.ofMillis(1))
          .pollInSameThread()
          .until(
              () -> {
                consumer
                    .poll(Duration.ofMillis(100))
                    .forEach(r -> values.add(HexFormat.of().formatHex(r.value())));
                return values.size() == total;
              });
    }
    return values;
  }
}
