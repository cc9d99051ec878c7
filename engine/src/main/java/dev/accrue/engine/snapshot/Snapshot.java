package dev.accrue.engine.snapshot;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Excerpt;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.materialize.ModelRunner;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.publish.TableSql;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Takes one snapshot. Its table only ever gains history: nothing here replaces or empties it. */
public final class Snapshot {
  private final Workspace workspace;
  private final Warehouse warehouse;
  private final Dialect dialect;
  private final Node node;
  private final ModelRunner.Log log;
  private final SnapshotSettings settings;
  private final SnapshotInputs inputs;
  private final String fresh;
  private final List<Column> version;
  private final List<Column> keys;

  private Snapshot(Workspace workspace, Project project, Node node, ModelRunner.Log log) {
    this.workspace = workspace;
    this.node = node;
    this.log = log;
    warehouse = workspace.warehouse();
    dialect = warehouse.dialect();
    settings = SnapshotSettings.of(node.config());
    inputs =
        new SnapshotInputs(
            project, node, settings, workspace.templateAccess(), workspace.compiled()::targetSql);
    SqlText query = project.render(node, false, workspace.templateAccess());
    log.compiled(query.text());
    fresh = inputs.fresh(query);
    List<Column> all =
        warehouse.query("select * from (\n" + fresh + "\n) as shape limit 0").columns();
    version = all.subList(0, all.size() - 1 - settings.keys().size());
    keys = all.subList(version.size(), all.size() - 1);
  }

  /** Whether the snapshot's strategy is a macro of the project's, which only dbt can run. */
  public static boolean hasCustomStrategy(Node node) {
    String strategy = node.config().values().text("strategy", "check");
    List<String> known = List.of("timestamp", "check");
    return !known.contains(strategy) && Suggestions.didYouMean(strategy, known) == null;
  }

  /** With the project as one command's run sees it. The rows counted are the keys that changed. */
  public static Work take(Workspace workspace, Project project, Node node, ModelRunner.Log log) {
    return new Snapshot(workspace, project, node, log).take();
  }

  private Work take() {
    // Read before the table is, so that of two runs that saw the same versions only one commits.
    Ledger ledger = warehouse.ledger(workspace.controlSchema());
    Ledger.Entry entry =
        ledger.create("snapshot_" + DerivedNames.hash(node.table().toString()), "");
    Optional<TableInfo> table = warehouse.describe(node.table());
    if (table.isEmpty()) {
      requireUniqueKeys("(\n" + fresh + "\n)");
      String select =
          "select " + TableSql.names(dialect, version) + " from (\n" + fresh + "\n) as fresh";
      return create(node.table(), new Definition.Table(select, node.config().layout(), false));
    }
    requireSnapshot(table.get());
    List<String> alterations = alterations(table.get().columns());
    TableName changes = DerivedNames.beside(node.table(), "__dbt_tmp_" + DerivedNames.unique());
    SnapshotSql sql =
        new SnapshotSql(
            dialect,
            settings,
            new TableSpec(node.table(), table.get().columns(), node.config().layout()),
            version,
            keys,
            changes);
    try {
      Work found =
          create(
              changes,
              new Definition.Table(sql.findChanges(fresh, inputs.current()), Layout.NONE, false));
      requireUniqueKeys(dialect.quote(changes));
      alterations.forEach(log::statement);
      if (!dialect.has(Capability.WIDENS_IN_PLACE)) {
        // It lengthens a text only outside a transaction.
        alterations.forEach(warehouse::execute);
      } else if (!alterations.isEmpty()) {
        warehouse.alter(node.table(), alterations);
      }
      sql.record().forEach(log::statement);
      try (Writer writer = ledger.writer(entry.name(), List.of())) {
        Work recorded =
            writer
                .commit(entry, "", sql.record())
                .orElseThrow(
                    () ->
                        new AccrueException(
                            ErrorCode.OVERTAKEN,
                            "another process took the snapshot " + node + " meanwhile"))
                .work();
        return new Work(found.rows(), found.plus(recorded).bytesBilled());
      }
    } finally {
      warehouse.drop(changes);
    }
  }

  private Work create(TableName name, Definition definition) {
    log.statement(TableSql.define(dialect, name, definition));
    return warehouse.replace(name, definition);
  }

  /** dbt would record each of the rows as the current one, and the history could not be mended. */
  private void requireUniqueKeys(String rows) {
    String sql =
        "select %s from %s as fresh where %s > 1 limit 1"
            .formatted(TableSql.names(dialect, keys), rows, SnapshotInputs.COPIES);
    for (List<?> key : warehouse.query(sql).rows()) {
      throw new AccrueException(
              ErrorCode.TABLE_MISMATCH,
              settings.values().location("unique_key"),
              "the query of "
                  + node
                  + " gives several rows with the unique_key "
                  + Excerpt.line(key.toString()))
          .withHelp("make it give one row for each key");
    }
  }

  private void requireSnapshot(TableInfo table) {
    List<String> missing =
        settings.metaColumns().stream()
            .filter(name -> SnapshotSql.find(table.columns(), name).isEmpty())
            .toList();
    if (table.kind() != TableInfo.Kind.TABLE || !missing.isEmpty()) {
      throw new AccrueException(
              ErrorCode.TABLE_MISMATCH,
              node.table()
                  + " is not the table of this snapshot: "
                  + (missing.isEmpty() ? "it is a view" : "it lacks " + String.join(", ", missing)))
          .withHelp("add the columns that it lacks, or give the snapshot another alias");
    }
  }

  /** As in dbt, new columns are added and texts are made longer. One that is gone stays. */
  private List<String> alterations(List<Column> stored) {
    List<String> statements = new ArrayList<>();
    String alter = "alter table " + dialect.quote(node.table());
    for (Column column : version) {
      SqlType now = column.type();
      Column old = SnapshotSql.find(stored, column.name()).orElse(null);
      if (old == null) {
        statements.add(TableSql.addColumn(dialect, node.table(), new Column(column.name(), now)));
      } else if (isLonger(now, old.type()) && dialect.has(Capability.TEXT_LENGTHS)) {
        statements.add(
            alter
                + " alter column "
                + dialect.quote(old.name())
                + " type "
                + TypeNames.write(dialect, now));
      } else if (isRounded(now, old.type())) {
        throw new AccrueException(
                ErrorCode.TABLE_MISMATCH,
                "the column %s of %s is %s, which would round the query's %s"
                    .formatted(old.name(), node.table(), old.type(), now))
            .withHelp("change the column's type in the table, or cast it in the query");
      }
    }
    return statements;
  }

  private static boolean isLonger(SqlType now, SqlType old) {
    return now.kind() == SqlType.Kind.STRING
        && old.kind() == now.kind()
        && old.precision() > 0
        && (now.precision() == 0 || now.precision() > old.precision());
  }

  private static boolean isRounded(SqlType now, SqlType old) {
    boolean isExact =
        old.isInteger() || (old.kind() == SqlType.Kind.DECIMAL && old.precision() > 0);
    return (isExact && (now.isFloat() || now.scale() > old.scale()))
        || (old.equals(SqlType.DATE) && now.hasDate() && !now.equals(old));
  }
}
