package dev.accrue.engine.jobs;

import static dev.accrue.engine.jobs.TestProjects.SOURCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.stream.ProjectFreshness;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.bigquery.BigQueryStandIn;
import dev.accrue.warehouse.redshift.RedshiftStandIn;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The view shows a job that fails, and the models below it, until the job runs again. */
class FailingJobFreshnessTest {
  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void onAnOpenWarehouse(Dialect target) {
    try (TestWorkspace test = project(target)) {
      check(test);
    }
  }

  @Test
  void onRedshift() throws IOException {
    try (RedshiftStandIn redshift = new RedshiftStandIn();
        TestWorkspace test = project(Dialect.DUCKDB)) {
      TestProjects.useTarget(test, redshift.profile());
      check(test);
    }
  }

  @Test
  void onBigQuery() {
    try (BigQueryStandIn bigQuery = new BigQueryStandIn();
        TestWorkspace test = project(Dialect.DUCKDB)) {
      TestProjects.useTarget(test, bigQuery.profile());
      check(test);
    }
  }

  private TestWorkspace project(Dialect target) {
    TestWorkspace test =
        TestProjects.create(
            directory, Dialect.BIGQUERY, target, new TreeMap<>(Map.of("id", "int64")));
    String table = "materialized='table'";
    TestProjects.model(test, "totals", table, "select id, count(*) as n from EVENTS group by 1");
    TestProjects.model(
        test, "sound", table, "select id, n, rank() over (order by n) as place from @totals");
    TestProjects.model(
        test,
        "plans",
        table,
        "select id, cast(u.plan as int64) as plan from @sound join USERS u using (id)");
    TestProjects.model(test, "report", "materialized='view'", "select plan from @plans");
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
    warehouse.execute("insert into " + quoted + " (id, plan) values (1, '1')");
    try (SteppedStream stream = new SteppedStream(test)) {
      stream.send(SOURCE, List.of("{\"id\": 1}"));
      stream.jobs().drain();
      Workspace workspace = test.workspace();
      new ProjectFreshness(workspace).view(workspace.control()).update();
      String troubles =
          "select model, state from %s where state <> 'serving' %%s order by 1"
              .formatted(warehouse.dialect().quote(workspace.control().table("freshness")));
      assertThat(warehouse.query(troubles.formatted("")).rows()).isEmpty();

      warehouse.execute("update " + quoted + " set plan = 'free' where id = 1");
      assertThatThrownBy(stream.jobs()::drain).hasMessageContaining("plans");
      String explained =
          "and reason like 'the job of plans failed: %free%' and published_at is not null";
      assertThat(warehouse.query(troubles.formatted(explained)).rows())
          .map(List::toString)
          .containsExactly("[plans, failing]", "[report, stale]");

      warehouse.execute("update " + quoted + " set plan = '3' where id = 1");
      stream.jobs().drain();
      assertThat(warehouse.query(troubles.formatted("")).rows()).isEmpty();
    }
  }
}
