package dev.accrue.engine.datatest;

import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.write.TableMentions;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.engine.materialize.ModelRunner;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Warehouse;
import java.util.List;
import java.util.Objects;

/** A query for bad rows, whose count is held against the test's thresholds. */
public final class DataTest {
  /** dbt's words for how a test ends. */
  public enum Status {
    PASS,
    WARN,
    FAIL,
    ERROR
  }

  /** {@code isStored} says whether the bad rows are in the test's own table. */
  public record Result(Status status, long failures, boolean isStored) {}

  private final Warehouse warehouse;
  private final Node test;

  private final String badRows;

  /** With the project as one run sees it. */
  public DataTest(Workspace workspace, Project project, Node test, ModelRunner.Log log) {
    this.test = test;
    warehouse = workspace.warehouse();
    SqlText rendered = project.render(test, false, workspace.templateAccess());
    log.compiled(rendered.text());
    badRows = workspace.compiled().targetSql(rendered);
  }

  /** Whether the test finds a bad row if these are all that the table has. */
  boolean findsAny(TableName table, String rows) {
    return warehouse
            .query(
                "select 1 as found from (\n"
                    + TableMentions.replace(badRows, warehouse.dialect(), table, rows)
                    + "\n) as bad_rows limit 1")
            .size()
        > 0;
  }

  long estimateBytes() {
    return warehouse.estimateBytes("select count(*) from (\n" + badRows + "\n) as bad_rows");
  }

  public Result run(ModelRunner.Log log) {
    Mapping config = test.config().values();
    String rows =
        config.get("limit") == null
            ? badRows
            : "select * from (\n" + badRows + "\n) as all_rows limit " + config.number("limit", 0);
    String usual = config.flag("store_failures", false) ? "table" : "ephemeral";
    String storage =
        config.choice("store_failures_as", usual, List.of("table", "view", "ephemeral"));
    boolean isStored = !storage.equals("ephemeral");
    if (isStored) {
      warehouse.replace(
          test.table(),
          storage.equals("view")
              ? new Definition.View(rows, false)
              : new Definition.Table(rows, Layout.NONE));
      rows = "select * from " + warehouse.dialect().quote(test.table());
    }
    String sql =
        "select %1$s as failures, %1$s %2$s as should_warn, %1$s %3$s as should_error\nfrom (\n%4$s\n) as dbt_internal_test"
            .formatted(
                config.text("fail_calc", "count(*)"),
                config.text("warn_if", "!= 0"),
                config.text("error_if", "!= 0"),
                rows);
    log.statement(sql);
    Batch result = warehouse.query(sql);
    if (result.size() != 1) {
      throw config.wrong("fail_calc", "an aggregate, such as count(*)");
    }
    List<?> row = result.row(0);
    boolean fails =
        config.text("severity", "error").equalsIgnoreCase("error")
            && Objects.equals(row.get(2), true);
    return new Result(
        fails ? Status.FAIL : Objects.equals(row.get(1), true) ? Status.WARN : Status.PASS,
        row.get(0) instanceof Number number ? number.longValue() : 0,
        isStored);
  }
}
