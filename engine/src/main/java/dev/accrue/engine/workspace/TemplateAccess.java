package dev.accrue.engine.workspace;

import dev.accrue.compiler.CompiledProject;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.model.StreamedSources;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.Target;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.write.TableMentions;
import dev.accrue.engine.seed.SeedFile;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.connect.Warehouses;
import java.nio.file.Files;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** Serves templates from a workspace's warehouse, which is opened only if one asks. */
final class TemplateAccess implements WarehouseAccess {
  private static final Pattern QUERY =
      Pattern.compile(
          "(?is)(?:[\\s(]++|--[^\\n]*+|/\\*.*?\\*/)*+(?:select|with|from|values|show|describe)\\b");

  private final Workspace workspace;

  TemplateAccess(Workspace workspace) {
    this.workspace = workspace;
  }

  /** A streamed source has the columns that {@code source()} gives, from before its first event. */
  @Override
  public Optional<Existing> describe(TableName name) {
    return workspace
        .project()
        .nodeOf(name)
        .or(
            () ->
                workspace.project().externalSources().stream()
                    .filter(source -> source.shownTable().equals(name))
                    .findFirst())
        .filter(StreamedSources::isStreamed)
        .map(node -> workspace.compiled().source(node.name()))
        .filter(StreamedSource::land)
        .map(source -> new Existing("table", source.columns()))
        .or(() -> stored(name));
  }

  @Override
  public boolean exists(TableName name) {
    return stored(name).isPresent();
  }

  private Optional<Existing> stored(TableName name) {
    Project project = workspace.project();
    // Starting DuckDB takes longer than compiling a small project.
    if (Target.LOCAL_FILE.equals(project.target().settings().get("path"))
        && !Files.exists(project.dir().resolve(Target.LOCAL_FILE))) {
      return Optional.empty();
    }
    return workspace
        .warehouse()
        .describe(name)
        .map(table -> new Existing(table.kind().name().toLowerCase(Locale.ROOT), table.columns()));
  }

  @Override
  public Optional<List<Column>> seedColumns(Node seed) {
    return Optional.of(new SeedFile(workspace.project(), seed).columns());
  }

  @Override
  public List<TableName> list(String schema) {
    return workspace.warehouse().list(schema);
  }

  @Override
  public String timeZone() {
    Target target = workspace.project().target();
    return Warehouses.timeZone(target.dialect(), target.settings())
        .orElseGet(() -> workspace.warehouse().timeZone());
  }

  @Override
  public Batch query(SqlText sql, Dialect writtenIn) {
    Warehouse warehouse = workspace.warehouse();
    try {
      if (!QUERY.matcher(sql.text()).lookingAt()) {
        warehouse.execute(sql.text());
        return Batch.ofRows(List.of(), List.of());
      }
      return warehouse.query(
          writtenIn == workspace.project().dialect()
              ? withoutMissingRawTables(workspace.compiled().targetSql(sql))
              : sql.text());
    } catch (AccrueException e) {
      throw e.at(sql.locate(1));
    }
  }

  /** A source that no target has streamed yet has no events. */
  private String withoutMissingRawTables(String sql) {
    Dialect target = workspace.project().target().dialect();
    String text = sql;
    for (Node node : workspace.project().nodes(Node.Kind.SOURCE)) {
      if (StreamedSources.isStreamed(node)
          && sql.contains(target.quote(node.table()))
          && !exists(node.table())) {
        StreamedSource source = workspace.compiled().source(node.name());
        text =
            source.land()
                ? TableMentions.replace(
                    text, target, node.table(), CompiledProject.noRows(source.columns(), target))
                : text;
      }
    }
    return text;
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
