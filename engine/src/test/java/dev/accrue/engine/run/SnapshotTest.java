package dev.accrue.engine.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.context.BaseContext;
import dev.accrue.compiler.project.Selection;
import dev.accrue.engine.run.DbtProject.Setting;
import dev.accrue.engine.run.RunRequest.Task;
import java.nio.file.Path;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The histories are worked out from dbt's snapshot materialization. */
class SnapshotTest {
  private static final String HISTORY =
      """
      select id, plan, cast(dbt_valid_from as date), cast(dbt_valid_to as date)%s
      from {{ ref('history') }} order by coalesce(id, 0), dbt_valid_from""";

  @TempDir Path dir;

  @ParameterizedTest
  @EnumSource
  void theTimestampStrategyRecordsNewerRowsAndDeletions(Setting setting) {
    try (DbtProject project = new DbtProject(dir, setting)) {
      snapshot(project, "strategy='timestamp', updated_at='changed', hard_deletes='new_record'");
      take(
          project,
          10,
          row("1", "free", 1),
          row("2", "free", 1),
          row("3", "free", 1),
          row("null", "free", 1));
      take(
          project,
          11,
          row("1", "paid", 2),
          row("2", "unseen", 1),
          row("4", "free", 2),
          row("null", "free", 1));
      take(
          project,
          12,
          row("1", "paid", 2),
          row("2", "unseen", 1),
          row("4", "free", 2),
          row("null", "free", 1));
      take(
          project,
          14,
          row("1", "paid", 2),
          row("2", "unseen", 1),
          row("3", "back", 13),
          row("4", "free", 2),
          row("null", "free", 1));

      assertThat(project.query(HISTORY.formatted(", dbt_is_deleted")))
          .containsExactly(
              "null,free,2024-01-01,null,False",
              "1,free,2024-01-01,2024-01-02,False",
              "1,paid,2024-01-02,null,False",
              "2,free,2024-01-01,null,False",
              "3,free,2024-01-01,2024-01-11,False",
              "3,free,2024-01-11,2024-01-13,True",
              "3,back,2024-01-13,null,False",
              "4,free,2024-01-02,null,False");
      String time =
          setting.name().startsWith("BIGQUERY") ? "2024-01-02 00:00:00+00" : "2024-01-02 00:00:00";
      assertThat(project.query("select dbt_scd_id from {{ ref('history') }} where id = 4"))
          .containsExactly(BaseContext.md5("4|" + time));
    }
  }

  @ParameterizedTest
  @EnumSource
  void theCheckStrategyRecordsChangedColumnsAtTheTimeOfTheRun(Setting setting) {
    try (DbtProject project = new DbtProject(dir, setting)) {
      snapshot(
          project,
          "strategy='check', check_cols=['plan'], invalidate_hard_deletes=true, dbt_valid_to_current=\"cast('9999-12-31' as timestamp)\"");
      take(project, 10, row("1", "free", 1), row("2", "free", 1), row("3", "free", 1));
      take(project, 11, row("1", null, 1), row("2", "free", 5));
      take(project, 12, row("1", null, 1), row("2", "free", 6), row("3", "free", 1));

      assertThat(project.query(HISTORY.formatted("")))
          .containsExactly(
              "1,free,2024-01-10,2024-01-11",
              "1,null,2024-01-11,9999-12-31",
              "2,free,2024-01-10,9999-12-31",
              "3,free,2024-01-10,2024-01-11",
              "3,free,2024-01-12,9999-12-31");
    }
  }

  @Test
  void aSnapshotInYamlGainsColumnsAndIsNeverRebuilt() {
    try (DbtProject project = new DbtProject(dir, Setting.POSTGRES)) {
      project
          .write(
              "snapshots/s.yml",
              """
              snapshots:
                - name: history
                  relation: ref('s')
                  config:
                    unique_key: [a, b]
                    strategy: check
                    check_cols: all
                    snapshot_meta_column_names: {dbt_valid_to: Ends}
              """)
          .write("models/latest.sql", "select a, b from {{ ref('history') }} where ends is null")
          .write("seeds/s.csv", "a,b\n1,1\n1,2")
          .build();
      project
          .write("seeds/s.csv", "a,b,c\n1,1,x")
          .succeed(RunRequest.of(Task.BUILD, Selection.ALL, true))
          .build();

      assertThat(project.query("select a, b, c, ends is null from {{ ref('history') }}"))
          .containsExactlyInAnyOrder("1,1,null,false", "1,1,x,true", "1,2,null,true");
      assertThat(project.rows("latest")).containsExactlyInAnyOrder("1,1", "1,2");
      assertThat(project.attempt(Task.RUN)).containsOnlyKeys("latest");
    }
  }

  @Test
  void whatWouldSpoilTheHistoryIsRefusedAndChangesNothing() {
    try (DbtProject project = new DbtProject(dir, Setting.DUCKDB)) {
      snapshot(project, "strategy='timestamp', updated_at='changed'");
      take(project, 10, row("1", "free", 1));

      project.write("models/users.sql", row("1", "free", 1) + " union all " + row("1", "paid", 2));
      assertThat(project.failureOf("history")).contains("several rows with the unique_key [1]");
      project.write(
          "models/users.sql", row("1", "paid", 2).replace("1 as integer", "1.5 as double"));
      assertThat(project.failureOf("history")).contains("the column id", "would round");
      project.write("models/users.sql", row("1", "paid", 2));
      snapshot(project, "strategy='timestamp', updated_at='changed', hard_deletes='new_record'");
      assertThat(project.failureOf("history")).contains("it lacks dbt_is_deleted");
      snapshot(project, "strategy='check', check_cols=['plans']");
      assertThat(project.failureOf("history")).contains("'plans'", "did you mean");

      assertThat(project.query(HISTORY.formatted(""))).containsExactly("1,free,2024-01-01,null");
    }
  }

  private static void snapshot(DbtProject project, String config) {
    project.write(
        "snapshots/history.sql",
        "{% snapshot history %}{{ config(unique_key='id', "
            + config
            + ") }}\nselect * from {{ ref('users') }} -- all\n{% endsnapshot %}");
  }

  private static void take(DbtProject project, int day, String... rows) {
    project
        .write("models/users.sql", String.join(" union all ", rows))
        .write(
            "macros/time.sql",
            "{% macro snapshot_get_time() %}cast('2024-01-" + day + "' as timestamp){% endmacro %}")
        .build();
  }

  private static String row(String id, String plan, int day) {
    return String.format(
        Locale.ROOT,
        "select cast(%s as integer) as id, cast(%s as {{ type_string() }}) as plan, cast('2024-01-%02d' as timestamp) as changed",
        id,
        plan == null ? "null" : "'" + plan + "'",
        day);
  }
}
