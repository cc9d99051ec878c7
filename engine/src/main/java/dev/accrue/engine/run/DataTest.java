package dev.accrue.engine.run;

import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.engine.materialize.ModelRunner;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/** Runs a test: a query for bad rows, whose count is held against its thresholds. */
record DataTest(Workspace workspace, Project project, Node test, ModelRunner.Log log) {
  Outcome run() {
    Mapping config = test.config().values();
    Warehouse warehouse = workspace.warehouse();
    SqlText rendered = project.render(test, false, workspace.templateAccess());
    log.compiled(rendered.text());
    String badRows = workspace.compiled().targetSql(rendered);
    if (config.get("limit") != null) {
      badRows =
          "select * from (\n" + badRows + "\n) as all_rows limit " + config.number("limit", 0);
    }
    String usual = config.flag("store_failures", false) ? "table" : "ephemeral";
    String storage =
        config.choice("store_failures_as", usual, List.of("table", "view", "ephemeral"));
    if (!storage.equals("ephemeral")) {
      warehouse.replace(
          test.table(),
          storage.equals("view")
              ? new Definition.View(badRows, false)
              : new Definition.Table(badRows, Layout.NONE));
      badRows = "select * from " + warehouse.dialect().quote(test.table());
    }
    String measure = config.text("fail_calc", "count(*)");
    String sql =
        "select %1$s as failures, %1$s %2$s as should_warn, %1$s %3$s as should_error\nfrom (\n%4$s\n) as dbt_internal_test"
            .formatted(
                measure, config.text("warn_if", "!= 0"), config.text("error_if", "!= 0"), badRows);
    log.statement(sql);
    Batch result = warehouse.query(sql);
    if (result.size() != 1) {
      throw config.wrong("fail_calc", "an aggregate, such as count(*)");
    }
    List<?> row = result.row(0);
    long failures = row.get(0) instanceof Number number ? number.longValue() : 0;
    boolean fails =
        config.text("severity", "error").equalsIgnoreCase("error")
            && Objects.equals(row.get(2), true);
    if (!fails && !Objects.equals(row.get(1), true)) {
      return Outcome.of(test, Outcome.Status.PASS, "", new Work(failures, 0));
    }
    String where =
        storage.equals("ephemeral")
            ? "its query is in "
                + project.dir().relativize(Artifacts.path(project, "compiled", test))
            : "the rows are in " + test.table();
    return new Outcome(
        test,
        fails ? Outcome.Status.FAIL : Outcome.Status.WARN,
        Outcome.rows(failures),
        failures,
        0,
        Duration.ZERO,
        new Diagnostic(
            "test " + test + " found " + Outcome.rows(failures), test.location(), where));
  }
}
