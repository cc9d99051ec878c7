package dev.accrue.engine.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.project.Selection;
import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.materialize.BatchWindow;
import dev.accrue.engine.run.DbtProject.Setting;
import dev.accrue.engine.run.RunRequest.Task;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each model selects from a seed, which the test rewrites between runs. */
class IncrementalTest {
  @TempDir Path dir;
  private DbtProject project;

  private void start(Setting setting, String config, String csv) {
    project = new DbtProject(dir, setting);
    model(config, "*");
    load(csv);
  }

  private void model(String config, String columns) {
    project.write(
        "models/m.sql",
        "{{ config(materialized='incremental', "
            + config
            + ") }} select "
            + columns
            + " from {{ ref('fresh') }}");
  }

  private DbtProject seed(String csv) {
    return project.write("seeds/fresh.csv", csv.replace(' ', '\n'));
  }

  private List<String> load(String csv) {
    return seed(csv).build().rows("m");
  }

  @AfterEach
  void close() {
    project.close();
  }

  @ParameterizedTest
  @EnumSource
  void appendAddsRowsByColumnName(Setting setting) {
    start(setting, "incremental_strategy='append'", "id,n 1,10");
    assertThat(load("n,id,extra 11,1,x")).containsExactlyInAnyOrder("1,10", "1,11");
  }

  @ParameterizedTest
  @EnumSource
  void mergeOverwritesTheListedColumnsAndMatchesNullKeys(Setting setting) {
    start(
        setting,
        "incremental_strategy='merge', unique_key=['id', 'Kind'], merge_update_columns=['n']",
        "id,kind,n,note 1,a,10,old 2,,20,old ,,30,old 0,a,40,old");
    assertThat(load("id,kind,n,note 1,a,11,new 2,,21,new ,,31,new ,a,51,new"))
        .containsExactlyInAnyOrder(
            "1,a,11,old", "2,null,21,old", "null,null,31,old", "0,a,40,old", "null,a,51,new");
  }

  @ParameterizedTest
  @EnumSource
  void mergeRefusesTwoNewRowsForOneOldRow(Setting setting) {
    start(setting, "incremental_strategy='merge', unique_key='id'", "id,n 1,10");
    assertThat(seed("id,n 1,11 1,12 2,20").failureOf("m")).startsWith("models/m.sql");
    assertThat(project.rows("m")).containsExactly("1,10");
  }

  @ParameterizedTest
  @EnumSource
  void predicatesNarrowWhichOldRowsMatch(Setting setting) {
    String rest = ", unique_key='id', incremental_predicates=['DBT_INTERNAL_DEST.n >= 20']";
    start(setting, "incremental_strategy='merge'" + rest, "id,n 1,10 2,20");
    assertThat(load("id,n 1,11 2,21")).containsExactlyInAnyOrder("1,10", "1,11", "2,21");
    model("incremental_strategy='delete+insert'" + rest, "*");
    assertThat(load("id,n 1,12 2,22")).containsExactlyInAnyOrder("1,10", "1,11", "1,12", "2,22");
  }

  @ParameterizedTest
  @EnumSource
  void deleteInsertReplacesWholeKeysEvenOfAnExpression(Setting setting) {
    start(
        setting,
        "incremental_strategy='delete+insert', unique_key='lower(id)'",
        "id,n A,1 a,2 b,3 ,4");
    assertThat(load("id,n a,5 a,6 ,7")).containsExactlyInAnyOrder("a,5", "a,6", "b,3", "null,7");
  }

  @ParameterizedTest
  @EnumSource
  void dynamicOverwriteReplacesThePartitionsThatHaveNewRows(Setting setting) {
    start(
        setting,
        "incremental_strategy='insert_overwrite', partition_by={'field': 'd', 'granularity': 'month'}",
        "d,n 2024-01-31,1 2024-02-01,2 2024-02-29,3 2024-03-01,4 ,5");
    assertThat(load("d,n 2024-02-10,6 ,7"))
        .containsExactlyInAnyOrder("2024-01-31,1", "2024-02-10,6", "2024-03-01,4", "null,7");
  }

  @ParameterizedTest
  @EnumSource
  void staticOverwriteEmptiesListedPartitionsAndRefusesRowsOfOthers(Setting setting) {
    start(
        setting,
        """
        incremental_strategy='insert_overwrite', partition_by={'field': 'd'},
        partitions=["'2024-01-02'", "date '2024-01-03'"]""",
        "d,n 2024-01-01,1 2024-01-02,2 2024-01-03,3");
    assertThat(seed("d,n 2024-01-01,6 2024-01-03,4 2024-01-04,5").failureOf("m"))
        .contains("2 rows outside its 'partitions'", "d = 2024-01-01");
    assertThat(seed("d,n 2024-01-03,4 ,5").failureOf("m")).contains("d = NULL");
    assertThat(project.rows("m"))
        .containsExactlyInAnyOrder("2024-01-01,1", "2024-01-02,2", "2024-01-03,3");
    assertThat(load("d,n 2024-01-03,4")).containsExactlyInAnyOrder("2024-01-01,1", "2024-01-03,4");
  }

  @ParameterizedTest
  @EnumSource
  void noValueIsRoundedByAChangeOfType(Setting setting) {
    String sync = "on_schema_change='sync_all_columns'";
    start(setting, sync, "id,n,t,gone 1,2.5,2024-01-01T10:00:00,x");
    List<String> before = project.rows("m");
    assertThat(seed("id,n,t 2,3,2024-01-02T10:00:00").failureOf("m"))
        .contains("the column n from", "change 1 of its old values");
    assertThat(seed("id,n,t 2,3.5,2024-01-02").failureOf("m")).contains("the column t from");
    assertThat(seed("id,n,t,gone 2,3.5,2024-01-02T10:00:00,7").failureOf("m"))
        .contains("the column gone from");
    model("", "*");
    assertThat(seed("id,n,t,gone 2.5,3.5,2024-01-02T10:00:00,y").failureOf("m"))
        .contains("the column id from", "change 1 of its new values");
    assertThat(project.rows("m")).isEqualTo(before);

    assertThat(load("id,n,t,gone 2.0,3.5,2024-01-02T10:00:00,y")).hasSize(2);
  }

  @ParameterizedTest
  @EnumSource
  void microbatchRedoesOnlyTheLookback(Setting setting) {
    project =
        new DbtProject(dir, setting)
            .write("seeds/p.yml", "seeds: [{name: fresh, config: {event_time: t}}]");
    model(
        "incremental_strategy='microbatch', event_time='t', begin='2024-01-02', batch_size='day'",
        "*");
    RunRequest untilTheFifth =
        new RunRequest(
            Task.BUILD,
            Selection.ALL,
            false,
            0,
            false,
            BatchWindow.parse(null, "2024-01-05"),
            Recovery.NONE);
    seed("t,n 2024-01-01T23:59:59,1 2024-01-02T00:00:00,2 2024-01-03T12:00:00,3 2024-01-05T00:00:00,4")
        .succeed(untilTheFifth);
    assertThat(project.query("select n from {{ ref('m') }}")).containsExactlyInAnyOrder("2", "3");

    seed("t,n 2024-01-02T01:00:00,5 2024-01-04T23:00:00,6").succeed(untilTheFifth);
    assertThat(project.query("select n from {{ ref('m') }}")).containsExactlyInAnyOrder("2", "6");

    // With no event_time on its input, every batch selects every row.
    project.write("seeds/p.yml", "").succeed(untilTheFifth);
    assertThat(project.query("select n from {{ ref('m') }}")).containsExactlyInAnyOrder("2", "6");
  }

  @ParameterizedTest
  @EnumSource
  void schemaChangesFollowTheSetting(Setting setting) {
    start(setting, "on_schema_change='fail'", "id,a 1,10");
    assertThat(seed("id,b 2,x").failureOf("m")).contains("new: b; gone: a");
    model("on_schema_change='ignore'", "*");
    assertThat(project.failureOf("m")).contains("gone: a");
    model("on_schema_change='append_new_columns'", "*");
    assertThat(project.build().rows("m")).containsExactlyInAnyOrder("1,10,null", "2,null,x");
    model("on_schema_change='sync_all_columns'", "*");
    load("id,b 3.5,y");
    assertThat(project.query("select id, b from {{ ref('m') }}"))
        .containsExactlyInAnyOrder("1.0,null", "2.0,x", "3.5,y");
    assertThat(project.rows("m")).allMatch(row -> row.matches("[^,]*,[^,]*"));
  }

  @Test
  void aModelsOwnFullRefreshBeatsTheFlag() {
    RunRequest refresh = RunRequest.of(Task.RUN, Selection.ALL, true);
    start(Setting.DUCKDB, "full_refresh=false", "n 1");
    assertThat(project.succeed(refresh).rows("m")).hasSize(2);
    model("", "*");
    assertThat(project.succeed(refresh).rows("m")).hasSize(1);
    model("full_refresh=true", "*");
    assertThat(project.build().rows("m")).hasSize(1);
  }

  @Test
  void aMisspeltKeyColumnGetsASuggestion() {
    start(Setting.DUCKDB, "unique_key='user_di'", "user_id 1");
    assertThat(project.failureOf("m"))
        .startsWith("models/m.sql:1: ")
        .contains("did you mean 'user_id'?");
  }
}
