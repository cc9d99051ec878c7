package dev.accrue.engine.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.project.Selection;
import dev.accrue.engine.run.DbtProject.Setting;
import dev.accrue.engine.run.RunRequest.Task;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class UnitTestsTest {
  @TempDir Path dir;

  private static DbtProject shop(DbtProject project) {
    return project
        .write("seeds/orders.csv", "id,who,amount,day\n1,real,9.5,2020-01-01")
        .write("seeds/people.csv", "who,city\nann,Oslo\no'b,Cork")
        .write(
            "models/paid.sql",
            "{{ config(materialized='ephemeral') }} select * from {{ ref('orders') }}")
        .write(
            "models/totals.sql",
            """
            with o as (select * from {{ ref('paid') }})
            select p.city, o.day, sum(o.amount) as total, count(*) as n
            from o left join {{ ref('people') }} as p on p.who = o.who group by 1, 2
            """);
  }

  @ParameterizedTest
  @EnumSource
  void everyFormatOfFixtureStandsForItsInput(Setting setting) {
    try (DbtProject project = shop(new DbtProject(dir, setting))) {
      project
          .write("tests/fixtures/two.csv", "who,amount\nann,1\n\nann,\n")
          .write(
              "models/unit.yml",
              """
              unit_tests:
                - name: dicts
                  model: totals
                  given:
                    - input: ref('paid')
                      rows:
                        - {who: "o'b", amount: 1.25, day: 2024-03-01}
                        - {WHO: "o'b", amount: 2, day: 2024-03-01}
                        - {amount: 4}
                    - input: ref('people')
                  expect:
                    rows: [{city: null, total: 4}, {city: Cork, day: 2024-03-01, total: 3.25}]
                - name: files
                  model: totals
                  given:
                    - {input: ref('paid'), format: csv, fixture: two}
                    - {input: ref('people'), format: sql, rows: "select 'ann' as who, 'Rome' as city;"}
                  expect: {format: csv, rows: "city,total,n\\nRome,1.0,2"}
                - name: none
                  model: totals
                  given: [{input: ref('paid'), rows: []}, {input: ref('people'), rows: []}]
                  expect: {rows: []}
              """);

      // Nothing is built, so the inputs' columns come from their files.
      assertThat(project.attempt(Task.TEST).values())
          .hasSize(3)
          .allSatisfy(outcome -> assertThat(outcome.problem()).isNull());
    }
  }

  @Test
  void aFailureShowsTheRowsAndKeepsTheModelFromBeingBuilt() {
    try (DbtProject project = shop(new DbtProject(dir, Setting.DUCKDB))) {
      String test =
          """
          models: [{name: totals, columns: [{name: n, data_tests: [not_null]}]}]
          unit_tests:
            - name: t
              model: totals
              given: [{input: ref('paid'), rows: [{who: ann}, {who: x}]}%s]
              expect: {rows: [{%s: 1}, {n: 1}, {n: 1}]}
          """;
      Map<String, Outcome> outcomes =
          project
              .write("models/unit.yml", test.formatted(", {input: ref('people')}", "n"))
              .attempt(Task.BUILD);

      assertThat(outcomes.get("t").status()).isEqualTo(Outcome.Status.FAIL);
      assertThat(outcomes.get("t").problem().reason()).endsWith("expected\n  missing:    n=1");
      assertThat(outcomes.get("totals").message()).isEqualTo("t failed");
      assertThat(project.write("models/unit.yml", test.formatted("", "n")).failureOf("t"))
          .contains("reads people, which the test doesn't give");
      assertThat(
              project
                  .write("models/unit.yml", test.formatted(", {input: ref('people')}", "totl"))
                  .failureOf("t"))
          .contains("models/unit.yml:6", "no column 'totl'");
    }
  }

  @Test
  void overridesReplaceMacrosVariablesAndTheModelsOwnTable() {
    try (DbtProject project = new DbtProject(dir, Setting.DUCKDB)) {
      project
          .write("models/base.sql", "select 1 as id, [{'k': 'a'}] as tags, '{}'::json as doc")
          .write(
              "models/m.sql",
              """
              {{ config(materialized='incremental') }}
              select {{ get_columns_in_relation(ref('base')) | map(attribute='name') | join(', ') }},
                {{ dbt.current_timestamp() }} as now, '{{ var('v', '') }}{{ env_var('E', '') }}{{ invocation_id }}' as text,
                {{ dbt_utils.generate_surrogate_key(['id']) }} as hash
              from {{ ref('base') }}
              {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}
              """)
          .write(
              "models/unit.yml",
              """
              unit_tests:
                - name: t
                  model: m
                  overrides:
                    macros:
                      is_incremental: true
                      current_timestamp: date '2024-01-01'
                      invocation_id: c
                      dbt_utils.generate_surrogate_key: 7
                    vars: {v: a}
                    env_vars: {E: b}
                  given:
                    - {input: ref('base'), rows: [{id: 5}, {id: 6, tags: [{k: z}], doc: {a: 1}}]}
                    - {input: this, rows: [{id: 5}]}
                  expect:
                    rows: [{id: 6, tags: [{k: z}], doc: '{"a":1}', now: 2024-01-01, text: abc, hash: 7}]
              """)
          .build();

      Selection units = new Selection(List.of("m,test_type:unit"), List.of());
      assertThat(project.attempt(RunRequest.of(Task.TEST, units, false))).containsOnlyKeys("t");
    }
  }
}
