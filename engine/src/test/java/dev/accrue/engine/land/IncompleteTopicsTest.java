package dev.accrue.engine.land;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.stream.StreamSession;
import dev.accrue.engine.stream.Visits;
import dev.accrue.schemas.TestKafka;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A topic that may lack events of its source is refused before anything is counted. */
class IncompleteTopicsTest {
  @TempDir Path directory;

  @Test
  void aCompactedTopicIsRefusedUnlessThatIsAllowed() throws IOException {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      String topic = visits.topic() + "-compacted";
      TestKafka.await(
          TestKafka.shared()
              .admin()
              .createTopics(
                  List.of(
                      new NewTopic(topic, 1, (short) 1)
                          .configs(Map.of("cleanup.policy", "compact"))))
              .all());
      visits.moveTo(topic);
      await()
          .untilAsserted(
              () ->
                  assertThatThrownBy(visits::catchUp)
                      .hasMessageContainingAll("is compacted", "allow_compaction"));

      Path sources = directory.resolve("models/sources.yml");
      Files.writeString(
          sources,
          Files.readString(sources)
              .replace("format: json", "format: json, allow_compaction: true"));
      try (StreamSession session = StreamSession.open(visits.workspace())) {
        session.attachSources();
      }
      assertThat(visits.workspace().control().read().sources()).hasSize(1);
    }
  }

  @ParameterizedTest
  @CsvSource({"11, 2025-01-01, has 11 rows", "1, 2023-01-01, has 1 rows from before"})
  void aLoadersTableWithMoreHistoryThanTheTopicIsRefused(int rows, String day, String finding) {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.withoutLanding();
      visits.send(10);
      visits.execute(
          "create schema site; create table site.visits as select 1 as visitor, timestamptz '%s' as seen, 1 as pages from range(%d)"
              .formatted(day, rows));
      assertThatThrownBy(visits::catchUp)
          .hasMessageContainingAll("land: false", finding, "accrue import");
      assertThat(visits.generations()).isEmpty();
    }
  }
}
