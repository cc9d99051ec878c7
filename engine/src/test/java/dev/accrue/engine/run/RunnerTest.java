package dev.accrue.engine.run;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Maps;
import dev.accrue.engine.run.DbtProject.Setting;
import dev.accrue.engine.run.RunRequest.Task;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RunnerTest {
  @TempDir Path dir;
  private DbtProject project;

  private DbtProject start(Setting setting) {
    project = new DbtProject(dir, setting);
    return project;
  }

  @AfterEach
  void close() {
    project.close();
  }

  private Map<String, String> statuses(Task task) {
    return new TreeMap<>(
        Maps.transformValues(project.attempt(task), outcome -> outcome.status().toString()));
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void aModelChangesItsMaterializationUnderAViewAndSurvivesAFailedBuild(Setting setting) {
    start(setting).write("models/top.sql", "select n from {{ ref('m') }}");
    int n = 0;
    for (String kind :
        List.of(
            "view",
            "table",
            "materialized_view",
            "materialized_view",
            "view",
            "incremental",
            "table")) {
      project
          .write(
              "models/m.sql", "{{ config(materialized='" + kind + "') }} select " + ++n + " as n")
          .build();
      project
          .write("models/m.sql", "{{ config(materialized='" + kind + "') }} select missing as n")
          .failureOf("m");
      assertThat(project.rows("top")).as(kind).containsExactly(Integer.toString(n));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void aMaterializedViewIsRefreshedAndHeedsOnConfigurationChange(Setting setting) {
    String view =
        "{{ config(materialized='materialized_view', on_configuration_change='%s', refresh_interval_minutes=%s) }}"
            + " select n from {{ ref('s') }}";
    start(setting)
        .write("seeds/s.csv", "n\n1")
        .write("models/m.sql", view.formatted("fail", 5))
        .build();
    assertThat(project.write("seeds/s.csv", "n\n2").build().rows("m")).containsExactly("2");
    assertThat(project.write("models/m.sql", view.formatted("fail", 9)).failureOf("m"))
        .contains("has changed");
    project.write("models/m.sql", view.formatted("continue", 9)).build();
    assertThat(project.said()).contains("warning: the configuration of m has changed");
    project.write("seeds/s.csv", "n\n3").write("models/m.sql", view.formatted("apply", 9));
    assertThat(project.build().rows("m")).containsExactly("3");
  }

  @Test
  void aFailureSkipsOnlyWhatIsBelowIt() throws IOException {
    start(Setting.DUCKDB)
        .write("models/bad.sql", "select missing")
        .write(
            "models/inline.sql",
            "{{ config(materialized='ephemeral') }} select * from {{ ref('bad') }}")
        .write("models/below_bad.sql", "select * from {{ ref('inline') }}")
        .write("models/twins.sql", "select 1 as id union all select 1")
        .write("models/below_twins.sql", "select * from {{ ref('twins') }}")
        .write("models/p.yml", "models: [{name: twins, columns: [{name: id, tests: [unique]}]}]");
    assertThat(statuses(Task.RUN))
        .hasToString("{bad=error, below_bad=skipped, below_twins=success, twins=success}");
    assertThat(statuses(Task.BUILD))
        .containsEntry("unique_twins_id", "fail")
        .containsEntry("below_twins", "skipped");

    JsonNode results =
        new ObjectMapper().readTree(dir.resolve("target/accrue/run_results.json").toFile());
    assertThat(results.findValuesAsText("status"))
        .containsExactlyInAnyOrder("error", "skipped", "success", "fail", "skipped");
    JsonNode manifest =
        new ObjectMapper().readTree(dir.resolve("target/accrue/manifest.json").toFile());
    assertThat(manifest.at("/parent_map/model.test.inline/0").asText()).isEqualTo("model.test.bad");
    assertThat(dir.resolve("target/compiled/test/models/p.yml/unique_twins_id.sql"))
        .content()
        .contains("count(*) > 1");
    assertThat(dir.resolve("target/run/test/models/twins.sql"))
        .content()
        .startsWith("create or replace view");
  }

  @Test
  void whatAccrueCannotBuildIsSkippedAndItsTableServes() {
    start(Setting.DUCKDB)
        .write("models/made.sql", "select 7 as n")
        .build()
        .write("models/made.sql", "{{ config(materialized='lambda_view') }} select 8 as n")
        .write("models/below.sql", "select * from {{ ref('made') }}");
    assertThat(project.attempt(Task.RUN).get("made").message()).contains("'lambda_view'");
    assertThat(project.rows("below")).containsExactly("7");
  }

  @ParameterizedTest
  @EnumSource
  void testsCountBadRowsAgainstTheirThresholds(Setting setting) {
    start(setting)
        .write("seeds/s.csv", "id,kind,parent\n1,it's,1\n1,b,9\n1,b,\n,c,1\n,,1\n")
        .write(
            "tests/few.sql",
            "{{ config(error_if='>5', warn_if='>4', store_failures=true) }} select id from {{ ref('s') }}")
        .write(
            "seeds/p.yml",
            """
            seeds:
              - name: s
                columns:
                  - name: id
                    data_tests:
                      - unique: {name: twice}
                      - not_null: {name: absent, severity: WARN}
                      - not_null: {name: present, config: {where: "kind = 'b'"}}
                  - name: kind
                    data_tests:
                      - accepted_values: {name: odd, values: ["it's", b]}
                  - name: parent
                    data_tests:
                      - relationships: {name: orphan, arguments: {to: ref('s'), field: id}}
            """)
        .attempt(Task.SEED);
    assertThat(
            new TreeMap<>(
                Maps.transformValues(project.attempt(Task.TEST), o -> o.status() + " " + o.rows())))
        .hasToString(
            "{absent=warn 2, few=warn 5, odd=fail 1, orphan=fail 1, present=pass 0, twice=fail 1}");
    assertThat(project.query("select count(*) from {{ target.schema }}_dbt_test__audit.few"))
        .containsExactly("5");
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "BIGQUERY_ON_DUCKDB"})
  void hooksRunInOrderAndSeeTheResults(Setting setting) {
    start(setting)
        .write(
            "macros/note.sql",
            "{% macro note(text) %}insert into {{ target.schema }}.log select count(*), '{{ text }}' from {{ target.schema }}.log{% endmacro %}")
        .write(
            "dbt_project.yml",
            """
            name: test
            profile: test
            on-run-start:
              - create schema {{ target.schema }}
              - "{% do run_query('create table ' ~ target.schema ~ '.log (n bigint, what text)') %}"
            on-run-end: "{{ note(results[0].node.name ~ ' ' ~ results[0].status) }}"
            models: {+pre-hook: {sql: "{{ note('before ' ~ this.name) }}"}}
            """)
        .write(
            "models/m.sql",
            "{{ config(materialized='table', post_hook='update {{ this }} set n = n + 1') }} select 1 as n")
        .build();
    assertThat(project.query("select * from {{ target.schema }}.log order by n"))
        .containsExactly("0,before m", "1,m success");
    assertThat(project.rows("m")).containsExactly("2");
  }

  @Test
  void grantsBecomeExactlyThoseConfigured() {
    start(Setting.POSTGRES)
        .workspace()
        .warehouse()
        .execute("create role run_a; create role \"Run-B\"");
    String model =
        "{{ config(materialized='table', grants=%s, indexes=[{'columns': ['n']}]) }} select 1 as n";
    String held =
        """
        select has_table_privilege('run_a', '{{ ref('m') }}', 'select'), has_table_privilege('Run-B', '{{ ref('m') }}', 'select'),
          (select count(*) from pg_indexes where schemaname = '{{ target.schema }}')""";
    assertThat(
            project
                .write("models/m.sql", model.formatted("{'select': ['RUN_A']}"))
                .build()
                .query(held))
        .containsExactly("true,false,1");
    assertThat(
            project
                .write("models/m.sql", model.formatted("{'select': 'Run-B'}"))
                .build()
                .query(held))
        .containsExactly("false,true,1");
  }

  @Test
  void aBrokenContractLeavesTheOldTable() {
    start(Setting.DUCKDB)
        .write(
            "models/p.yml",
            "models: [{name: m, config: {contract: {enforced: true}}, columns: [{name: n, data_type: int}]}]")
        .write("models/m.sql", "select 1 as n")
        .build()
        .write("models/m.sql", "select 'x' as n, 2 as more");
    assertThat(project.failureOf("m"))
        .containsIgnoringCase("'n' is varchar, not int; 'more' isn't declared");
    assertThat(project.rows("m")).containsExactly("1");
  }

  @Test
  void freshnessHoldsTheNewestRowAgainstItsLimits() {
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    start(Setting.BIGQUERY_ON_DUCKDB)
        .write(
            "seeds/s.csv",
            "loaded,n\n"
                + now.minus(Duration.ofHours(3))
                + ",1\n"
                + now.minus(Duration.ofDays(3))
                + ",2")
        .write(
            "models/p.yml",
            """
            sources:
              - name: app
                schema: "{{ target.schema }}"
                loaded_at_field: loaded
                freshness: {warn_after: {count: 2, period: hour}, error_after: {count: 2, period: day}}
                tables:
                  - {name: late, identifier: s}
                  - {name: fine, identifier: s, config: {freshness: {warn_after: {count: 200, period: minute}}}}
                  - {name: stale, identifier: s, freshness: {filter: n = 2}}
                  - {name: unchecked, identifier: s, freshness: null}
            """)
        .build();
    assertThat(statuses(Task.FRESHNESS))
        .hasToString("{app.fine=pass, app.late=warn, app.stale=error}");
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES", "BIGQUERY_ON_DUCKDB"})
  void crossDatabaseMacrosMeanTheSameEverywhere(Setting setting) {
    start(setting)
        .write(
            "models/m.sql",
            """
            {% set a = "cast('2023-12-30 23:59:59' as timestamp)" %}{% set b = dbt.date(2024, 1, 1) %}
            select
              {% for part in ['year', 'quarter', 'month', 'week', 'day', 'hour', 'second'] %}
                {{ dbt.datediff(a, b, part) }} as in_{{ part }},
              {% endfor %}
              cast({{ dbt.dateadd('day', -1, b) }} as date) as before_it,
              {{ dbt.last_day(b, 'quarter') }} as last_of_it,
              {{ dbt.split_part("'a|b|c'", "'|'", 2) }} as second_part,
              {{ dbt.split_part("'a|b|c'", "'|'", -1) }} as last_part,
              {{ dbt.position("'b'", dbt.concat(["'a'", dbt.right("'ab'", 1)])) }} as place,
              {{ dbt_utils.generate_surrogate_key(['1', 'null', "'x'"]) }} as surrogate,
              (select count(*) from ({{ dbt.date_spine('day', b, dbt.date(2024, 4, 12)) }}) as spine) as spine_days
            """)
        .build();
    // The key is: printf 1-_dbt_utils_surrogate_key_null_-x | md5sum
    assertThat(project.rows("m"))
        .containsExactly(
            "1,1,1,1,2,25,86401,2023-12-31,2024-03-31,b,c,2,1c7c937bc1a646250540de77f3d9a008,102");
  }
}
