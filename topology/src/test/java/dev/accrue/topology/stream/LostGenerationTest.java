package dev.accrue.topology.stream;

import static dev.accrue.schemas.TestKafka.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.schemas.TestKafka;
import dev.accrue.topology.Sale;
import dev.accrue.topology.Sales;
import dev.accrue.topology.StateLostException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What Kafka has lost stops the stream with its cause; nothing is reset or made anew. */
class LostGenerationTest {
  private final Admin admin = TestKafka.shared().admin();
  private Generation generation;
  private TopicPartition first;

  @BeforeEach
  void create(@TempDir Path directory) {
    generation =
        new Generation(Sales.single(List.of(0), Accumulator.Kind.COUNT, SqlType.INT64), directory);
    generation.create(Map.of(0, 1L));
    generation.send(0, Collections.nCopies(5, Sale.of(1, 1)));
    first = new TopicPartition(generation.topic, 0);
  }

  @AfterEach
  void close() {
    generation.close();
  }

  private void assertStops(String reason) {
    assertThat(Generation.awaitFailure(generation.start()))
        .isInstanceOf(StateLostException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void eventsDeletedBeforeTheyWereRead() {
    await(admin.deleteRecords(Map.of(first, RecordsToDelete.beforeOffset(3))).all());

    assertStops("offsets 1 to 2 of partition 0");
  }

  @Test
  void expiredOffsets() {
    await(admin.deleteConsumerGroups(List.of(generation.settings().applicationId())).all());

    assertStops("offsets in topic " + generation.topic + " are gone");
  }

  @Test
  void offsetsThatSomeoneReset() {
    try (FamilyStream unused = generation.start()) {
      generation.awaitOffset(0, 5);
    }
    String group = generation.settings().applicationId();
    await(admin.alterConsumerGroupOffsets(group, Map.of(first, new OffsetAndMetadata(2))).all());

    assertStops("went back to offset 2");
  }

  @Test
  void offsetsMovedToTheEndBeforeTheFirstPack() {
    String group = generation.settings().applicationId();
    await(admin.alterConsumerGroupOffsets(group, Map.of(first, new OffsetAndMetadata(5))).all());
    assertStops("offsets 1 to 4 of partition 0 never arrived");
  }

  @Test
  void aChangelogMadeAnew() {
    String changelog = generation.settings().changelogTopic();
    await(admin.deleteTopics(List.of(changelog)).all());
    await(admin.createTopics(List.of(new NewTopic(changelog, 2, (short) 1))).all());

    assertStops("changelog topic has been emptied");
  }

  @Test
  void deletingTwiceLeavesNothingBehind() {
    StreamSettings settings = generation.settings();

    GenerationTopics.delete(admin, settings);
    GenerationTopics.delete(admin, settings);

    assertThat(await(admin.listGroups().all()))
        .noneMatch(group -> group.groupId().equals(settings.applicationId()));
    assertStops("topic " + settings.shuffleTopic() + " doesn't exist");
    assertThat(await(admin.listTopics().names())).doesNotContainAnyElementsOf(settings.ownTopics());
  }
}
