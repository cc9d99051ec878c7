package dev.accrue.engine.jobs;

import static dev.accrue.engine.jobs.TestProjects.SOURCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.job.HiddenTable;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.verify.Verdict;
import dev.accrue.engine.verify.Verifier;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Warehouse;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a job must not do: lose history, stop at one event, or write after it is overtaken. */
class JobSafetyTest extends JobsFixture {
  private static final String NUMBER = "cast(case when id = 13 then 'x' else '1' end as integer)";

  @Test
  void anEventThatFailsLeavesTheOthersOfItsRecord() {
    project()
        .model("appended", TABLE, "select id, " + NUMBER + " as n from EVENTS")
        .model("rebuilt", TABLE, "select id, sum(" + NUMBER + ") over () as n from EVENTS");
    start(1);
    stream.send(SOURCE, List.of("[{\"id\": 2}, {\"id\": 3}, {\"id\": 13}, {\"id\": 4}]"));
    stream.jobs().drain();

    for (String model : List.of("appended", "rebuilt")) {
      assertThat(ids(model)).as(model).containsExactly(1L, 2L, 3L, 4L);
      assertThat(deadLetters(model)).as(model).containsExactly(1L);
    }
  }

  @Test
  void pendingNotesOfTheFirstReleaseAreApplied() {
    project().model("appended", TABLE, "select id from EVENTS");
    start(1);
    send(2);
    Warehouse warehouse = test.workspace().warehouse();
    String notes =
        "select table_schema || '.' || table_name from information_schema.columns where column_name = '_kafka_index' and starts_with(table_name, '%s')";
    warehouse.execute(
        "alter table %s drop column _kafka_index"
            .formatted(warehouse.query(notes.formatted(Notes.PREFIX)).rows().get(0).get(0)));
    stream.restart();
    send(3);
    stream.jobs().drain();

    assertThat(ids("appended")).containsExactly(1L, 2L, 3L);
    assertThat(status("appended").last().job()).isEqualTo("append");
  }

  @Test
  void viewWhoseTemplateQueriesEventsFollowsThem() {
    project()
        .model(
            "highest",
            "materialized='view'",
            """
            {% set query %}select coalesce(max(id), 0) from EVENTS{% endset %}
            select {{ run_query(query).rows[0][0] if execute else 0 }}::bigint as id""")
        .model("below", TABLE, "select id from {{ ref('highest') }}");
    start(1);
    send(7);
    stream.jobs().drain();

    assertThat(ids("highest")).containsExactly(7L);
    assertThat(ids("below")).containsExactly(7L);
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void anEventThatFailsIsSetAsideByEachKindOfJob(Dialect target) {
    project(target)
        .model("appended", TABLE, "select id, " + NUMBER + " as n from EVENTS")
        .model(
            "merged",
            TABLE,
            "select id, sum(" + NUMBER + ") over (partition by id) as n from EVENTS")
        .model("rebuilt", TABLE, "select id, sum(" + NUMBER + ") over () as n from EVENTS")
        .model("spared", TABLE, "select id from (select id, " + NUMBER + " from EVENTS) as e");
    start(1, 13);
    send(2, 13, 3);
    stream.jobs().drain();
    Workspace workspace = test.workspace();
    new Jobs(workspace).fullRefresh(workspace.project().node("appended"));

    for (String model : List.of("appended", "merged", "rebuilt")) {
      assertThat(ids(model)).as(model).containsExactly(1L, 2L, 3L);
      assertThat(deadLetters(model)).as(model).containsExactly(1L, 3L);
    }
    assertThat(status("merged").last().job()).isEqualTo("merge");
    assertThat(ids("spared")).hasSize(5);
    assertThat(new Verifier(workspace, null).verify(model -> true))
        .hasSize(4)
        .allSatisfy(
            verdict ->
                assertThat(verdict)
                    .extracting(Verdict::differing, Verdict::unchecked)
                    .containsExactly(0L, null));

    model("appended", TABLE, FACTS);
    stream.restart();
    stream.jobs().drain();
    assertThat(ids("appended")).hasSize(5);
    assertThat(deadLetters("appended")).isEmpty();
  }

  @Test
  void aFailureOfAWholeGroupOrOfMostEventsBlamesNoEvent() {
    project(Dialect.POSTGRES)
        .model("ratio", TABLE, "select id, 1 / (sum(id) over (partition by id)) as r from EVENTS")
        .model("wrong", TABLE, "select id, " + NUMBER + " as n from EVENTS");
    stream = new SteppedStream(test);
    send(IntStream.range(0, 20).map(i -> i == 0 ? 0 : 13).toArray());

    assertThatThrownBy(stream.jobs()::drain).hasMessageContaining("could not be updated");
    assertThat(status("ratio").message()).contains("by zero");
    assertThat(status("wrong").message()).contains("\"x\"");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "count(*)       | 5 | true",
        "count(*)       | 1 | false",
        "sum(amount)    | 5 | true",
        "sum(amount)    | 1 | false",
        "min(amount)    | 0 | true",
        "median(amount) | 7 | true",
        "median(amount) | 1 | false"
      })
  void aTableWithTheSameKeysMayHoldHistoryInItsValues(String measure, int kept, boolean holds) {
    project()
        .model(
            "totals",
            "materialized='incremental', unique_key='id', meta={'accrue': {'stream': false}}",
            "select id, " + measure + " as n from EVENTS group by id");
    test.workspace()
        .warehouse()
        .execute("create table totals as select 1::bigint as id, " + kept + "::bigint as n");
    start(1, 1);

    assertThat(status("totals").last().job()).isEqualTo(holds ? "as_written" : "rebuild");
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void deletedRawRowsStopEachRebuildThatNobodyAskedFor(Dialect target) {
    String joined = "select id, plan from EVENTS cross join USERS";
    project(target)
        .model("edited", TABLE, FACTS)
        .model("joined", TABLE, joined)
        .model("ranked", TABLE, "select id, rank() over (order by id) as place from EVENTS")
        .model("untouched", TABLE, FACTS);
    Warehouse warehouse = test.workspace().warehouse();
    warehouse.execute("create schema app; create table app.users as select 'free' as plan");
    start(1, 2, 3);
    deleteFromRaw(3, "id < 3");
    model("edited", TABLE, "select id from EVENTS");
    warehouse.execute("update app.users set plan = 'paid'");
    stream.restart();
    send(4);

    assertThatThrownBy(stream.jobs()::drain).hasMessageContaining("without losing history");
    assertThat(ids("untouched")).containsExactly(1L, 2L, 3L, 4L);
    Workspace workspace = test.workspace();
    for (String model : List.of("edited", "joined", "ranked")) {
      assertThat(ids(model)).as(model).containsExactly(1L, 2L, 3L);
      assertThat(status(model).message())
          .contains("rows have been deleted", "--full-refresh --select " + model);
      new Jobs(workspace).fullRefresh(workspace.project().node(model));
    }
    send(5);
    stream.jobs().drain();
    assertThat(ids("ranked")).containsExactly(3L, 4L, 5L);
  }

  @Test
  void afterRawRowsAreDeletedOnlyTheKeysThatLackThemStop() {
    project()
        .model(
            "numbered",
            TABLE,
            "select id, row_number() over (partition by id) as place from EVENTS");
    start(1, 1, 2);
    deleteFromRaw(3, "id = 1");
    send(2, 3);
    stream.jobs().drain();
    assertThat(ids("numbered")).containsExactly(1L, 1L, 2L, 2L, 3L);

    send(1);
    assertThatThrownBy(stream.jobs()::drain)
        .hasMessageContaining("can't be updated without losing history");
    assertThat(ids("numbered")).containsExactly(1L, 1L, 2L, 2L, 3L);
  }

  @Test
  void anEditThatMakesANewStepDoesNotShortenItsModel() {
    String counts =
        "select id, count(*) as n from (select id, lag(id) over (partition by amount order by %s) as earlier from EVENTS) as e where earlier > 0 group by id";
    project().model("counts", TABLE, counts.formatted("id"));
    start(1, 2, 3);
    deleteFromRaw(3, "id < 3");
    model("counts", TABLE, counts.formatted("id desc"));
    stream.restart();

    assertThatThrownBy(stream.jobs()::drain).hasMessageContaining("counts can't be rebuilt");
    assertThat(ids("counts")).containsExactly(2L, 3L);
    Workspace workspace = test.workspace();
    assertThat(workspace.warehouse().list(workspace.controlSchema()))
        .filteredOn(table -> table.name().startsWith(HiddenTable.PREFIX))
        .hasSize(2);
  }

  /** The ledger is first told of the events so far, as a lander would. */
  private void deleteFromRaw(int landed, String condition) {
    Workspace workspace = test.workspace();
    workspace
        .control()
        .landed(SourceState.keyOf(workspace.compiled().source(SOURCE)))
        .create(
            Landed.startingAt("topic", Offsets.NONE)
                .movedTo(new Offsets(Map.of(0, (long) landed)), true, landed, 0, Instant.now()));
    workspace.warehouse().execute("delete from app.events where " + condition);
  }

  @Test
  void aWriterOfAnEarlierEpochNeitherRunsJobsNorTakesThemBack() {
    project().model("facts", TABLE, FACTS);
    start(1);
    Jobs earlier = stream.jobs();
    stream.restart();
    send(2);
    assertThatThrownBy(earlier::drain).hasMessageContaining("another process");
    new Jobs(test.workspace()).runDue();

    assertThat(ids("facts")).containsExactly(1L);
    assertThat(status("facts").message()).isNull();
    assertThatThrownBy(() -> earlier.prepare(1)).isInstanceOf(OvertakenException.class);
    stream.jobs().drain();
    assertThat(ids("facts")).containsExactly(1L, 2L);
  }

  @ParameterizedTest
  @ValueSource(strings = {TABLE, "materialized='incremental', unique_key='id', full_refresh=false"})
  void aRunThatIsOvertakenHalfWayLeavesTheTableAlone(String config) {
    project().model("ranked", config, "select id, rank() over (order by id) as place from EVENTS");
    start(1);
    stream.restart();
    send(2);
    onCommit =
        commit ->
            () -> {
              Object started = commit.call();
              onCommit = Function.identity();
              stream.restartJobs();
              return started;
            };
    stream.jobs().runDue();

    assertThat(ids("ranked")).containsExactly(1L);
    Workspace workspace = test.workspace();
    assertThat(workspace.warehouse().list("main")).hasSize(1);
    stream.jobs().drain();
    assertThat(ids("ranked")).containsExactly(1L, 2L);
  }

  @Test
  void theLedgerAloneTellsHowEachJobStands() {
    project()
        .model("staged", "materialized='view'", FACTS)
        .model("facts", TABLE, "select id from @staged")
        .model("broken", TABLE, "select " + NUMBER + " as n from @facts");
    start(1);
    send(13);
    assertThatThrownBy(stream.jobs()::drain).hasMessageContaining("broken");

    Ledger ledger = test.workspace().warehouse().ledger(test.workspace().controlSchema());
    assertThat(JobRoster.read(ledger))
        .extracting(
            job ->
                "%s %s %s %s"
                    .formatted(
                        job.model(),
                        job.upstream().get(0).name(),
                        job.error(ledger).isPresent(),
                        job.lastRun(ledger).map(JobStatus.Run::job).orElse("none")))
        .containsExactly(
            "staged events false none", "facts events false append", "broken facts true rebuild");
  }

  private List<Object> deadLetters(String model) {
    return test
        .workspace()
        .warehouse()
        .query(
            "select kafka_offset from %s.dead_letters where models = '%s' order by 1"
                .formatted(test.workspace().controlSchema(), model))
        .rows()
        .stream()
        .map(row -> row.get(0))
        .toList();
  }
}
