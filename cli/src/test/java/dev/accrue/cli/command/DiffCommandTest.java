package dev.accrue.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.accrue.cli.Cli;
import dev.accrue.compiler.TestPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiffCommandTest {
  private static final String PAID = "select * from {{ source('shop', 'orders') }} where status %s";
  private static final String DAILY =
      """
      {{ config(materialized='table') }}
      select cast(placed as date) as day, shop, sum(amount) as amount%s from {{ ref('paid') }} group by 1, 2
      """;

  @TempDir Path dir;

  private Cli project(String output) {
    return Cli.inNewProject(dir)
        .write(".gitignore", "profiles.yml\n*.duckdb*\ntarget\n")
        .write(
            "profiles.yml",
            "test: {target: dev, outputs: {dev: {%1$s, schema: dev}, prod: {%1$s, schema: prod}}}"
                .formatted(output))
        .write(
            "models/sources.yml",
            """
            sources:
              - name: shop
                schema: raw
                tables:
                  - name: orders
                    config: {event_time: placed, meta: {accrue: {topic: diff-%s, format: json}}}
                    columns:
                      - {name: shop, data_type: text}
                      - {name: status, data_type: text}
                      - {name: amount, data_type: integer}
                      - {name: placed, data_type: timestamp}
            """
                .formatted(UUID.randomUUID()))
        .write("seeds/shops.csv", "shop,city\na,Oslo\nb,Rome\nc,Cork")
        .write("models/paid.sql", PAID.formatted("in ('paid', 'gift')"))
        .write("models/daily.sql", DAILY.formatted(""))
        .write(
            "models/all_orders.sql",
            "{{ config(materialized='table') }} select shop, count(*) as n from {{ source('shop', 'orders') }} group by 1")
        .write(
            "models/cities.sql",
            """
            {{ config(materialized='table') }}
            select shops.city, sum(daily.amount) as amount, max(n) as orders
            from {{ ref('daily') }} join {{ ref('shops') }} using (shop) join {{ ref('all_orders') }} using (shop)
            group by 1
            """);
  }

  private Cli inProduction(String output) throws IOException, InterruptedException {
    Cli cli =
        project(output)
            .onSharedKafka()
            .write(
                "orders.csv",
                """
        shop,status,amount,placed
        a,paid,10,2024-01-01 10:00:00
        a,gift,1,2024-01-01 11:00:00
        b,gift,2,2024-01-02 10:00:00
        c,sent,4,2024-01-02 10:00:00
        a,paid,8,2024-01-03 10:00:00
        """);
    cli.ok("produce", "shop.orders", "orders.csv", "-t", "prod");
    cli.ok("stream", "--until-idle", "-t", "prod");
    commit();
    return cli;
  }

  private void commit() throws IOException, InterruptedException {
    for (String git :
        List.of(
            "init -q -b main",
            "add -A",
            "-c user.name=test -c user.email=test@example.com commit -qm base")) {
      assertThat(
              new ProcessBuilder(("git " + git).split(" "))
                  .directory(dir.toFile())
                  .start()
                  .waitFor())
          .isZero();
    }
  }

  @Test
  void anEditedFilterShowsTheRowsThatPlainSqlSaysDiffer() throws Exception {
    TestPostgres server = TestPostgres.shared();
    Cli cli =
        inProduction(
            "type: postgres, host: 127.0.0.1, user: postgres, port: %s, dbname: %s"
                .formatted(server.port(), server.newDatabase()));
    String tables =
        "select table_schema || '.' || table_name from information_schema.tables where table_schema ~ '^(%s)' order by 1";
    List<String> production = cli.rows(tables.formatted("prod|raw"));
    assertThat(cli.ok("diff").out()).contains("No model changes.");
    cli.write("models/paid.sql", PAID.formatted("in ('paid', 'sent')"))
        .write("models/daily.sql", DAILY.formatted(", count(*) as lines"))
        .write(
            "models/all_orders.sql",
            "{{ config(materialized='table') }} SELECT shop, count(*) AS n -- a comment\nFROM {{ source('shop', 'orders') }} group by 1");

    JsonNode models = cli.ok("diff", "--format", "json").json();

    assertThat(models.findValuesAsText("model")).containsExactly("paid", "daily", "cities");
    assertThat(models.findValuesAsText("change"))
        .containsExactly("edited", "edited", "below daily");
    assertThat(models.get(1).get("reads").findValuesAsText("name")).containsExactly("shop.orders");
    JsonNode daily = models.get(1).get("differences");
    assertThat(daily.at("/columns/added/0").asText()).isEqualTo("lines");
    List<String> shown = new ArrayList<>();
    for (JsonNode sample : daily.get("samples")) {
      JsonNode row = sample.hasNonNull("after") ? sample.get("after") : sample.get("before");
      shown.add(
          String.join(
              ",",
              row.get("day").asText(),
              row.get("shop").asText(),
              sample.at("/before/amount").asText(),
              sample.at("/after/amount").asText()));
    }
    assertThat(shown)
        .hasSize(3)
        .isEqualTo(
            cli.rows(
                """
        select * from (
          select placed::date, shop,
            sum(amount) filter (where status in ('paid', 'gift')) as old,
            sum(amount) filter (where status in ('paid', 'sent')) as new
          from raw.orders group by 1, 2) as sums
        where old is distinct from new order by 1, 2"""));
    assertThat(Stream.of("added", "removed", "changed").map(count -> daily.get(count).asInt()))
        .containsOnly(1);
    assertThat(cli.rows("select * from dev.cities order by 1"))
        .containsExactly("Cork,4,1", "Oslo,18,3");
    assertThat(cli.rows(tables.formatted("dev")))
        .containsExactly("dev.cities", "dev.daily", "dev.paid");
    assertThat(cli.rows(tables.formatted("prod|raw"))).isEqualTo(production);
    assertThat(cli.rows("select * from prod.cities order by 1"))
        .containsExactly("Oslo,19,3", "Rome,2,1");

    assertThat(cli.ok("diff").out())
        .contains("1 added, 1 removed, 1 changed", "11 -> 10", "matched by day, shop");
    assertThat(cli.ok("diff", "--since", "2024-01-02", "--format", "markdown").out())
        .contains(
            "| daily | edited | stream |",
            "1 added, 1 removed, 0 changed",
            "### cities, built as dev.cities");
  }

  @Test
  void seedsNewModelsAndFailuresAreReported() throws Exception {
    Cli cli =
        Cli.inNewProject(dir)
            .write(
                "profiles.yml",
                "test: {target: dev, outputs: {dev: {type: duckdb, path: w.duckdb, schema: dev}, prod: {type: duckdb, path: w.duckdb, schema: prod}}}")
            .write(".gitignore", "*.duckdb*")
            .write("seeds/rates.csv", "code,rate\na,0.1\nb,0.2\nb,0.2")
            .write(
                "models/step.sql",
                "{{ config(materialized='ephemeral') }} select * from {{ ref('rates') }}")
            .write(
                "models/total.sql",
                "select sum(rate) as total, '{{ run_started_at }}' as built from {{ ref('step') }}")
            .write("models/old.sql", "select 1 as n");
    cli.ok("build", "-t", "prod");
    commit();
    Files.delete(dir.resolve("models/old.sql"));
    cli.write("seeds/rates.csv", "code,rate\na,0.1\nb,0.2\n<b>|@x,0.2000000000001")
        .write("models/drops.sql", "{% do run_query('drop table ' ~ ref('total')) %} select 1 as n")
        .write("models/below.sql", "select * from {{ ref('drops') }}");

    Cli.Result result = cli.run("diff", "--format", "markdown");

    assertThat(result.code()).isEqualTo(1);
    assertThat(result.out())
        .contains(
            "1 added, 1 removed, 0 changed",
            "| added | \\<b\\>\\|\\@&zwj;x |",
            "| the same |",
            "may change production",
            "drops wasn't built",
            "| old | removed |");
    assertThat(cli.rows("select count(*) from prod.total")).containsExactly("1");
    assertThat(cli.run("diff", "-t", "prod").err()).contains("production's own target");
    assertThat(cli.run("diff", "--base", "nope").err()).contains("'nope' is neither");
    assertThat(
            cli.write(
                    "macros/names.sql",
                    "{% macro generate_schema_name(custom, node) %}prod{% endmacro %}")
                .run("diff")
                .err())
        .contains("which is production's");
  }
}
