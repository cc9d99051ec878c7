package dev.accrue.engine.workspace;

import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Serves templates from a workspace's warehouse, which is opened only if one asks. */
final class TemplateAccess implements WarehouseAccess {
  private final Workspace workspace;

  TemplateAccess(Workspace workspace) {
    this.workspace = workspace;
  }

  @Override
  public Optional<Existing> describe(TableName name) {
    return workspace
        .warehouse()
        .describe(name)
        .map(table -> new Existing(table.kind().name().toLowerCase(Locale.ROOT), table.columns()));
  }

  @Override
  public List<TableName> list(String schema) {
    return workspace.warehouse().list(schema);
  }

  @Override
  public Batch query(SqlText sql) {
    return workspace.warehouse().query(workspace.compiled().targetSql(sql));
  }

  @Override
  public void print(String line) {
    workspace.reporter().line(line);
  }

  @Override
  public void warn(Diagnostic warning) {
    workspace.reporter().warn(warning);
  }
}
