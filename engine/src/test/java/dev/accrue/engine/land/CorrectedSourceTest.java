package dev.accrue.engine.land;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.refresh.DeadLetterReplay;
import dev.accrue.engine.stream.StreamService;
import dev.accrue.engine.stream.Visits;
import dev.accrue.schemas.TestKafka;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Retyping columns and replaying dead letters, once the topic has lost the events. */
class CorrectedSourceTest {
  @TempDir Path directory;

  private static void source(Visits visits, String columns) {
    visits.project.write(
        "models/sources.yml",
        """
        sources: [{name: site, tables: [{name: visits, meta: {accrue: {topic: %s, format: json}}, columns: [
          {name: visitor, data_type: int64}, {name: seen, data_type: timestamp}, %s]}]}]
        """
            .formatted(visits.topic(), columns));
  }

  private static void send(Visits visits, String... events) {
    TestKafka.shared()
        .send(
            Arrays.stream(events)
                .map(
                    event ->
                        new ProducerRecord<byte[], byte[]>(
                            visits.topic(), 0, null, event.replace('\'', '"').getBytes(UTF_8)))
                .peek(record -> record.headers().add("shop", "eu".getBytes(UTF_8)))
                .toList());
  }

  private static DeadLetterReplay.Result replay(Visits visits) {
    var workspace = visits.workspace();
    return new DeadLetterReplay(workspace).run(workspace.compiled().sources()).get(0);
  }

  private static String table(Visits visits) {
    return visits.project.rows("select * from {{ ref('spent') }} order by 1").toString();
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void whatARetypedColumnAcceptsCountsOnce(Dialect target) {
    String shop = "{name: shop, meta: {accrue: {from: header.shop}}}, ";
    try (Visits visits = new Visits(directory, target)) {
      visits.model(
          "spent",
          "select shop, count(*) as n, cast(sum(paid) * 10 as int64) as dimes from {{ source('site', 'visits') }} group by 1");
      source(
          visits,
          shop
              + "{name: paid, data_type: int64}, {name: due, data_type: int64}, {name: item, data_type: 'struct<a int64>'}");
      send(
          visits,
          "{'paid': 1, 'due': 86400, 'item': {'a': null}}",
          "[{'paid': 2}, {'paid': 0.5}, {'paid': 'free'}]",
          "{'paid': 1.5}");
      visits.catchUp();
      assertThat(table(visits)).isEqualTo("[[eu, 2, 30]]");
      visits.emptyTheTopic();

      source(visits, shop + "{name: paid, data_type: numeric}, {name: due, data_type: bool}");
      assertThatThrownBy(visits::catchUp)
          .hasMessageContainingAll("due", "'86400' is not a valid boolean");

      source(
          visits,
          shop
              + "{name: paid, data_type: numeric}, {name: due, data_type: date, meta: {accrue: {unit: seconds}}},"
              + "{name: item, data_type: 'struct<a int64, b string>'}");
      assertThat(replay(visits)).isEqualTo(new DeadLetterReplay.Result("site.visits", 2, 1));
      assertThat(table(visits)).isEqualTo("[[eu, 4, 50]]");
      assertThat(
              visits.project.rows(
                  "select due from {{ source('site', 'visits') }} where item is not null"))
          .hasToString("[[1970-01-02]]");
      assertThat(visits.deadLetters("kafka_offset, kafka_index, generation"))
          .hasToString("[[1, 2, null]]");

      assertThat(replay(visits)).isEqualTo(new DeadLetterReplay.Result("site.visits", 0, 1));
      send(visits, "{'paid': 0.1}");
      visits.catchUp();
      assertThat(table(visits)).isEqualTo("[[eu, 5, 51]]");
    }
  }

  @Test
  void aRunningStreamGoesOnThroughAReplayAndTellsOfAnEmptyColumn() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.model("spent", "select count(*) as n from {{ source('site', 'visits') }}");
      source(visits, "{name: paid, data_type: int64}, {name: cuopon, data_type: string}");
      send(visits, "{'paid': 1, 'coupon': 'x'}", "{'paid': 'free'}");
      try (StreamService stream = visits.start()) {
        stream.awaitIdle();
        assertThat(visits.project.reporter().text())
            .contains("column cuopon of site.visits is NULL", "did you mean 'coupon'");

        source(visits, "{name: paid, data_type: string}");
        send(visits, "{'paid': 2}");
        assertThat(replay(visits).replayed()).isEqualTo(1);
        send(visits, "{'paid': 'later'}");
        stream.awaitIdle();
      }
      assertThat(table(visits)).isEqualTo("[[4]]");
      assertThat(visits.project.rows("select paid from {{ source('site', 'visits') }}"))
          .containsExactlyInAnyOrder(List.of("1"), List.of("2"), List.of("free"), List.of("later"));
      assertThat(visits.deadLetters("reason")).isEmpty();
    }
  }
}
