package dev.accrue.engine.jobs;

import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.project.Node;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Work;

/** Builds a model as a plain table, until materializations exist. */
record ModelRunner(Workspace workspace) {
  Work run(Node model, boolean fullRefresh) {
    SqlText sql = workspace.project().render(model, !fullRefresh, workspace.templateAccess());
    return rebuild(model, workspace.compiled().targetSql(sql));
  }

  Work rebuild(Node model, String select) {
    return workspace
        .warehouse()
        .replace(model.table(), new Definition.Table(select, model.config().layout()));
  }
}
