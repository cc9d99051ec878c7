package dev.accrue.engine.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.Placement;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.generation.RawTable;
import dev.accrue.engine.run.DbtProject.Setting;
import dev.accrue.engine.run.RunRequest.Task;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Warehouse;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the templates of public packages ask of dbt. The values are those of dbt's source. */
class PackageTemplatesTest {
  private static final String CLICKS =
      """
      sources:
        - name: app
          schema: "{{ target.schema }}"
          tables:
            - name: clicks
              identifier: IDENTIFIER
              config: {event_time: ts, meta: {accrue: {topic: clicks, format: json}}}
              columns: [{name: page, data_type: string}, {name: ts, data_type: timestamp}]
      """;

  @TempDir Path dir;

  @Test
  void aStreamedSourceShowsTemplatesOnlyItsOwnColumns() {
    try (DbtProject project = new DbtProject(dir, Setting.BIGQUERY_ON_DUCKDB)) {
      project
          .write("models/s.yml", CLICKS.replace("IDENTIFIER", "clicks"))
          .write(
              "models/seen.sql",
              """
              {% set clicks = source('app', 'clicks') %}
              select '{{ adapter.get_columns_in_relation(clicks) | map(attribute='name') | join(' ') }}' as a,
                '{{ get_columns_in_query('select * from ' ~ clicks) | join(' ') }}' as b,
                (select string_agg(concat(column_name, ':', data_type), ' ' order by ordinal_position)
                 from {{ clicks.information_schema('COLUMNS') }} where table_name = 'clicks') as c
              """);
      createRawTable(project.workspace());
      project.build();

      assertThat(project.rows("seen")).containsExactly("page ts,page ts,page:STRING ts:TIMESTAMP");
    }
  }

  @Test
  void aModelThatListsItsParentsColumnsStreamsFromAnEmptyWarehouse() {
    try (DbtProject project = new DbtProject(dir, Setting.DUCKDB)) {
      Workspace workspace =
          project
              .write("models/s.yml", CLICKS.replace("IDENTIFIER", "clicks"))
              .write(
                  "models/tidy.sql",
                  """
              {% set clicks = source('app', 'clicks') %}
              select {{ 'page' if load_relation(clicks) else 'null as missing' }} from {{ clicks }}
              """)
              .write(
                  "models/per_page.sql",
                  """
              {{ config(materialized='table') }}
              select {{ adapter.get_columns_in_relation(ref('tidy'))[0].name }}, count(*) as n
              from {{ ref('tidy') }} group by 1
              """)
              .workspace();
      TemplateInputs.provide(workspace);

      assertThat(workspace.compiled().placement("per_page").runsIn())
          .isEqualTo(Placement.RunsIn.STREAM);
      assertThat(workspace.compiled().columns("per_page"))
          .extracting(Column::name)
          .containsExactly("page", "n");
      assertThat(workspace.warehouse().list(workspace.project().target().schema())).isEmpty();
    }
  }

  @Test
  void whatATemplateQueriesIsBuiltAndAQueryOfEventsIsNeverFrozenIntoTheStream() {
    try (DbtProject project = new DbtProject(dir, Setting.DUCKDB)) {
      String pivot =
          """
          {{ config(materialized='table') }}
          select count(*) as n
          {%% for row in run_query('select distinct page from ' ~ ref('%s')) or [] %%}
            , sum(case when page = '{{ row.page }}' then 1 else 0 end) as {{ row.page }}
          {%% endfor %%}
          from {{ ref('tidy') }}
          """;
      Workspace workspace =
          project
              .write("models/s.yml", CLICKS.replace("IDENTIFIER", "clicks"))
              .write("seeds/pages.csv", "page\nhome")
              .write("models/tidy.sql", "select page from {{ source('app', 'clicks') }}")
              .write("models/by_seed.sql", pivot.formatted("pages"))
              .write("models/by_events.sql", pivot.formatted("tidy"))
              .write(
                  "models/below.sql",
                  "{{ config(materialized='table') }} select * from {{ ref('by_events') }}")
              .workspace();
      TemplateInputs.provide(workspace);

      assertThat(workspace.compiled().columns("by_seed"))
          .extracting(Column::name)
          .containsExactly("n", "home");
      assertThat(workspace.compiled().placement("by_seed").runsIn())
          .isEqualTo(Placement.RunsIn.STREAM);
      assertThat(workspace.compiled().placement("by_events").job()).isEqualTo("rebuild");
      assertThat(workspace.compiled().placement("below").job()).isEqualTo("rebuild");
      assertThat(project.said()).contains("built pages", "built tidy");
      // Only the target that streams a source may make its raw table.
      assertThat(workspace.warehouse().describe(workspace.project().node("app.clicks").table()))
          .isEmpty();
      assertThat(
              workspace
                  .templateAccess()
                  .query(
                      workspace
                          .project()
                          .renderQuery(
                              "select * from {{ source('app', 'clicks') }}",
                              Dialect.DUCKDB,
                              WarehouseAccess.NONE),
                      Dialect.DUCKDB)
                  .size())
          .isZero();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"BIGQUERY_ON_DUCKDB", "BIGQUERY_STAND_IN"})
  void theTableSuffixOfAStreamedWildcardIsTheDayOfTheEvent(Setting setting) {
    try (DbtProject project = new DbtProject(dir, setting)) {
      project
          .write("models/s.yml", CLICKS.replace("IDENTIFIER", "clicks_*"))
          .write(
              "models/daily.sql",
              """
              {{ config(materialized='table') }}
              select c._TABLE_SUFFIX as day, count(*) as n from {{ source('app', 'clicks') }} as c
              where _table_suffix >= '20240102' group by 1
              """);
      Workspace workspace = project.workspace();
      createRawTable(workspace);
      Warehouse warehouse = workspace.warehouse();
      warehouse.execute(
          "insert into "
              + warehouse.dialect().quote(workspace.project().node("app.clicks").table())
              + " (ts) values (timestamp '2024-01-01 23:59:59'), (timestamp '2024-01-02 00:00:00')");

      assertThat(project.build().rows("daily")).containsExactly("20240102,1");
      assertThat(workspace.compiled().placement("daily").runsIn())
          .isEqualTo(Placement.RunsIn.STREAM);
    }
  }

  @Test
  void floatsInJsonAreSpeltAsInBigQuery() {
    try (DbtProject project = new DbtProject(dir, Setting.BIGQUERY_ON_DUCKDB)) {
      project
          .write(
              "models/j.sql",
              "select to_json_string([struct('a' as k, [1.5, 2.0, ieee_divide(1, 0)] as v), null]) as j")
          .build();

      assertThat(project.rows("j"))
          .containsExactly("[{\"k\":\"a\",\"v\":[1.5,2,\"Infinity\"]},null]");
    }
  }

  @Test
  void aPackageWhoseHookNeedsDbtsInternalsIsNamedAndSkipped() {
    try (DbtProject project = new DbtProject(dir, Setting.DUCKDB)) {
      String watcher = "name: watcher\non-run-start: \"{{ %s }}\"";
      project
          .write("packages.yml", "packages: [{local: watcher}]")
          .write("watcher/dbt_project.yml", watcher.formatted("builtins.ref.config.project_name"))
          .write("watcher/models/runs.sql", "select 1 as id")
          .write("models/one.sql", "select 1 as id");

      Map<String, Outcome> outcomes = project.attempt(Task.RUN);

      assertThat(outcomes.get("one").status()).isEqualTo(Outcome.Status.SUCCESS);
      assertThat(outcomes.get("runs").status()).isEqualTo(Outcome.Status.SKIPPED);
      assertThat(project.said()).contains("the package watcher is skipped");

      project.write(
          "watcher/dbt_project.yml",
          watcher.formatted("exceptions.raise_compiler_error('a rule is broken')"));
      assertThatThrownBy(project::build).hasMessageContaining("a rule is broken");
    }
  }

  @Test
  void yamlIsReadAsDbtReadsIt() {
    try (DbtProject project = new DbtProject(dir, Setting.DUCKDB)) {
      project
          .write(
              "dbt_project.yml",
              """
              name: test
              profile: test
              vars: {link: /shop?page=2, asks: [why ?, ?x]}
              models: {+enabled: "{{ target.type == 'duckdb' | as_bool() }}"}
              """)
          .write("models/one.sql", "select '{{ var('link') }} {{ var('asks') | join('/') }}' as a")
          .build();
      assertThat(project.rows("one")).containsExactly("/shop?page=2 why ?/?x");

      project.write(
          "models/p.yml", "models:\n- name: one\n  config: {enabled: \"{{ 'maybe' | as_bool }}\"}");
      assertThatThrownBy(project::build)
          .hasMessageContaining("models/p.yml:3: as_bool needs True or False");
    }
  }

  @Test
  void resultsColumnsAndGlobalMacrosAreDbts() {
    try (DbtProject project = new DbtProject(dir, Setting.POSTGRES)) {
      project
          .write("seeds/s.csv", "k,v,at\nb,1.5,2024-01-01 00:00:00\na,,\nb,0.25,")
          .write(
              "models/probe.sql",
              """
              select 1 as id
              {% set s = ref('s') %}
              {% if execute %}
                {% set t = run_query('select k, v, array[1, 2] as l from ' ~ s) %}
                {{ print([t.columns.v.values_sorted(), t.rows[0].l, t.distinct('k') | length]) }}
                {{ print(t.order_by('v', reverse=true).limit(1, 3).columns['v'].values()) }}
                {% do t.exclude(['l']).rename({'k': 'key'}).print_table(max_rows=2) %}
                {% do t.group_by('k')['a'].select('k').print_csv() %}
                {{ print(adapter.get_columns_in_relation(s) | map(attribute='dtype') | list) }}
                {{ print(get_column_schema_from_query('select 1.5::numeric(4, 1) as n')[0].data_type) }}
                {{ print(api.Column('c', 'varchar', 5).can_expand_to(api.Column('c', 'varchar', 9))) }}
                {{ print(partition_range('20240228,20240301')) }}
                {% set copy = make_temp_relation(s) %}
                {% do run_query(create_table_as(true, copy, get_empty_subquery_sql('select * from ' ~ s))) %}
                {% do alter_relation_add_remove_columns(copy, [api.Column('w', 'int')], [api.Column('v', 'int')]) %}
                {% do alter_column_type(copy, 'w', 'bigint') %}
                {{ print(diff_columns(get_columns_in_relation(copy), get_columns_in_relation(s))) }}
                {{ print('found %s' % check_schema_exists(none, s.schema)[0][0]) }}
                {% do drop_relation(copy) %}
              {% endif %}
              """)
          .build();

      assertThat(project.said())
          .contains(
              "[(Decimal('0.25'), Decimal('1.5'), None), '[1, 2]', 2]",
              "(Decimal('1.5'), Decimal('0.25'))",
              "| key |   v |\n| --- | --- |\n| b   | 1.5 |\n| a   |     |\n| ... | ... |\nk\na\n",
              "['text', 'double precision', 'timestamp without time zone']",
              "numeric(4,1)\nTrue",
              "['20240228', '20240229', '20240301']",
              "[<Column w (bigint)>]",
              "found 1");
    }
  }

  private static void createRawTable(Workspace workspace) {
    RawTable.ensure(workspace.control(), workspace.compiled().source("app.clicks"));
  }
}
