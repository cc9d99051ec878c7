package dev.accrue.compiler.project;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigurationTest {
  @TempDir Path dir;
  private ProjectFiles files;

  @BeforeEach
  void start() {
    files = new ProjectFiles(dir);
  }

  @Test
  void theFileBeatsYamlWhichBeatsTheDeepestFolder() {
    files
        .settings(
            """
            models:
              +tags: all
              shop:
                +materialized: view
                +schema: top
                +meta: {owner: a, tier: 1}
                +grants: {select: [analyst], insert: loader}
                +pre-hook: first
                marts: {+materialized: table, schema: marts, +alias: from_folder}
            """)
        .write(
            "models/marts/p.yml",
            """
            models:
              - name: m
                config: {materialized: ephemeral, alias: from_yaml, tags: [yaml], meta: {tier: 2}}
            """)
        .write(
            "models/marts/m.sql",
            """
            {{ config(materialized='incremental', tags='own', pre_hook=['second'],
                      grants={'+select': ['bi'], 'insert': []}) }} select 1""");
    Node model = files.load().node("m");
    assertThat(model.table()).isEqualTo(TableName.of("main_marts", "from_yaml"));
    assertThat(model.config().materialization()).isEqualTo(Materialization.INCREMENTAL);
    assertThat(model.config().tags()).containsExactly("all", "yaml", "own");
    assertThat(model.config().meta()).isEqualTo(Map.of("owner", "a", "tier", 2L));
    assertThat(model.config().values().texts("pre_hook")).containsExactly("first", "second");
    assertThat(model.config().values().mapping("grants"))
        .isEqualTo(Map.of("select", List.of("analyst", "bi"), "insert", List.of()));
  }

  @Test
  void theProjectOverridesAPackagesModelsVariablesAndDispatchedMacros() {
    files
        .settings("models: {kit: {+materialized: table}}\nvars: {kit: {size: 2}}")
        .write(
            "dbt_packages/kit/dbt_project.yml",
            "name: kit\nvars: {size: 1, table: \"{{ ref('own') }}\"}")
        .write(
            "dbt_packages/kit/macros/m.sql",
            """
            {% macro word() %}{{ return(adapter.dispatch('word', 'kit')()) }}{% endmacro %}
            {% macro duckdb__word() %}kit{% endmacro %}""")
        .write(
            "dbt_packages/kit/models/same.sql",
            "{{ config(materialized='view', schema='kit') }} select {{ var('size') }} {{ word() }} from {{ var('table') }}")
        .write("macros/m.sql", "{% macro default__word() %}shop{% endmacro %}")
        .write("models/own.sql", "select 1")
        .write("models/same.sql", "select * from {{ ref('kit', 'same') }}");
    Node packaged = files.load().node("kit.same");
    assertThat(packaged.config().materialization()).isEqualTo(Materialization.TABLE);
    assertThat(packaged.parents()).containsExactly("model.shop.own");
    assertThat(files.sql("kit.same")).isEqualTo("select 2 shop from \"main\".\"own\"");
    assertThat(files.sql("same")).isEqualTo("select * from \"main_kit\".\"same\"");
  }

  @Test
  void onlyTheChosenTargetIsRenderedAndTemplatesSeeNoSecret() {
    files
        .write(
            "profiles.yml",
            """
            shop:
              target: "{{ env_var('WHERE', 'dev') }}"
              outputs:
                dev: &dev
                  type: postgres
                  dbname: shop
                  schema: dev
                  port: "{{ env_var('PORT') | as_number }}"
                  password: "{{ env_var('DBT_ENV_SECRET_PASS') }}"
                prod: {<<: *dev, schema: "{{ env_var('UNSET') }}"}
            """)
        .write("models/m.sql", "select '{{ target }}', {{ var('n') + 1 }}");
    Project project =
        files.load(null, "n: 1", Map.of("PORT", "5433", "DBT_ENV_SECRET_PASS", "hush"));
    assertThat(project.target().settings())
        .containsEntry("port", 5433L)
        .containsEntry("password", "hush");
    assertThat(project.render(project.node("m"), false, WarehouseAccess.NONE).text())
        .contains("'dbname': 'shop'")
        .endsWith(", 2")
        .doesNotContain("hush");

    Project local = files.load("local", "n: 1", Map.of());
    assertThat(local.target().dialect()).isEqualTo(Dialect.DUCKDB);
    assertThat(local.dialect()).isEqualTo(Dialect.POSTGRES);
    assertThatThrownBy(() -> files.load("prod", null, Map.of()))
        .hasMessageStartingWith("profiles.yml:10: the environment variable UNSET is not set");
  }

  @Test
  void yamlTakesJinjaAndDocsBlocksInFilesWithABomAndWindowsLineEnds() {
    files
        .settings(
            "vars: {raw: landing}\nmodels: {shop: {off: {+enabled: \"{{ target.name == 'prod' }}\"}}}")
        .write("models/off.sql", "select {{ ref('gone') }}")
        .write("models/.#m.sql", "{% broken")
        .write("models/drafts/x.sql", "{% broken")
        .write(".dbtignore", "# unfinished\ndrafts/\n")
        .write("models/about.md", "# Notes\r\n{% docs orders %}\r\nOne {order}.\r\n{% enddocs %}")
        .write(
            "models/s.yaml",
            """
            \uFEFFsources:\r
            - name: app\r
              schema: "{{ var('raw') }}"\r
              tables:\r
              - {name: orders, identifier: ORD, description: '{{ doc("orders") }}'}\r
            """)
        .write("models/m.SQL", "\uFEFFselect *\r\nfrom {{ source('app', 'orders') }};\r\n");
    assertThat(files.load().nodes()).extracting(Node::name).containsExactly("app.orders", "m");
    assertThat(files.load().node("app.orders").description()).isEqualTo("One {order}.");
    assertThat(files.sql("m")).isEqualTo("select * from \"landing\".\"ORD\"");
  }

  @Test
  void theProjectFileSeesOnlyCommandLineVarsAndUnquotedNamesAreFolded() {
    files
        .settings(
            """
            vars: {area: own}
            quoting: {identifier: false}
            models: {shop: {metrics: {+schema: "{{ var('area', 'usual') }}"}}}
            """)
        .write("models/metrics/Sales.sql", "select 1");
    assertThat(files.load().node("Sales").table()).isEqualTo(TableName.of("main_usual", "sales"));
    assertThat(files.load(null, "area: given", Map.of()).node("Sales").table().schema())
        .isEqualTo("main_given");
  }

  @Test
  void aBareRefMeansTheLatestVersion() {
    files
        .write(
            "models/p.yml",
            """
            models:
              - name: users
                latest_version: 1
                columns: [{name: id}, {name: age, data_tests: [not_null]}]
                versions:
                  - v: 1
                  - {v: 2, columns: [{include: all, exclude: [age]}]}
            """)
        .write("models/users.sql", "select 1")
        .write("models/users_v2.sql", "select 2")
        .write("models/m.sql", "{{ ref('users') }} {{ ref('users', v=2) }}");
    assertThat(files.sql("m")).isEqualTo("\"main\".\"users_v1\" \"main\".\"users_v2\"");
    assertThat(files.load().nodes(Node.Kind.TEST))
        .extracting(Node::name)
        .containsExactly("not_null_users_v1_age");
  }

  @Test
  void snapshotsAndPythonModelsKeepTheirPlaceInTheGraph() {
    files
        .write("models/base.sql", "select 1")
        .write(
            "snapshots/s.sql",
            "{% snapshot history %}{{ config(target_schema='snap') }} select * from {{ ref('base') }}{% endsnapshot %}")
        .write(
            "models/scored.py",
            "def model(dbt, session):\n  dbt.config(alias=\"scores\")\n  return dbt.ref(\"history\")")
        .write("models/m.sql", "{{ ref('history') }} {{ ref('scored') }}");
    assertThat(files.load().nodes())
        .extracting(Node::name)
        .containsExactly("base", "history", "scored", "m");
    assertThat(files.sql("m")).isEqualTo("\"snap\".\"history\" \"main\".\"scores\"");
  }

  @Test
  void nearMissesAreWarnedOf() {
    files
        .settings("models: {shop: {mart: {+schema: x}}}")
        .write(
            "models/marts/orders.sql", "\n{{ config(materalized='table', my_own_key=1) }} select 1")
        .write("models/p.yml", "models:\n- name: order\n- name: orders\n  colums: []");
    assertThat(files.load().warnings())
        .extracting(Diagnostic::toString)
        .containsExactlyInAnyOrder(
            "dbt_project.yml:3: the settings under 'mart' apply to nothing",
            "models/marts/orders.sql:2: unknown key 'materalized' is ignored (did you mean 'materialized'?)",
            "models/p.yml:2: 'order' is described here, but has no file (did you mean 'orders'?)",
            "models/p.yml:4: unknown key 'colums' is ignored (did you mean 'columns'?)");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
          models/m.sql; ¶{{ ref('ordres') }}; models/m.sql:2: there is no model 'ordres' (did you mean 'orders'?)
          models/orders.sql; {{ ref('totals') }}; models/orders.sql: these models refer to each other in a cycle: orders -> totals -> orders
          models/m.sql; {{ ref('m') }}; models/m.sql: these models refer to each other in a cycle: m -> m
          models/m.sql; {{ var('n') + 1 }}; models/m.sql:1: the variable 'n' is not set
          profiles.yml; shop: {outputs: {a: {type: duckdb, password: 'x{{ a b'}}}; profiles.yml:1: this value isn't valid Jinja
          models/orders.sql; {{ config(enabled=false) }}; models/totals.sql:1: model 'orders' is disabled
          models/x/orders.sql; select 2; models/x/orders.sql: 'orders' is also defined at models/orders.sql
          seeds/orders.csv; a; seeds/orders.csv: 'orders' is also defined at models/orders.sql
          models/z.sql; {{ config(alias='Orders') }}; models/z.sql: 'z' and 'orders' would both be main.Orders
          models/m.sql; {{ config(materialized='tabel') }}; models/m.sql:1: 'materialized' must be one of
          models/m.sql; {{ config(materialized='incremental', incremental_strategy='merg') }}; models/m.sql:1: 'incremental_strategy' must be one of
          models/p.yml; models:¶  - name: a¶ - name: b; models/p.yml:3:2: bad YAML
          models/p.yml; models:¶  - name: a¶    description: {{ doc('a') }}; models/p.yml:3: bad YAML
          models/p.yml; models:¶  name: orders; models/p.yml:1: 'models' must be a list
          models/p.yml; models:¶- name: orders¶  tests:¶  - unique:¶    where: x; models/p.yml:4: a test is a name, or
          models/p.yml; models:¶\u00a0\u00a0- name: orders; models/p.yml:2: bad YAML: a no-break space
          models/p.yml; a: &a [*a]; models/p.yml:1: the YAML expands past
          accrue.yml; ¶publish_intervall: 1s; accrue.yml:2: unknown key 'publish_intervall'
          accrue.yaml; dialect: duckdb; accrue.yaml: Accrue reads its settings only from accrue.yml
          accrue.yml; publish_interval: soon; accrue.yml:1: 'publish_interval' must be a time
          macros/m.sql; {% macro m() %}¶{% if %}{% endif %}{% endmacro %}; macros/m.sql:2: expected a value
          """)
  void badInputNamesItsPlace(String file, String text, String message) {
    files
        .write("models/orders.sql", "select 1")
        .write("models/totals.sql", "select * from {{ ref('orders') }}")
        .write(file, text.replace('¶', '\n'));
    assertThatThrownBy(files::load)
        .isInstanceOf(AccrueException.class)
        .hasMessageStartingWith(message);
  }
}
