package dev.accrue.engine.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.jobs.JobStatus.Phase;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.Writer;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobsTest extends JobsFixture {
  @Test
  void aRowByRowModelReadsOnlyTheNewEventsHoweverLate() {
    project()
        .model(
            "facts",
            "materialized='incremental'",
            FACTS
                + " {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}");
    start(5);
    statements.clear();
    send(1, 1);
    stream.jobs().drain();

    assertThat(ids("facts")).containsExactly(1L, 1L, 5L);
    assertThat(statements).isNotEmpty().noneMatch(sql -> sql.contains("\"app\".\"events\""));
  }

  @Test
  void onlyTheChangedKeysAreRewritten() {
    project()
        .model(
            "typical",
            TABLE,
            "select id, median(amount) as typical, random() as mark from EVENTS group by id");
    start(1, 2);
    List<List<Object>> before = test.rows("select mark from {{ ref('typical') }} order by id");
    send(2);
    stream.jobs().drain();

    List<List<Object>> after = test.rows("select mark from {{ ref('typical') }} order by id");
    assertThat(after.get(0)).isEqualTo(before.get(0));
    assertThat(after.get(1)).isNotEqualTo(before.get(1));
  }

  @Test
  void aChangeToMostRowsIsARebuild() {
    project()
        .model("typical", TABLE, "select id, median(amount) as typical from EVENTS group by id");
    start(IntStream.range(0, 1500).toArray());
    send(IntStream.range(0, 100).toArray());
    stream.jobs().drain();
    assertThat(status("typical").last().job()).isEqualTo("merge");

    send(IntStream.range(0, 1000).toArray());
    stream.jobs().drain();
    assertThat(status("typical").last().job()).isEqualTo("rebuild");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCrashAtAnyCommitLosesAndRepeatsNothing(boolean afterCommitting) {
    project()
        .model("facts", TABLE, FACTS)
        .model(
            "ranked", TABLE, "select id, row_number() over (partition by id) as place from @facts");
    stream = new SteppedStream(test);
    List<Long> sent = new ArrayList<>();
    // The first rounds cut the first build short, and the later ones an update.
    for (int fatal : new int[] {1, 2, 4, 9, 1, 2, 3, 4, 9}) {
      AtomicInteger commits = new AtomicInteger();
      sent.add((long) sent.size());
      send(sent.size() - 1);
      onCommit =
          commit ->
              commits.incrementAndGet() != fatal
                  ? commit
                  : () -> {
                    if (afterCommitting) {
                      commit.call();
                    }
                    throw new IllegalStateException("killed");
                  };
      if (fatal < 9) {
        assertThatThrownBy(stream.jobs()::drain).hasMessage("killed");
        stream.restart();
      } else {
        stream.jobs().drain();
        assertThat(ids("facts")).isEqualTo(sent);
        assertThat(ids("ranked")).isEqualTo(sent);
      }
      onCommit = Function.identity();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void eventsThatLandWhileAJobRunsAreAppliedOnce(Dialect target) {
    project(target).model("facts", TABLE, FACTS);
    stream = new SteppedStream(test);
    AtomicInteger next = new AtomicInteger();
    for (int pass = 0; pass < 3; pass++) {
      onCommit =
          commit ->
              () -> {
                Object result = commit.call();
                send(next.getAndIncrement());
                return result;
              };
      stream.jobs().drain();
    }
    onCommit = Function.identity();
    stream.jobs().drain();

    assertThat(ids("facts")).hasSize(6).doesNotHaveDuplicates();
  }

  @Test
  void aJobThatAnotherProcessHasOvertakenChangesNothing() {
    project().model("facts", TABLE, FACTS);
    start(1);
    stream.restart();
    send(2);
    AtomicInteger commits = new AtomicInteger();
    onCommit =
        commit -> {
          if (commits.incrementAndGet() == 2) {
            new Jobs(test.workspace()).drain();
            send(3);
          }
          return commit;
        };
    stream.jobs().runDue();

    assertThat(ids("facts")).containsExactly(1L, 2L);
    stream.jobs().drain();
    assertThat(ids("facts")).containsExactly(1L, 2L, 3L);
  }

  @Test
  void aFailingJobHoldsUpNothingElseAndShowsInStatus() {
    project()
        .model(
            "broken",
            TABLE,
            "select id, cast(case when median(id) = 13 then 'x' else '1' end as integer) as n from EVENTS group by id")
        .model("counts", TABLE, "select id, count(*) as n from EVENTS group by id")
        .model("facts", TABLE, FACTS);
    start(1);
    send(13);

    assertThatThrownBy(stream.jobs()::drain).hasMessageContaining("broken could not be updated");
    assertThat(ids("counts")).containsExactly(1L, 13L);
    assertThat(ids("facts")).containsExactly(1L, 13L);
    assertThat(ids("broken")).containsExactly(1L);
    assertThat(status("broken").phase()).isEqualTo(Phase.FAILING);
    assertThat(status("broken").message()).contains("'x'");

    model("broken", TABLE, FACTS);
    stream.restart();
    stream.jobs().drain();
    assertThat(ids("broken")).containsExactly(1L, 13L);
    assertThat(status("broken").phase()).isEqualTo(Phase.CURRENT);
  }

  @Test
  void aChangedViewRebuildsWhatReadsItAndACommentDoesNot() {
    project()
        .model("staged", "materialized='view'", FACTS)
        .model("facts", TABLE, "select id from @staged");
    start(1, 2);
    model("facts", TABLE, "-- the facts\nSELECT  id\nFROM @staged");
    assertThat(new Jobs(test.workspace()).pendingRebuilds()).isEmpty();

    model("staged", "materialized='view'", FACTS + " where id > 1");
    assertThat(new Jobs(test.workspace()).pendingRebuilds()).containsOnlyKeys("facts");
    stream.restart();
    stream.jobs().drain();
    assertThat(ids("facts")).containsExactly(2L);
    assertThat(ids("staged")).containsExactly(2L);
  }

  @Test
  void aRemovedModelKeepsItsTableAndCatchesUpWhenItReturns() throws IOException {
    project().model("facts", TABLE, FACTS);
    start(1);
    assertThat(stream.jobs().ownedModels()).containsExactly("facts");
    Files.delete(directory.resolve("models/facts.sql"));
    stream.restart();
    send(2);
    Workspace workspace = test.workspace();
    assertThat(workspace.warehouse().list(workspace.controlSchema()))
        .noneMatch(table -> Notes.keyIn(table).isPresent());
    assertThat(test.rows("select count(*) from facts")).containsExactly(List.of(1L));

    model("facts", TABLE, FACTS);
    stream.restart();
    stream.jobs().drain();
    assertThat(ids("facts")).containsExactly(1L, 2L);
  }

  @Test
  void anIncrementalTablesOlderRowsAreNeverRebuiltAway() {
    project()
        .model(
            "facts",
            "materialized='incremental', unique_key='id', meta={'accrue': {'stream': false}}",
            FACTS);
    test.workspace()
        .warehouse()
        .execute("create table facts as select 100::bigint as id, 1::bigint as amount");
    start(1, 2);

    assertThat(ids("facts")).containsExactly(1L, 2L, 100L);
    assertThat(status("facts").message()).contains("holds rows that its SELECT doesn't give");
    assertThat(test.reporter().text()).contains("--full-refresh --select facts");

    Workspace workspace = test.workspace();
    new Jobs(workspace).fullRefresh(workspace.project().node("facts"));
    send(3);
    stream.jobs().drain();
    assertThat(ids("facts")).containsExactly(1L, 2L, 3L);
    assertThat(status("facts").last().job()).isEqualTo("merge");
  }

  @Test
  void aTableThatSomeoneElseReplacedOrDroppedIsMadeAgain() {
    project().model("facts", TABLE, FACTS);
    start(1);
    send(2);
    test.workspace()
        .warehouse()
        .execute("create or replace table facts as select id, amount from app.events");
    stream.jobs().drain();
    assertThat(ids("facts")).containsExactly(1L, 2L);

    test.workspace().warehouse().execute("drop table facts");
    stream.jobs().drain();
    assertThat(ids("facts")).containsExactly(1L, 2L);
  }

  @Test
  void aModelOfTheClockIsUpdatedWithNoEvents() {
    project()
        .model("aged", TABLE, "select id, now() - timestamptz '2020-01-01' as age from EVENTS")
        .model(
            "dated",
            TABLE,
            "select id, random() as mark from EVENTS where year(current_date) > 2000");
    start(1);
    List<List<Object>> aged = test.rows("select * from {{ ref('aged') }}");
    List<List<Object>> dated = test.rows("select * from {{ ref('dated') }}");
    stream.jobs().drain();

    assertThat(test.rows("select * from {{ ref('aged') }}")).isNotEqualTo(aged);
    assertThat(test.rows("select * from {{ ref('dated') }}")).isEqualTo(dated);
  }

  @Test
  void jobsWaitForTheirIntervalButNotWhenDrained() {
    project().model("facts", TABLE, FACTS);
    test.write("accrue.yml", "publish_interval: 1h");
    stream = new SteppedStream(test);
    send(1);
    stream.jobs().runDue();
    send(2);
    stream.jobs().runDue();

    assertThat(ids("facts")).containsExactly(1L);
    assertThat(status("facts"))
        .extracting(JobStatus::phase, JobStatus::pending)
        .containsExactly(Phase.PENDING, 1L);
    stream.jobs().drain();
    assertThat(ids("facts")).containsExactly(1L, 2L);
  }

  @Test
  void aJobThatWasBilledWaitsForTheBudgetAcrossARestart() {
    project().model("facts", TABLE, FACTS);
    onCommit =
        commit ->
            () ->
                ((Optional<?>) commit.call())
                    .map(Writer.Committed.class::cast)
                    .map(
                        done ->
                            new Writer.Committed(done.entry(), new Work(0, 1L << 30), done.jobs()));
    start(1);
    stream.restart();
    send(2);
    stream.jobs().runDue();

    assertThat(ids("facts")).containsExactly(1L);
    assertThat(status("facts").last().bytesBilled()).isEqualTo(2L << 30);
  }

  @Test
  void sqlThatCannotBeAnalysedIsRebuiltWhenAnyInputChanges() {
    project()
        .model(
            "joined",
            TABLE,
            "select id, plan from EVENTS positional join (select * from USERS using sample 100%)");
    Warehouse warehouse = test.workspace().warehouse();
    warehouse.execute("create schema app; create table app.users as select 'free' as plan");
    start(1);
    warehouse.execute("update app.users set plan = 'paid'");
    stream.jobs().drain();

    assertThat(test.workspace().compiled().placement("joined").reason())
        .contains("can't be analysed");
    assertThat(test.rows("select * from {{ ref('joined') }}")).containsExactly(List.of(1L, "paid"));
  }

  @Test
  void textIsOrderedAsThePostgresDatabaseOrdersIt() throws SQLException {
    String word = "case when amount + id = 2 then 'a' else 'B' end";
    project(Dialect.POSTGRES)
        .model("first", TABLE, "select amount, min(" + word + ") as word from EVENTS group by 1");
    assertThat(test.workspace().compiled().placement("first").runsIn()).hasToString("stream");
    try (Connection connection = TestPostgres.shared().connect("postgres");
        Statement statement = connection.createStatement()) {
      statement.execute(
          "create database english template template0 locale_provider icu icu_locale 'en'");
    }
    test.close();
    TestProjects.usePostgres(test, "english");
    start(2);
    send(1);
    stream.jobs().drain();

    assertThat(status("first").last().job()).isEqualTo("merge");
    assertThat(test.rows("select word from {{ ref('first') }}")).containsExactly(List.of("a"));
  }

  @Test
  void withoutRawEventsAViewIsLeftOutAndATableFails() throws IOException {
    project()
        .model("staged", "materialized='view'", FACTS)
        .model("counts", TABLE, "select id, count(*) as n from @staged group by id");
    String sources = Files.readString(directory.resolve("models/sources.yml"));
    test.write("models/sources.yml", sources.replace("\"topic\"", "\"land\": false, \"topic\""));
    start(1);
    assertThat(ids("counts")).containsExactly(1L);
    assertThat(test.reporter().text()).contains("warning: staged can't be built");

    model("facts", TABLE, "select id from @staged");
    stream.restart();
    assertThatThrownBy(stream.jobs()::drain)
        .hasMessageContaining("the events of app.events aren't kept");
  }
}
