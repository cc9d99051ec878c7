package dev.accrue.engine.land;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.accrue.compiler.project.Selection;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.yaml.Yaml;
import dev.accrue.engine.refresh.FullRefresh;
import dev.accrue.engine.run.Outcome;
import dev.accrue.engine.run.RunRequest;
import dev.accrue.engine.run.RunRequest.Task;
import dev.accrue.engine.run.Runner;
import dev.accrue.engine.stream.StreamService;
import dev.accrue.engine.stream.Visits;
import dev.accrue.engine.stream.Visits.Visit;
import dev.accrue.engine.verify.Verifier;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.bigquery.BigQueryStandIn;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

class ExternalTableTest {
  private static final String EXTERNAL =
      "land: external, partition_column: part, offset_column: pos";
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  @TempDir Path dir;

  @Test
  void aProjectMovesFromScheduledRunsToTheStreamWhileTheLoaderLags() throws Exception {
    moveToTheStream(Dialect.POSTGRES);
  }

  @Test
  @Tag("slow")
  @EnabledIfSystemProperty(named = "slow", matches = ".*")
  void andOnBigQuery() throws Exception {
    moveToTheStream(Dialect.BIGQUERY);
  }

  private void moveToTheStream(Dialect target) throws Exception {
    try (Visits visits = new Visits(dir, target)) {
      if (target == Dialect.BIGQUERY) {
        visits.project.write(
            "profiles.yml",
            Yaml.write(
                Map.of("test", Map.of("outputs", Map.of("dev", new BigQueryStandIn().profile())))));
        visits.project.write("accrue.yml", "publish_interval: 100ms\ndaily_budget: 100000000TB");
      }
      visits.withSourceOptions(EXTERNAL);
      visits.project.write(
          "models/pages.sql",
          "{{ config(materialized='incremental') }} select visitor, pages from {{ source('site', 'visits') }}");
      visits.model(
          "ranked",
          "select visitor, count(*) over (partition by visitor) as n from {{ source('site', 'visits') }}");
      Loader loader = new Loader(visits);
      loader.send(300);
      loader.write(loader.loadAllBut(60).subList(0, 5));
      run(visits, false);
      visits.assertCounts(visits.sent.subList(0, 240));
      loader.loadAllBut(30);
      AtomicBoolean reading = new AtomicBoolean(true);
      CompletableFuture<Void> reader =
          CompletableFuture.runAsync(() -> watchTotals(visits, reading));

      try (StreamService stream = visits.start()) {
        loader.send(100);
        loader.sendInvalid();
        loader.send(50);
        List<Loader.Row> rows = loader.loadAllBut(40);
        loader.write(rows.subList(0, 20));

        // The rollups count the topic, and the jobs what has been loaded.
        await()
            .atMost(PATIENCE)
            .untilAsserted(
                () -> {
                  visits.assertExact();
                  assertJobsHave(visits, visits.sent.subList(0, 410));
                });
        loader.write(rows.subList(10, 30));
        loader.loadAllBut(0);
        stream.awaitIdle();
        assertJobsHave(visits, visits.sent);
        assertThat(new Verifier(visits.workspace(), null).verify(model -> true))
            .hasSize(5)
            .allSatisfy(
                verdict -> {
                  assertThat(verdict.unchecked()).isNull();
                  assertThat(verdict.differs()).isFalse();
                });
      } finally {
        reading.set(false);
      }
      reader.get();

      visits.emptyTheTopic();
      run(visits, true);
      visits.assertExact();
      assertJobsHave(visits, visits.sent);
      assertThat(visits.deadLetters("kafka_partition")).hasSize(1);
      assertThat(visits.number("select count(*) from {{ source('site', 'visits') }}"))
          .isEqualTo(450 + 1 + 45);
    }
  }

  /** The table is always there, and its total never falls or passes what was sent. */
  private static void watchTotals(Visits visits, AtomicBoolean reading) {
    Warehouse warehouse = visits.workspace().warehouse();
    String sql =
        "select sum(visits) from "
            + warehouse.dialect().quote(visits.workspace().project().node("total").table());
    AtomicLong last = new AtomicLong(240);
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(20))
        .until(
            () -> {
              long total = ((Number) warehouse.query(sql).row(0).get(0)).longValue();
              assertThat(total).isBetween(last.getAndSet(total), 450L);
              return !reading.get();
            });
  }

  private static void assertJobsHave(Visits visits, List<Visit> loaded) {
    assertThat(visits.project.rows("select visitor, pages from {{ ref('pages') }}"))
        .containsExactlyInAnyOrderElementsOf(
            loaded.stream().map(visit -> List.<Object>of(visit.visitor(), visit.pages())).toList());
    assertThat(visits.number("select count(*) from {{ ref('ranked') }}")).isEqualTo(loaded.size());
  }

  @Test
  void aTableWithAGapOrWithOffsetsThatGoBackIsNamedBeforeAnyTableChanges() throws Exception {
    try (Visits visits = new Visits(dir, Dialect.DUCKDB)) {
      visits.withSourceOptions("land: external");
      Loader loader = new Loader(visits);
      Loader.Row skipped = loader.send(30).get(10);
      loader.skip(skipped);
      loader.loadAllBut(0);
      assertThatThrownBy(visits::start)
          .hasMessageContainingAll("no column _kafka_partition", "accrue import site.visits");

      visits.withSourceOptions(EXTERNAL);
      assertThatThrownBy(visits::start)
          .hasMessageContaining("a gap in partition 1: it lacks the offset 3");

      Visit other = new Visit(99, LocalDate.of(2024, 1, 1), 1);
      loader.write(List.of(skipped, new Loader.Row(2, 4, other)));
      assertThatThrownBy(visits::start)
          .hasMessageContaining("go back in partition 2: it has different rows with the offset 4");

      visits.execute("update {{ source('site', 'visits') }} set pos = 500 where visitor = 99");
      assertThatThrownBy(visits::start)
          .hasMessageContaining("go back in partition 2: it has the offset 500");

      visits.execute("delete from {{ source('site', 'visits') }} where visitor = 99");
      visits.execute("update {{ source('site', 'visits') }} set pages = pages + 100");
      assertThatThrownBy(visits::start)
          .hasMessageContainingAll("partition 0 at offset 9", "has pages = 10");
      assertThat(visits.workspace().warehouse().list("main")).isEmpty();
    }
  }

  @Test
  void aGapThatOpensLaterHoldsTheSourceUntilItIsFilledOrAccepted() throws Exception {
    try (Visits visits = new Visits(dir, Dialect.DUCKDB)) {
      visits.withSourceOptions(EXTERNAL);
      Loader loader = new Loader(visits);
      try (StreamService stream = visits.start()) {
        Loader.Row late = loader.send(30).get(0);
        loader.skip(late);
        loader.loadAllBut(0);
        assertThatThrownBy(stream::awaitIdle)
            .hasMessageContaining("a gap in partition 0: it lacks the offset 0");

        loader.write(List.of(late));
        await().atMost(PATIENCE).ignoreExceptions().untilAsserted(stream::awaitIdle);
        visits.assertExact();
      }
      Loader.Row lost = loader.send(30).get(4);
      loader.skip(lost);
      loader.loadAllBut(0);
      assertThatThrownBy(visits::catchUp).hasMessageContaining("a gap in partition 1");

      FullRefresh.run(visits.workspace(), Visits.MODELS, new Recovery(true, null));
      visits.sent.remove(lost.visit());
      visits.catchUp();
      visits.assertExact();
    }
  }

  @Test
  void aSecondTargetStreamsFromTheRawTableOfTheFirst() {
    try (Visits visits = new Visits(dir, Dialect.DUCKDB)) {
      String profile =
          "test: {target: %s, outputs: {prod: {type: duckdb, path: w.duckdb, schema: prod}, dev: {type: duckdb, path: w.duckdb, schema: dev}}}";
      visits.withSourceOptions("land: \"{{ true if target.name == 'prod' else 'external' }}\"");
      visits.project.write("profiles.yml", profile.formatted("prod"));
      visits.send(200);
      visits.catchUp();
      visits.emptyTheTopic();

      try (StreamService production = visits.start()) {
        visits.project.write("profiles.yml", profile.formatted("dev"));
        visits.send(100);
        visits.catchUp();
        visits.assertExact();
        production.awaitIdle();
      }
      assertThat(visits.number("select count(*) from site.visits")).isEqualTo(300);
      assertThat(visits.number("select sum(visits) from prod.total")).isEqualTo(300);
    }
  }

  private static void run(Visits visits, boolean fullRefresh) throws InterruptedException {
    List<Outcome> outcomes = new ArrayList<>();
    new Runner(visits.workspace(), RunRequest.of(Task.RUN, Selection.ALL, fullRefresh))
        .run(outcomes::add);
    assertThat(outcomes).isNotEmpty().allSatisfy(outcome -> assertThat(outcome.problem()).isNull());
  }
}
