package dev.accrue.compiler.project;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RenderingTest {
  @TempDir Path dir;
  private ProjectFiles files;

  @BeforeEach
  void start() {
    files = new ProjectFiles(dir).write("models/base.sql", "select 1");
  }

  @Test
  void ephemeralModelsBecomeCtesOnceAndParentsFirst() {
    files
        .write("models/z.sql", "{{ config(materialized='ephemeral') }} select 1 /* z */")
        .write(
            "models/a-b.sql", "{{ config(materialized='ephemeral') }} select * from {{ ref('z') }}")
        .write(
            "models/m.sql",
            "/* with care */\nWITH RECURSIVE own as (select 2)\nselect * from {{ ref('a-b') }}, {{ ref('z') }}");
    assertThat(files.sql("m"))
        .isEqualTo(
            "/* with care */ WITH RECURSIVE __dbt__cte__z as ( select 1 /* z */ ), \"__dbt__cte__a-b\" as"
                + " ( select * from __dbt__cte__z ), own as (select 2) select * from \"__dbt__cte__a-b\", __dbt__cte__z");
    Project project = files.load();
    SqlText sql = project.render(project.node("m"), false, WarehouseAccess.NONE);
    assertThat(sql.locate((int) sql.text().lines().count()))
        .isEqualTo(Location.of("models/m.sql", 3));
  }

  @Test
  void aRefSeenOnlyInAnIncrementalRunStillOrdersTheModels() {
    files.write(
        "models/m.sql",
        "{{ config(materialized='incremental') }} select 1 {% if is_incremental() %} from {{ ref('base') }}{% endif %}");
    assertThat(files.load().node("m").parents()).containsExactly("model.shop.base");
    files.write("models/m.sql", "select 1 {% if execute %} from {{ ref('base') }}{% endif %}");
    assertThatThrownBy(() -> files.sql("m"))
        .hasMessageContaining("-- depends_on: {{ ref('base') }}");
  }

  @Test
  void macrosCanQueryAndInspectTheWarehouse() {
    files.write(
        "models/m.sql",
        """
        {% set base = ref('base') %}
        {% call statement('kinds', fetch_result=true) %}select kind from {{ base }}{% endcall %}
        {% set table = run_query('select kind from ' ~ base) %}
        {% if execute %}
          {{ table.columns[0].values() }} {{ table.rows[1]['kind'] }} {{ table | length }}
          {{ load_result('kinds')['data'] | map(attribute=0) | join('+') }}
          {% for row in table %}{{ row.kind }}{% endfor %}
        {% endif %}
        {% for c in adapter.get_columns_in_relation(base) %}
          {{ c.quoted }} {{ c.dtype }} {{ c.numeric_scale }} {{ c.is_number() }}
        {% endfor %}
        {{ base is mapping and base.get('metadata', {}).get('type').endswith('Relation') }}
        {{ load_relation(base).is_view }} {{ adapter.get_relation(none, 'main', 'nothing') }}
        {{ base.incorporate(path={'identifier': 'b2'}).include(schema=false) }}
        {{ api.Relation.create(database='other', schema='s', identifier='t').identifier }}
        {{ graph.nodes.values() | selectattr('config.materialized', 'eq', 'view') | map(attribute='name') | list if execute }}
        """);
    List<String> queries = new ArrayList<>();
    WarehouseAccess warehouse =
        new WarehouseAccess() {
          @Override
          public Batch query(SqlText sql, Dialect writtenIn) {
            queries.add(sql.text());
            return Batch.ofRows(
                List.of(new Column("kind", SqlType.STRING)), List.of(List.of("a"), List.of("b")));
          }

          @Override
          public Optional<Existing> describe(TableName name) {
            return Optional.of(
                    new Existing("view", List.of(new Column("Net", SqlType.decimal(9, 2)))))
                .filter(any -> name.name().equals("base"));
          }
        };
    Project project = files.load();
    assertThat(project.render(project.node("m"), false, warehouse).text())
        .isEqualToNormalizingWhitespace(
            "('a', 'b') b 2 a+b ab \"Net\" DECIMAL 2 True True True None \"b2\" t ['base', 'm']");
    assertThat(queries).hasSize(2).containsOnly("select kind from \"main\".\"base\"");
  }

  @Test
  void aProjectCanWrapRefAndReplaceTheNamingMacros() {
    files
        .write(
            "macros/m.sql",
            """
            {% macro ref(name) %}{{ return(builtins.ref(name).include(schema=false)) }}{% endmacro %}
            {% macro generate_alias_name(custom, node) %} {{ node.fqn[0] }}_{{ node.name }} {% endmacro %}""")
        .write("models/m.sql", "{{ ref('base') }} {{ this }} {{ model.name }}");
    assertThat(files.sql("m")).isEqualTo("\"shop_base\" \"main\".\"shop_m\" m");
    assertThat(files.load().node("m").parents()).containsExactly("model.shop.base");
  }

  @Test
  void anErrorInAMacroNamesBothPlaces() {
    files
        .write("macros/m.sql", "{% macro check() %}\n{{ dbt_utils.star(this) }}{% endmacro %}")
        .write("models/m.sql", "select\n\n{{ check() }}");
    assertThatThrownBy(() -> files.sql("m"))
        .hasMessageStartingWith(
            "macros/m.sql:2: there is no macro 'dbt_utils.star' (called from models/m.sql:3)")
        .hasMessageContaining("dbt deps");
  }

  @Test
  void genericTestsTakeArgumentsInEitherSpelling() {
    files
        .write(
            "tests/generic/above.sql",
            """
            {% test above(model, column_name, floor, other) %}{{ config(severity='warn', error_if='>9') }}
            {{ model }} {{ column_name }} {{ floor + 1 }} {{ other }}{% endtest %}""")
        .write(
            "models/p.yml",
            """
            models:
              - name: base
                columns:
                  - name: n
                    tests:
                      - above: {floor: "{{ var('floor', 1) }}", other: ref('base'), severity: error}
                      - above:
                          name: recent
                          arguments: {floor: 5, other: x}
                          config: {where: "n > {{ 1 + 1 }}"}
            """);
    String first = "above_base_n___var_floor_1___ref_base_";
    assertThat(files.sql(first)).isEqualTo("\"main\".\"base\" n 2 \"main\".\"base\"");
    assertThat(files.sql("recent"))
        .isEqualTo("(select * from \"main\".\"base\" where n > 2) dbt_subquery n 6 x");
    assertThat(files.load().node(first).config().values())
        .containsEntry("severity", "error")
        .containsEntry("error_if", ">9");
    assertThat(files.load().node("recent").config().values()).containsEntry("severity", "warn");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
          {{ run_started_at.year }}; true
          {{ invocation_id }}; true
          {{ modules.datetime.date.today() }}; true
          {{ config(partitions=[run_started_at]) }} {{ modules.datetime.date(2020, 1, 1) }}; false
          {% if is_incremental() %}{{ run_started_at }}{% endif %}; false
          """)
  void onlyAClockThatReachesThePlainSelectMakesItVary(String jinja, boolean varies) {
    Project project = files.write("models/m.sql", "select " + jinja).load();
    assertThat(project.variesByRun(project.node("m"), WarehouseAccess.NONE)).isEqualTo(varies);
  }

  @Test
  void partitionsAreThoseOfTheRunNotOfTheLoad() {
    Project project =
        files
            .write("models/m.sql", "{{ config(partitions=[run_started_at.year]) }} select 1")
            .load();
    Invocation later =
        new Invocation(
            "run",
            UUID.randomUUID(),
            Instant.parse("2999-06-01T00:00:00Z"),
            false,
            List.of(),
            Map.of());
    assertThat(
            project
                .during(later)
                .compile(project.node("m"), true, null, WarehouseAccess.NONE)
                .config()
                .partitions())
        .containsExactly("2999");
  }
}
