package dev.accrue.cli.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.cli.Cli;
import dev.accrue.compiler.StartsServers;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs each example's demo, and checks a table against DuckDB's own answer from the raw events. */
@StartsServers
class ExamplesTest {
  @TempDir Path directory;

  private Cli demo(String name) throws IOException {
    Examples.install(Examples.find(name), directory);
    Cli cli = Cli.in(directory).onSharedKafka();
    Cli.Result result = cli.ok("demo", "--events", "3000", "--port", "0", "--project-dir", ".");
    assertThat(result.err()).contains("3,000 events").doesNotContain("warning", "invalid");
    assertThat(result.out().lines()).hasSizeGreaterThanOrEqualTo(7);
    cli.ok("test");
    cli.ok("docs", "generate");
    return cli;
  }

  private static void assertSameRows(Cli cli, String model, String oracle) {
    assertThat(cli.rows(model))
        .hasSizeGreaterThan(4)
        .containsExactlyInAnyOrderElementsOf(cli.rows(oracle));
  }

  @Test
  void changesKeepsEachOrdersLatestState() throws IOException {
    Cli cli = demo("changes");
    assertThat(cli.ok("explain").out()).doesNotContain("warehouse");
    assertSameRows(
        cli,
        "select * from {{ ref('orders_by_status') }}",
        "select latest.status, count(*), sum(latest.total) from (select arg_max(o, lsn) as latest from debezium.orders as o"
            + " group by if(op = 'd', old_id, new_id)) where latest.op <> 'd' group by all");
  }

  @Test
  void storefrontCountsEachMessageOnceAndJoinsItsTopics() throws IOException {
    Cli cli = demo("storefront");
    assertThat(cli.rows("select count(distinct message_id) < count(*) from web.events"))
        .containsExactly("true");
    assertThat(cli.rows("select sum(events) from {{ ref('daily_events') }}"))
        .isEqualTo(cli.rows("select count(distinct message_id) from web.events"));
    assertSameRows(
        cli,
        "select customer_id, value from {{ ref('customer_value') }}",
        """
        select latest.customer_id, sum(quantity * price)
        from (select order_id, arg_max(c, lsn) as latest from shop.order_changes as c group by 1)
        join shop.order_lines using (order_id) join products using (product_id)
        where latest.op <> 'd' and latest.status <> 'cancelled' group by 1
        """);
  }

  @Test
  void likesIsTheDefault() throws IOException {
    assertThat(Examples.find(null)).hasFileName("likes");
  }

  @Test
  void likesCountsLateEventsInTheirOwnMonth() throws IOException {
    Cli cli = demo("likes");
    assertSameRows(
        cli,
        "select * from {{ ref('likes_monthly') }}",
        "select user_id, strftime(timestamp, '%Y-%m-01'), count(*) from social.likes group by all");
    assertThat(
            cli.rows(
                "select sum(likes), count(distinct month) > 2 from {{ ref('likes_monthly') }}"))
        .containsExactly("3000,true");
  }

  @Test
  void climateAveragesByWeek() throws IOException {
    assertSameRows(
        demo("climate"),
        "select station, week, readings, round(mean_temperature * readings, 2) + 0 from {{ ref('weekly_climate') }}",
        """
        select station, measured_at::date - (isodow(measured_at) - 1)::int, count(*), round(sum(temperature), 2) + 0
        from weather.readings where humidity <= 100 group by all
        """);
  }

  @Test
  void shopJoinsItsRollupToADimension() throws IOException {
    Cli cli = demo("shop");
    assertSameRows(
        cli,
        "select * from {{ ref('category_monthly') }}",
        """
        select strftime(sold_at, '%Y-%m-01'), upper(category), sum(quantity), sum(quantity * unit_price)
        from till.sales join products using (product_id) group by all
        """);
    assertThat(cli.rows("select count(*) from {{ ref('fct_sale') }}")).containsExactly("3000");
  }
}
