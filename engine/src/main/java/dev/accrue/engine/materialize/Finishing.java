package dev.accrue.engine.materialize;

import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Grant;
import dev.accrue.warehouse.TableInfo;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What follows a build: indexes, descriptions and grants. */
final class Finishing {
  private final Dialect dialect;
  private final Node node;
  private final Mapping config;
  private final String table;
  private final boolean describes;
  private final List<String> statements = new ArrayList<>();

  private Finishing(Workspace workspace, Node node, boolean describes) {
    this.describes = describes;
    this.node = node;
    dialect = workspace.warehouse().dialect();
    config = node.config().values();
    table = dialect.quote(node.table());
  }

  /** {@code streamed} tables get their descriptions unless {@code persist_docs} says otherwise. */
  static void apply(Workspace workspace, Node node, boolean streamed, Consumer<String> execute) {
    Finishing finishing = new Finishing(workspace, node, streamed);
    if (streamed
        || Stream.of("indexes", "persist_docs", "grants").anyMatch(finishing.config::containsKey)) {
      Optional<TableInfo> built = workspace.warehouse().describe(node.table());
      if (built.isPresent()) {
        finishing.collect(built.get());
        finishing.statements.forEach(execute);
        finishing
            .grants()
            .ifPresent(grants -> workspace.warehouse().setGrants(node.table(), grants));
      }
    }
  }

  private void collect(TableInfo built) {
    Columns columns = new Columns(built.columns());
    if (dialect.has(Capability.INDEXES) && built.kind() != TableInfo.Kind.VIEW) {
      config.mappings("indexes").forEach(index -> index(index, columns));
    }
    descriptions(built.kind(), columns);
  }

  private void index(Mapping index, Columns columns) {
    String keys =
        index.texts("columns").stream()
            .map(key -> columns.find(key).map(column -> dialect.quote(column.name())).orElse(key))
            .collect(Collectors.joining(", "));
    statements.add(
        "create %sindex if not exists %s on %s using %s (%s)"
            .formatted(
                index.flag("unique", false) ? "unique " : "",
                dialect.quote("index_" + DerivedNames.hash(table + index)),
                table,
                dialect.quote(index.text("type", "btree").toLowerCase(Locale.ROOT)),
                keys));
  }

  private void descriptions(TableInfo.Kind built, Columns columns) {
    boolean isMaterialized = built == TableInfo.Kind.MATERIALIZED_VIEW;
    // Redshift's COMMENT knows no materialized view, and BigQuery can't alter one's columns.
    String kind =
        isMaterialized && dialect == Dialect.REDSHIFT
            ? "view"
            : built.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    Mapping wanted = config.mapping("persist_docs");
    String alter = "alter " + kind + " " + table;
    if (wanted.flag("relation", describes) && !node.description().isEmpty()) {
      describe(kind + " " + table, alter, node.description());
    }
    boolean takesColumns =
        wanted.flag("columns", describes)
            && config.flag("bind", true)
            && !(isMaterialized && dialect == Dialect.BIGQUERY);
    for (Node.DeclaredColumn declared :
        takesColumns ? node.columns() : List.<Node.DeclaredColumn>of()) {
      columns
          .find(declared.name())
          .filter(column -> !declared.description().isEmpty())
          .map(column -> dialect.quote(column.name()))
          .ifPresent(
              name ->
                  describe(
                      "column " + table + "." + name,
                      alter + " alter column " + name,
                      declared.description()));
    }
  }

  private void describe(String object, String bigQueryAlter, String description) {
    String text = Literals.string(dialect, description);
    statements.add(
        dialect == Dialect.BIGQUERY
            ? bigQueryAlter + " set options (description = " + text + ")"
            : "comment on " + object + " is " + text);
  }

  /** The configured grants, unless the table's own are to be left alone. */
  private Optional<Set<Grant>> grants() {
    Mapping grants = config.mapping("grants");
    // Another warehouse's roles and privileges mean nothing here.
    if (dialect != node.config().dialect() || grants.isEmpty()) {
      return Optional.empty();
    }
    Set<Grant> wanted = new LinkedHashSet<>();
    for (String privilege : grants.keySet()) {
      if (!privilege.matches("[\\w./ -]+")) {
        throw grants.wrong(privilege, "the name of a privilege or a role");
      }
      grants.texts(privilege).forEach(grantee -> wanted.add(grant(privilege, grantee)));
    }
    return Optional.of(wanted);
  }

  /** dbt writes a grantee as it is given, so a bare name is folded to lower case. */
  private Grant grant(String privilege, String given) {
    Matcher parts =
        Pattern.compile("(?is)(?:(group|role)[ :])?(?:\"(.+)\"|(\\w+)|(.+))").matcher(given);
    if (dialect == Dialect.BIGQUERY || !parts.matches()) {
      return new Grant(privilege, "", given);
    }
    String name =
        parts.group(3) != null
            ? parts.group(3).toLowerCase(Locale.ROOT)
            : parts.group(parts.group(2) != null ? 2 : 4);
    String type = dialect == Dialect.REDSHIFT ? Objects.requireNonNullElse(parts.group(1), "") : "";
    return new Grant(privilege.toLowerCase(Locale.ROOT), type.toLowerCase(Locale.ROOT), name);
  }
}
