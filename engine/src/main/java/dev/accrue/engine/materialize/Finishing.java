package dev.accrue.engine.materialize;

import com.google.common.collect.Sets;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The statements that follow a build: indexes, descriptions and grants. */
final class Finishing {
  private final Warehouse warehouse;
  private final Dialect dialect;
  private final Node node;
  private final Mapping config;
  private final String table;
  private final String region;
  private final boolean describes;
  private final List<String> statements = new ArrayList<>();

  private Finishing(Workspace workspace, Node node, boolean describes) {
    this.describes = describes;
    warehouse = workspace.warehouse();
    region =
        String.valueOf(workspace.project().target().settings().getOrDefault("location", "us"))
            .toLowerCase(Locale.ROOT);
    this.node = node;
    dialect = warehouse.dialect();
    config = node.config().values();
    table = dialect.quote(node.table());
  }

  /** {@code streamed} tables get their descriptions unless {@code persist_docs} says otherwise. */
  static List<String> statements(Workspace workspace, Node node, boolean streamed) {
    Finishing finishing = new Finishing(workspace, node, streamed);
    if (streamed
        || Stream.of("indexes", "persist_docs", "grants").anyMatch(finishing.config::containsKey)) {
      workspace.warehouse().describe(node.table()).ifPresent(finishing::collect);
    }
    return finishing.statements;
  }

  private void collect(TableInfo built) {
    Columns columns = new Columns(built.columns());
    String kind = built.kind().name().toLowerCase(Locale.ROOT).replace('_', ' ');
    if (dialect == Dialect.POSTGRES && built.kind() != TableInfo.Kind.VIEW) {
      config.mappings("indexes").forEach(index -> index(index, columns));
    }
    descriptions(kind, columns);
    // Another warehouse's roles and privileges mean nothing here, and DuckDB has none.
    if (dialect == node.config().dialect()
        && dialect != Dialect.DUCKDB
        && !config.mapping("grants").isEmpty()) {
      grants(dialect == Dialect.BIGQUERY ? kind + " " + table : table);
    }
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

  private void descriptions(String kind, Columns columns) {
    Mapping wanted = config.mapping("persist_docs");
    String alter = "alter " + kind + " " + table;
    if (wanted.flag("relation", describes) && !node.description().isEmpty()) {
      describe(kind + " " + table, alter, node.description());
    }
    boolean takesColumns = wanted.flag("columns", describes) && config.flag("bind", true);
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

  /** Makes the grants exactly those configured, as dbt does. */
  private void grants(String object) {
    Set<List<String>> wanted = new LinkedHashSet<>();
    Mapping grants = config.mapping("grants");
    for (String privilege : grants.keySet()) {
      if (!privilege.matches("[\\w./ -]+")) {
        throw grants.wrong(privilege, "the name of a privilege or a role");
      }
      grants
          .texts(privilege)
          .forEach(
              grantee -> wanted.add(List.of(privilege(privilege), configuredGrantee(grantee))));
    }
    Set<List<String>> held = new LinkedHashSet<>();
    for (List<?> row : warehouse.query(heldGrants()).rows()) {
      held.add(
          List.of(
              privilege(String.valueOf(row.get(0))),
              grantee(String.valueOf(row.get(1)), String.valueOf(row.get(2)))));
    }
    Sets.difference(held, wanted)
        .forEach(
            grant ->
                statements.add(
                    "revoke " + grant.get(0) + " on " + object + " from " + grant.get(1)));
    Sets.difference(wanted, held)
        .forEach(
            grant ->
                statements.add("grant " + grant.get(0) + " on " + object + " to " + grant.get(1)));
  }

  private String privilege(String name) {
    return dialect == Dialect.BIGQUERY ? dialect.quote(name) : name.toLowerCase(Locale.ROOT);
  }

  /** dbt writes a grantee as it is given, so a bare name is folded to lower case. */
  private String configuredGrantee(String given) {
    Matcher parts =
        Pattern.compile("(?is)(?:(group|role)[ :])?(?:\"(.+)\"|(\\w+)|(.+))").matcher(given);
    if (dialect == Dialect.BIGQUERY || !parts.matches()) {
      return grantee("", given);
    }
    String name =
        parts.group(3) != null
            ? parts.group(3).toLowerCase(Locale.ROOT)
            : parts.group(parts.group(2) != null ? 2 : 4);
    return grantee(Objects.requireNonNullElse(parts.group(1), "").toLowerCase(Locale.ROOT), name);
  }

  private String grantee(String type, String name) {
    if (dialect == Dialect.BIGQUERY) {
      return Literals.string(dialect, name);
    }
    String prefix = dialect == Dialect.REDSHIFT && type.matches("group|role") ? type + " " : "";
    return name.equals("public") ? name : prefix + dialect.quote(name);
  }

  /** A query for the privilege, the grantee's type and the grantee, the owner aside. */
  private String heldGrants() {
    String schema = Literals.string(dialect, node.table().schema());
    String name = Literals.string(dialect, node.table().name());
    return switch (dialect) {
      case BIGQUERY ->
          """
          select privilege_type, '' as grantee_type, grantee from %s.INFORMATION_SCHEMA.OBJECT_PRIVILEGES
          where object_schema = %s and object_name = %s and not ends_with(grantee, ':' || session_user())"""
              .formatted(dialect.quote("region-" + region), schema, name);
      case REDSHIFT ->
          """
          select privilege_type, identity_type, identity_name from svv_relation_privileges
          where namespace_name = %s and relation_name = %s and identity_name <> current_user"""
              .formatted(schema, name);
      default ->
          """
          select g.privilege_type, '', case when g.grantee = 0 then 'public' else pg_get_userbyid(g.grantee)::text end
          from pg_class c, aclexplode(c.relacl) g where c.oid = %s::regclass and g.grantee <> c.relowner"""
              .formatted(Literals.string(dialect, table));
    };
  }
}
