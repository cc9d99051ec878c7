package dev.accrue.engine.jobs;

import static dev.accrue.engine.jobs.TestProjects.SOURCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.explain.Cost;
import dev.accrue.engine.explain.Explanation;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.bigquery.BigQueryStandIn;
import dev.accrue.warehouse.redshift.RedshiftStandIn;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each kind of job against the stand-ins, which refuse the SQL that their services would. */
class CloudJobsTest {
  private static final String BY_DAY =
      "materialized='incremental', incremental_strategy='insert_overwrite', require_partition_filter=true,"
          + " partition_by={'field': 'day'}";

  @TempDir Path directory;

  @Test
  void onRedshift() throws IOException {
    try (RedshiftStandIn redshift = new RedshiftStandIn();
        TestWorkspace test = project(redshift.profile())) {
      check(test);
    }
  }

  @Test
  void onBigQuery() {
    try (BigQueryStandIn bigQuery = new BigQueryStandIn();
        TestWorkspace test = project(bigQuery.profile())) {
      check(test);

      bigQuery.pretendSize(TableName.of(BigQueryStandIn.DATASET, "totals"), 2_000_000_000L);
      Map<String, Cost> costs =
          Explanation.of(test.workspace()).stream()
              .collect(Collectors.toMap(Explanation::model, Explanation::cost));
      Cost cost = costs.get("totals");
      assertThat(cost.bytesPerJob()).isBetween(2_000_000_000L, 2_100_000_000L);
      assertThat(costs.values().stream().mapToLong(Cost::bytesPerDay).sum())
          .isBetween(15_000_000_000L, 30_000_000_000L);
      assertThat(cost.secondsBetweenJobs()).isGreaterThan(Duration.ofDays(1).toSeconds() * 2 / 30);
    }
  }

  private TestWorkspace project(Map<String, Object> profile) {
    TestWorkspace test =
        TestProjects.create(
            directory,
            Dialect.BIGQUERY,
            Dialect.DUCKDB,
            new TreeMap<>(Map.of("id", "int64", "day", "date")));
    TestProjects.useTarget(test, profile);
    String table = "materialized='table'";
    TestProjects.model(test, "totals", table, "select id, count(*) as n from EVENTS group by 1");
    TestProjects.model(
        test, "facts", table, "select e.id, u.plan from EVENTS e left join USERS u using (id)");
    TestProjects.model(
        test,
        "plans",
        table,
        "select u.plan, sum(t.n) as n, t.id from @totals t left join USERS u using (id) group by 1, 3");
    TestProjects.model(
        test,
        "days",
        BY_DAY,
        "select e.day, u.plan, count(*) as n from EVENTS e join USERS u using (id) group by 1, 2");
    return test;
  }

  private static void check(TestWorkspace test) {
    Warehouse warehouse = test.workspace().warehouse();
    TableName users = test.workspace().project().node("app.users").table();
    String quoted = warehouse.dialect().quote(users);
    warehouse.create(
        new TableSpec(
            users,
            List.of(new Column("id", SqlType.INT64), new Column("plan", SqlType.STRING)),
            Layout.NONE));
    warehouse.execute("insert into " + quoted + " (id, plan) values (1, 'free'), (2, 'free')");
    try (SteppedStream stream = new SteppedStream(test)) {
      stream.send(
          SOURCE,
          List.of(
              "{\"id\": 1, \"day\": \"2024-03-01\"}",
              "{\"id\": 2, \"day\": \"2024-03-02\"}",
              "{}"));
      stream.jobs().drain();
      warehouse.execute("update " + quoted + " set plan = 'paid' where id = 2");
      stream.send(SOURCE, List.of("{\"id\": 1}", "{}"));
      stream.jobs().drain();

      assertThat(stream.jobs().status())
          .extracting(job -> job.model() + " " + job.last().job())
          .containsExactlyInAnyOrder("facts append", "plans merge", "days insert_overwrite");
    }
    assertThat(rows(test, "facts", "true"))
        .containsExactlyInAnyOrder(
            "[1, free]", "[1, free]", "[2, paid]", "[null, null]", "[null, null]");
    assertThat(rows(test, "plans", "true"))
        .containsExactlyInAnyOrder("[free, 2, 1]", "[paid, 1, 2]", "[null, 2, null]");
    assertThat(rows(test, "days", "day > '2000-01-01' or day is null"))
        .containsExactlyInAnyOrder(
            "[2024-03-01, free, 1]", "[2024-03-02, paid, 1]", "[null, free, 1]");
  }

  private static List<String> rows(TestWorkspace test, String model, String filter) {
    return test.rows("select * from {{ ref('" + model + "') }} where " + filter).stream()
        .map(List::toString)
        .toList();
  }
}
