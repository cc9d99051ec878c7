package dev.accrue.engine.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.generation.GenerationState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.refresh.FullRefresh;
import dev.accrue.engine.topic.LossCheck;
import dev.accrue.engine.topic.Topics;
import dev.accrue.schemas.TestKafka;
import dev.accrue.topology.StateLostException;
import dev.accrue.topology.stream.StreamSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is lost in Kafka stops the tables, which are then rebuilt if the raw table allows it. */
class LostStateTest {
  @TempDir Path directory;

  @Test
  void offsetsThatWereMovedForwardCauseARebuild() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.send(100);
      visits.catchUp();
      visits.send(100);
      skipToTheEnd(visits);
      visits.catchUp();
      visits.assertExact();
      assertThat(visits.project.reporter().text()).contains("stopped");
    }
  }

  @Test
  void aModelThatCannotBeBuiltDoesNotKeepTheOthersFromTheirRebuild() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.model(
          "ratio",
          "select pages, count(*) / sum(pages) as ratio from {{ source('site', 'visits') }} group by 1");
      visits.send(100);
      visits.send(List.of(new Visits.Visit(1, LocalDate.of(2024, 1, 1), 0)));
      assertThatThrownBy(visits::catchUp).hasMessageContaining("ratio");
      visits.send(100);
      skipToTheEnd(visits);
      assertThatThrownBy(visits::catchUp).hasMessageContaining("zero");
      visits.assertExact();
    }
  }

  @Test
  void aGapInTheChangesIsRefusedAndWithoutRawEventsTheTablesStayStopped() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.withoutLanding();
      visits.send(100);
      visits.catchUp();
      visits.emptyTheTopic();
      List<Visits.Visit> counted = List.copyOf(visits.sent);
      // As if the changes of the last ten events had been aborted.
      GenerationState state = only(visits);
      Offsets earlier =
          new Offsets(
              Maps.transformValues(
                  state.published().lowest().byPartition(), offset -> offset - 10));
      visits
          .workspace()
          .control()
          .published(state.generation())
          .update(
              now ->
                  now.movedTo(
                      now.changes(),
                      Collections.nCopies(now.reducers().size(), earlier),
                      Offsets.NONE,
                      now.at()));
      visits.send(100);

      assertThatThrownBy(visits::catchUp).hasMessageContaining("--accept-lost-events");
      visits.assertCounts(counted);
      assertThat(StreamStatus.read(visits.workspace()).troubles())
          .singleElement()
          .asString()
          .contains("has stopped", "changes are missing", "--accept-lost-events");
    }
  }

  @Test
  void theLastChangesAreMissedAlthoughNoneFollowsThem() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB);
        Topics topics = new Topics(TestKafka.shared().settings())) {
      visits.send(100);
      visits.catchUp();
      GenerationState state = only(visits);
      StreamSettings settings = state.generation().settings(Map.of(), directory, "");
      Offsets read = topics.end(topics.describe(settings.changesTopic()).orElseThrow());
      Offsets received = state.published().lowest();
      visits.send(100);

      LossCheck check = new LossCheck(topics, settings);
      check.requireNothingLost(received, read, true);
      // The folds merely haven't read the new events.
      check.requireNothingLost(received, read, true);
      skipToTheEnd(visits);
      assertThatThrownBy(() -> check.requireNothingLost(received, read, true))
          .isInstanceOf(StateLostException.class)
          .hasMessageContaining("arrived only up to");
    }
  }

  @Test
  void onlyAFullRefreshGivesUpTheHistoryOfDeletedRawRows() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.send(200);
      visits.catchUp();
      visits.execute("delete from site.visits where visitor < 10");
      visits.daily("pages > 0");
      assertThatThrownBy(visits::catchUp)
          .hasMessageContainingAll("deleted from the raw table", "--full-refresh");
      visits.assertExact();

      FullRefresh.run(visits.workspace(), Visits.MODELS, Recovery.NONE);
      visits.daily("pages > 1");
      visits.catchUp();
      visits.assertCounts(
          visits.sent.stream()
              .filter(visit -> visit.visitor() >= 10 && visit.pages() > 1)
              .toList());
    }
  }

  private static GenerationState only(Visits visits) {
    return Iterables.getOnlyElement(visits.workspace().control().read().generations());
  }

  private static void skipToTheEnd(Visits visits) {
    Map<TopicPartition, OffsetAndMetadata> ends = new HashMap<>();
    visits
        .topicEnd()
        .byPartition()
        .forEach(
            (partition, end) ->
                ends.put(
                    new TopicPartition(visits.topic(), partition), new OffsetAndMetadata(end)));
    String group = only(visits).generation().applicationId();
    await()
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptions()
        .untilAsserted(
            () ->
                TestKafka.await(
                    TestKafka.shared().admin().alterConsumerGroupOffsets(group, ends).all()));
  }
}
