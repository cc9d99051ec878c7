package dev.accrue.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.cli.Cli;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DbtCommandsTest {
  @TempDir Path dir;

  @Test
  void theStarterProjectBuildsAndThenStreams() throws IOException {
    Cli.in(dir).ok("init", "2nd shop");
    assertThat(Cli.in(dir).run("init", "2nd shop").err()).contains("already exists");
    Cli cli = Cli.in(dir.resolve("2nd shop")).onSharedKafka();
    assertThat(cli.ok("build").out()).contains("4 success, 3 pass");

    cli.ok("produce", "shop.orders", "events/orders.csv");
    cli.ok("stream", "--until-idle");
    String best = "select * from {{ ref('best_sellers') }} order by place";
    assertThat(cli.rows(best))
        .containsExactly("1,Coffee,3,17.50", "2,Cake,1,12.60", "3,Tea,2,8.40");
    assertThat(cli.ok("run").out()).contains("the stream maintains it", "3 skipped");
  }

  @Test
  void compileWritesAnotherWarehousesSqlWithoutReachingIt() {
    Cli.in(dir).ok("init", ".");
    Cli.in(dir)
        .write("dbt_project.yml", "name: shop\nprofile: shop\n")
        .write("accrue.yml", "dialect: duckdb")
        .write("profiles.yml", "shop: {outputs: {prod: {type: postgres, schema: sales}}}")
        .write(
            "models/product_totals.sql",
            """
            {{ config(materialized='incremental', incremental_strategy='merge', unique_key='product_id') }}
            select product_id, sum(orders) as orders, sum(revenue) as revenue from {{ ref('product_daily') }}
            {% if is_incremental() %} where product_id > 0 {% endif %} group by all
            """)
        .ok("compile");
    assertThat(dir.resolve("target/compiled/shop/models/product_totals.sql"))
        .content()
        .contains("group by all")
        .doesNotContain("where");
    assertThat(dir.resolve("target/run/shop/models/product_totals.sql"))
        .content()
        .contains("where", "merge into \"sales\".\"product_totals\"")
        .doesNotContain("group by all");
    assertThat(dir.resolve("target/accrue/stream/product_totals.sql"))
        .content()
        .contains("\"sales\".\"product_totals\"");
    assertThat(dir.resolve("target/accrue/stream/topology.txt"))
        .content()
        .contains("product_totals");
  }

  @Test
  void compileWaitsForUnbuiltTablesAndFindsAFaultInAnEphemeralModel() {
    Cli cli =
        Cli.inNewProject(dir)
            .write("accrue.yml", "dialect: bigquery")
            .write("models/base.sql", "select 1 as n")
            .write(
                "models/listed.sql",
                "select {{ get_columns_in_relation(ref('base')) | join(', ', 'name') }} from {{ ref('base') }}");
    assertThat(cli.ok("compile").err()).contains("main.base doesn't exist");
    cli.write(
            "models/step.sql",
            "{{ config(materialized='ephemeral') }}\nselect m from {{ ref('base') }}")
        .write("models/top.sql", "select * from {{ ref('step') }}");
    assertThat(cli.run("compile").err()).contains("unknown column 'm'", "models/step.sql:2");
  }

  @Test
  void anOperationTakesArgumentsAndPrintsItsResult() {
    Cli cli =
        Cli.inNewProject(dir)
            .write("models/m.sql", "{{ config(materialized='table') }} select 1 as n")
            .write(
                "macros/add.sql",
                """
          {% macro add(numbers) %}
            {% for n in numbers %}{% do run_query('insert into %s values (%d)' % (ref('m'), n)) %}{% endfor %}
            {{ print(run_query('select sum(n) from ' ~ ref('m'))[0][0]) }}
          {% endmacro %}
          """);
    cli.ok("run");

    assertThat(cli.ok("run-operation", "add", "--args", "numbers: [2, 3]").out())
        .isEqualToIgnoringNewLines("6");
    Cli.Result misspelt = cli.run("run-operation", "add", "--args", "number: 1");
    assertThat(misspelt.code()).isEqualTo(1);
    assertThat(misspelt.err()).contains("takes no argument 'number'");
    assertThat(cli.run("run-operation", "ad").err()).contains("there is no macro 'ad'");
  }

  @Test
  void exitCodesFollowDbt() {
    Cli cli =
        Cli.inNewProject(dir)
            .write("models/m.sql", "select 1 as n")
            .write("tests/t.sql", "{{ config(severity=var('level')) }} select 1");
    assertThat(cli.run("build", "--vars", "level: warn").code()).isEqualTo(0);
    assertThat(cli.run("test", "--vars", "level: error").code()).isEqualTo(1);
    Cli.Result broken = cli.write("models/m.sql", "select\n{{ 1 + }}").run("run");
    assertThat(broken.code()).isEqualTo(2);
    assertThat(broken.err()).contains("models/m.sql:2").doesNotContain("Exception");
  }
}
