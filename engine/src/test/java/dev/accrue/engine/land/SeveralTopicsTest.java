package dev.accrue.engine.land;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.refresh.FullRefresh;
import dev.accrue.engine.stream.StreamService;
import dev.accrue.engine.stream.Visits;
import dev.accrue.schemas.TestKafka;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SeveralTopicsTest {
  @TempDir Path directory;

  private static void source(Visits visits, String topics) {
    visits.project.write(
        "models/sources.yml",
        """
        sources: [{name: site, tables: [{name: visits, meta: {accrue: {%s, format: json}}, columns: [
          {name: visitor, data_type: int64}, {name: seen, data_type: timestamp},
          {name: region, meta: {accrue: {from: topic}}}, {name: part, meta: {accrue: {from: partition}}}]}]}]
        """
            .formatted(topics));
    visits.model(
        "parts",
        "select region, part, count(*) as n from {{ source('site', 'visits') }} group by 1, 2");
  }

  private static void send(String topic, int partition, int count) {
    TestKafka.shared()
        .send(topic, partition, Collections.nCopies(count, "{\"visitor\": 1}".getBytes(UTF_8)));
  }

  private static List<List<Object>> table(Visits visits) {
    return visits.project.rows("select * from {{ ref('parts') }}");
  }

  @Test
  void topicsJoinAndLeaveAListAndEachEventCountsOnce() {
    String eu = TestKafka.shared().createTopic("eu", 2);
    String us = TestKafka.shared().createTopic("us", 1);
    String asia = TestKafka.shared().createTopic("asia", 3);
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      source(visits, "topic: [%s, %s]".formatted(eu, us));
      send(eu, 0, 3);
      send(us, 0, 5);
      send(asia, 2, 7);
      try (StreamService stream = visits.start()) {
        stream.awaitIdle();
        send(us, 0, 10);
        send(eu, 1, 1);
        TestKafka.shared().send(us, 0, List.of(new byte[] {'?'}));
        stream.awaitIdle();
      }
      assertThat(table(visits))
          .containsExactlyInAnyOrder(
              List.of(eu, 0L, 3L), List.of(eu, 1L, 1L), List.of(us, 0L, 15L));
      assertThat(visits.deadLetters("kafka_partition, kafka_offset")).hasToString("[[10000, 15]]");

      source(visits, "topic: [%s, %s, %s]".formatted(asia, us, eu));
      send(us, 0, 100);
      visits.catchUp();
      assertThat(table(visits))
          .containsExactlyInAnyOrder(
              List.of(eu, 0L, 3L),
              List.of(eu, 1L, 1L),
              List.of(us, 0L, 115L),
              List.of(asia, 2L, 7L));

      source(visits, "topic: [%s, %s]".formatted(asia, us));
      send(asia, 2, 20);
      assertThatThrownBy(visits::catchUp).hasMessageContaining("no longer among its own");
      FullRefresh.run(visits.workspace(), Set.of("parts"), Recovery.NONE);
      assertThat(table(visits))
          .containsExactlyInAnyOrder(
              List.of(eu, 0L, 3L),
              List.of(eu, 1L, 1L),
              List.of(us, 0L, 115L),
              List.of(asia, 2L, 27L));
    }
  }

  @Test
  void aRunningStreamTakesUpATopicThatComesToMatchItsPattern() {
    String first = TestKafka.shared().createTopic("matched", 1);
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      source(visits, "topic_pattern: '%s(-.*)?'".formatted(first));
      send(first, 0, 2);
      try (StreamService stream = visits.start()) {
        stream.awaitIdle();
        String second = TestKafka.shared().createTopic(first + "-new", 2);
        send(second, 1, 4);
        send(first, 0, 1);

        await()
            .atMost(Duration.ofMinutes(2))
            .untilAsserted(
                () ->
                    assertThat(table(visits))
                        .containsExactlyInAnyOrder(
                            List.of(first, 0L, 3L), List.of(second, 1L, 4L)));
      }
    }
  }
}
