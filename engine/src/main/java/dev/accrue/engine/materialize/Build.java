package dev.accrue.engine.materialize;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.project.Materialization;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.NodeConfig;
import dev.accrue.compiler.project.Period;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.publish.TableSql;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One build of one model: its SQL for the target, and the statements that it sends. */
record Build(
    Workspace workspace,
    Project project,
    Node model,
    ModelRunner.Log log,
    ModelRunner.@Nullable Commits commits) {
  /** A SELECT for the target, with the configuration that was rendered along with it. */
  record Select(String sql, NodeConfig config) {}

  Warehouse warehouse() {
    return workspace.warehouse();
  }

  Dialect dialect() {
    return project.target().dialect();
  }

  Optional<TableInfo> existing() {
    return warehouse().describe(model.table());
  }

  boolean findsEmptyTable() {
    return existing()
        .filter(found -> found.kind() == TableInfo.Kind.TABLE)
        .filter(
            found -> TableRows.isEmpty(warehouse(), model.table(), model.config().layout(), found))
        .isPresent();
  }

  Select compile(boolean incremental, @Nullable Period period) {
    Project.Rendered rendered =
        project.compile(model, incremental, period, workspace.templateAccess());
    log.compiled(rendered.sql().text());
    try {
      // The last line may be a comment, which must not swallow what a statement puts after it.
      return new Select(workspace.compiled().targetSql(rendered.sql()) + "\n", rendered.config());
    } catch (AccrueException e) {
      if (Location.of(rendered.sql().file()).equals(e.diagnostic().location())) {
        translateEphemerals();
      }
      throw e;
    }
  }

  /** A fault in a CTE has no line in the model's file. This finds it in the file that it is in. */
  private void translateEphemerals() {
    Set<Node> above = project.upstream(List.of(model));
    for (Node node : project.nodes()) {
      if (node.isEphemeral() && above.contains(node)) {
        workspace.compiled().targetSql(project.render(node, false, workspace.templateAccess()));
      }
    }
  }

  /** The model's plain SELECT, as what it is materialized as. */
  Definition definition() {
    String select = compile(false, null).sql();
    Mapping config = model.config().values();
    return switch (model.config().materialization()) {
      case VIEW -> new Definition.View(select, !config.flag("bind", true));
      case MATERIALIZED_VIEW ->
          new Definition.MaterializedView(
              select, model.config().layout(), MaterializedViews.options(config));
      default ->
          new Definition.Table(
              select, model.config().layout(), workspace.compiled().isBelowStream(model));
    };
  }

  Work whole() {
    return replace(model.table(), definition());
  }

  Work replace(TableName name, Definition definition) {
    if (name.equals(model.table())) {
      Contract.check(warehouse(), model, definition.select());
    }
    log.statement(describe(name, definition));
    return commits != null
            && name.equals(model.table())
            && definition instanceof Definition.Table table
        ? commits.replace(table)
        : warehouse().replace(name, definition);
  }

  Work execute(String sql) {
    log.statement(sql);
    return warehouse().execute(sql);
  }

  Work transact(List<String> statements) {
    statements.forEach(log::statement);
    return commits == null ? warehouse().transact(statements) : commits.transact(statements);
  }

  List<String> preview() {
    if (model.config().materialization() == Materialization.INCREMENTAL) {
      Optional<List<String>> increment = new Increment(this).preview();
      if (increment.isPresent()) {
        return increment.get();
      }
    }
    return List.of(describe(model.table(), definition()));
  }

  /** What {@link Warehouse#replace} amounts to, as one statement. */
  String describe(TableName name, Definition definition) {
    return TableSql.define(dialect(), name, definition);
  }
}
