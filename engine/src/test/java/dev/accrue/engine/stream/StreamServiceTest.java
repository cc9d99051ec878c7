package dev.accrue.engine.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.GenerationState;
import dev.accrue.engine.generation.RawTable;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.TestKafka;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class StreamServiceTest {
  private static final LocalDate LONG_AGO = LocalDate.of(2001, 2, 3);

  @TempDir Path directory;

  @Test
  void oneLateEventChangesOneRowInEachRollupAndNothingReadsTheRawTable() {
    try (Visits visits = new Visits(directory, Dialect.POSTGRES)) {
      visits.send(2000);
      visits.catchUp();
      List<Integer> staged = new CopyOnWriteArrayList<>();
      visits.project.wrapWarehouse(
          Intercepted.by(
              (method, arguments, proceed) -> {
                if (method.equals("stage")) {
                  staged.add(((Batch) arguments.get(1)).size());
                }
                return proceed.call();
              }));

      visits.send(List.of(new Visits.Visit(7, LONG_AGO, 1)));
      visits.catchUp();

      assertThat(staged).as("the raw table and three rollups").containsExactly(1, 1, 1, 1);
      visits.assertExact();
      // The server counts every scan, and has them all once the connections have ended.
      visits.project.close();
      String statistics =
          " from pg_stat_user_tables where schemaname = 'site' and relname = 'visits'";
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> visits.number("select n_tup_ins" + statistics) == 2001);
      assertThat(visits.number("select seq_tup_read + coalesce(idx_tup_fetch, 0)" + statistics))
          .isZero();
      assertThat(
              visits.project.rows(
                  "select model from "
                      + visits.workspace().controlSchema()
                      + ".freshness where published_at > now() - interval '1 hour' order by 1"))
          .containsExactly(List.of("daily"), List.of("monthly"), List.of("total"));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void lostCommitsAndLostRepliesCountNothingTwice(Dialect target) {
    try (Visits visits = new Visits(directory, target)) {
      ThreadLocal<AtomicInteger> commits = ThreadLocal.withInitial(AtomicInteger::new);
      AtomicInteger faults = new AtomicInteger();
      visits.project.wrapWarehouse(
          Intercepted.by(
              (method, arguments, proceed) -> {
                int turn = method.equals("commit") ? commits.get().getAndIncrement() % 3 : 2;
                Object result = turn == 0 ? null : proceed.call();
                if (turn < 2) {
                  faults.incrementAndGet();
                  throw new OutageException("the connection broke", null);
                }
                return result;
              }));
      try (StreamService stream = visits.start()) {
        for (int round = 0; round < 3; round++) {
          visits.send(300);
          stream.awaitIdle();
        }
      }
      assertThat(faults.get()).isGreaterThanOrEqualTo(4);
      visits.assertExact();
      assertThat(visits.number("select count(*) from {{ source('site', 'visits') }}"))
          .isEqualTo(900);
    }
  }

  @Test
  void onlyAChangedFamilyIsRebuiltAndARemovedModelKeepsItsTable() throws IOException {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.model(
          "by_pages",
          "select pages, count(*) as visits from {{ source('site', 'visits') }} group by 1");
      visits.send(500);
      visits.catchUp();
      List<String> before = visits.generations();

      visits.daily("true -- only a comment\n");
      assertThat(Generations.pendingRebuilds(visits.workspace())).isEmpty();
      visits.daily("pages > 4");
      assertThat(Generations.pendingRebuilds(visits.workspace())).containsOnlyKeys(Visits.MODELS);
      visits.send(500);
      visits.catchUp();
      visits.assertCounts(visits.sent.stream().filter(visit -> visit.pages() > 4).toList());
      assertThat(visits.generations()).hasSize(2).filteredOn(before::contains).hasSize(1);

      Files.delete(directory.resolve("models/by_pages.sql"));
      visits.catchUp();
      assertThat(visits.number("select sum(visits) from by_pages")).isEqualTo(1000);
      assertThat(visits.generations()).hasSize(1).doesNotContainAnyElementsOf(before);
      assertThat(TestKafka.await(TestKafka.shared().admin().listTopics().names()))
          .noneMatch(topic -> before.stream().anyMatch(topic::contains));
      assertThat(visits.workspace().warehouse().list("main"))
          .extracting(TableName::name)
          .containsExactlyInAnyOrder("daily", "monthly", "total", "by_pages");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void aSourceColumnChangesItsTypeBelowAView(Dialect target) throws IOException {
    try (Visits visits = new Visits(directory, target)) {
      String source = Files.readString(directory.resolve("models/sources.yml"));
      Consumer<String> pagesAs =
          type -> {
            visits.project.write(
                "models/sources.yml",
                source.replace("pages, data_type: int64", "pages, data_type: '" + type + "'"));
            Workspace workspace = visits.workspace();
            RawTable.ensure(workspace.control(), workspace.compiled().source("site.visits"));
          };
      pagesAs.accept("int64");
      visits.execute("create view on_top as select pages from site.visits");
      pagesAs.accept("numeric(3, 0)");
      visits.execute("insert into site.visits (pages) values (999)");
      pagesAs.accept("numeric(9, 0)");
      visits.execute("insert into site.visits (pages) values (1000000)");
      assertThat(visits.number("select sum(pages) from on_top")).isEqualTo(1_000_999);
    }
  }

  @ParameterizedTest
  @CsvSource({"lander, bad", "fold, bad", "lander, 5"})
  void aNewColumnRebuildsOnlyIfItsReadersWouldDisagree(String heldUp, String score)
      throws IOException {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.send(100);
      visits.catchUp();
      List<String> before = visits.generations();
      String event =
          "{\"visitor\": 1, \"seen\": \"" + LONG_AGO + "\", \"score\": \"" + score + "\"}";
      TestKafka.shared().send(visits.topic(), 0, List.of(event.getBytes(UTF_8)));
      if (heldUp.equals("lander")) {
        foldWithoutLanding(visits, 101);
      } else {
        try (StreamSession session = StreamSession.open(visits.workspace())) {
          session.landAll(SourceState.keyOf(visits.workspace().compiled().source("site.visits")));
        }
      }

      addScore(visits);
      visits.catchUp();

      boolean isDeadLetter = heldUp.equals("lander") && score.equals("bad");
      if (!isDeadLetter) {
        visits.sent.add(new Visits.Visit(1, LONG_AGO, 0));
      }
      visits.assertExact();
      assertThat(visits.deadLetters("reason")).hasSize(isDeadLetter ? 1 : 0);
      assertThat(visits.generations().equals(before)).isEqualTo(score.equals("5"));
    }
  }

  private static void foldWithoutLanding(Visits visits, long events) {
    AtomicBoolean isDown = new AtomicBoolean(true);
    visits.project.wrapWarehouse(
        Intercepted.by(
            (method, arguments, proceed) -> {
              if (isDown.get() && Thread.currentThread().getName().contains("landing")) {
                throw new OutageException("the connection broke", null);
              }
              return proceed.call();
            }));
    try (StreamService unused = visits.start()) {
      await()
          .atMost(Duration.ofMinutes(1))
          .pollInSameThread()
          .until(() -> visits.number("select sum(visits) from total") == events);
    }
    isDown.set(false);
  }

  @Test
  void aKeyThatChangesManyTimesBetweenTwoCommitsIsStagedOnce() throws IOException {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.project.write("accrue.yml", "dialect: bigquery\npublish_interval: 1h\nreducers: 3\n");
      try (StreamService stream = visits.start()) {
        GenerationState state = visits.workspace().control().read().generations().get(0);
        assertThat(state.published().reducers()).hasSize(3);
        try (Topics topics = new Topics(TestKafka.shared().settings())) {
          for (int pack = 0; pack < 3; pack++) {
            visits.send(List.of(new Visits.Visit(7, LONG_AGO, 1)));
            await()
                .atMost(Duration.ofMinutes(1))
                .until(
                    () ->
                        topics
                            .groups()
                            .committed(state.generation().applicationId())
                            .get(visits.topic())
                            .reached(visits.topicEnd()));
          }
        }
        stream.awaitIdle();
      }
      visits.assertExact();
      assertThat(StreamStatus.read(visits.workspace()).tables())
          .extracting(table -> table.last().rows())
          .containsExactly(1L, 1L, 1L);
    }
  }

  @Test
  void aRunningFoldTakesUpANewColumnAndNeedsNoRebuild() throws IOException {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB);
        StreamService stream = visits.start()) {
      visits.send(100);
      stream.awaitIdle();
      List<String> before = visits.generations();
      addScore(visits);
      try (StreamSession session = StreamSession.open(visits.workspace())) {
        session.attachSources();
      }
      String event = "{\"visitor\": 1, \"seen\": \"" + LONG_AGO + "\", \"score\": \"bad\"}";
      TestKafka.shared().send(visits.topic(), 0, List.of(event.getBytes(UTF_8)));
      visits.send(100);
      stream.awaitIdle();

      visits.assertExact();
      assertThat(visits.deadLetters("reason")).hasSize(1);
      assertThat(visits.generations()).isEqualTo(before);
    }
  }

  @Test
  void aRunAddsANewColumnAndLeavesReadingItToTheNextStart() throws IOException {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      RawTable.ensure(
          visits.workspace().control(), visits.workspace().compiled().source("site.visits"));
      addScore(visits);
      StreamedSource source = visits.workspace().compiled().source("site.visits");

      RawTable.addColumns(visits.workspace().control(), source);

      assertThat(visits.number("select count(score) from site.visits")).isZero();
      SourceState known =
          visits.workspace().control().source(SourceState.keyOf(source)).require().value();
      assertThat(known.definition().columns()).hasSize(3);
    }
  }

  private void addScore(Visits visits) throws IOException {
    visits.project.write(
        "models/sources.yml",
        Files.readString(directory.resolve("models/sources.yml"))
            + "          - {name: score, data_type: int64}\n");
  }

  @Test
  void aSourceTableOfTheUsersIsLeftAlone() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.execute("create schema site; create table site.visits as select 42 as answer");
      assertThatThrownBy(visits::catchUp)
          .hasMessageContainingAll("didn't create it", "accrue import", "land: false");
      assertThat(visits.number("select answer from site.visits")).isEqualTo(42);
    }
  }

  @Test
  void aSourceThatBeginsToLandGetsTheEventsThatWereOnlyCounted() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.withoutLanding();
      visits.send(300);
      visits.catchUp();
      visits.assertExact();
      assertThat(visits.workspace().warehouse().list("site")).isEmpty();

      visits.withLanding();
      visits.send(100);
      visits.catchUp();
      visits.assertExact();
      assertThat(visits.number("select count(*) from {{ source('site', 'visits') }}"))
          .isEqualTo(400);
    }
  }
}
