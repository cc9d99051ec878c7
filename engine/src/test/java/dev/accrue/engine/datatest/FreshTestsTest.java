package dev.accrue.engine.datatest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Maps;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.datatest.DataTest.Status;
import dev.accrue.engine.stream.StreamService;
import dev.accrue.engine.stream.Visits;
import dev.accrue.engine.stream.Visits.Visit;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FreshTestsTest {
  private static final LocalDate DAY = LocalDate.of(2024, 1, 1);

  @TempDir Path dir;

  @Test
  void theStreamTestsChangedRowsAndTellsWhenATestFailsAndPassesAgain() {
    try (Visits visits = new Visits(dir, Dialect.POSTGRES)) {
      visits.model(
          "latest",
          "select * from {{ ref('total') }} where visits < 1000 qualify rank() over (partition by visitor order by visits) = 1");
      visits
          .project
          .write("accrue.yml", "dialect: bigquery\npublish_interval: 100ms\ntest_interval: 100ms")
          .write("tests/never_two.sql", "select * from {{ ref('total') }} where visits = 2")
          .write(
              "tests/left_out.sql",
              "{{ config(meta={'accrue': {'stream': false}}) }} select * from {{ ref('total') }}")
          .write("tests/broken.sql", "select nothing from {{ ref('total') }}")
          .write(
              "models/tests.yml",
              """
              models:
                - name: total
                  columns: [{name: visitor, data_tests: [{unique: {name: one_row}}]}]
                - name: latest
                  columns:
                    - name: visits
                      data_tests: [{accepted_values: {name: few, values: [1, 3], quote: false, severity: warn}}]
              """);
      try (StreamService stream = visits.start()) {
        visit(visits, stream, 1);
        assertThat(results(visits)).containsOnlyKeys("never_two", "broken", "one_row", "few");
        assertThat(results(visits).get("broken").message()).contains("nothing");

        // The first build's own changes may call for one more look at whole tables.
        AtomicLong visitor = new AtomicLong(2);
        await()
            .atMost(Duration.ofMinutes(1))
            .untilAsserted(
                () -> {
                  visit(visits, stream, visitor.getAndIncrement());
                  assertThat(Stream.of("never_two", "few", "one_row").map(results(visits)::get))
                      .extracting(TestStatus::status, TestStatus::onChangedRows)
                      .containsExactly(
                          tuple(Status.PASS, true),
                          tuple(Status.PASS, true),
                          tuple(Status.PASS, false));
                });

        // From here on nobody waits for the stream, so it runs the tests by itself.
        visits.send(List.of(new Visit(1, DAY, 1), new Visit(2, DAY, 1)));
        awaitResults(visits, tuple(Status.FAIL, 2L), tuple(Status.WARN, 1L));
        assertThat(visits.project.reporter().text()).contains("the test never_two of total finds");

        visits.send(List.of(new Visit(1, DAY, 1), new Visit(2, DAY, 1)));
        awaitResults(visits, tuple(Status.PASS, 0L), tuple(Status.PASS, 0L));
      }
    }
  }

  private static void visit(Visits visits, StreamService stream, long visitor) {
    visits.send(List.of(new Visit(visitor, DAY, 1)));
    stream.awaitIdle();
  }

  private static void awaitResults(Visits visits, Tuple neverTwo, Tuple few) {
    await()
        .atMost(Duration.ofMinutes(2))
        .untilAsserted(
            () ->
                assertThat(Stream.of("never_two", "few").map(results(visits)::get))
                    .extracting(TestStatus::status, TestStatus::failures)
                    .containsExactly(neverTwo, few));
  }

  private static Map<String, TestStatus> results(Visits visits) {
    return Maps.uniqueIndex(FreshTests.status(visits.workspace()), TestStatus::test);
  }
}
