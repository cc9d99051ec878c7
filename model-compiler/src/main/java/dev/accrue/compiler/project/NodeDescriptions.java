package dev.accrue.compiler.project;

import dev.accrue.compiler.python.Values;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Nodes as the dicts that dbt shows in {@code model}, {@code graph} and its manifest. */
final class NodeDescriptions {
  private NodeDescriptions() {}

  static String pathInPackage(Node node, Setup setup) {
    DbtPackage owner = setup.packageNamed(node.packageName());
    return DbtPackage.shown(owner.dir(), owner.root().resolve(node.location().file()).normalize());
  }

  static Map<Object, Object> describe(Node node, Setup setup) {
    Map<Object, Object> config =
        Values.dict(
            "enabled",
            true,
            "alias",
            null,
            "schema",
            null,
            "database",
            null,
            "tags",
            List.of(),
            "meta",
            Map.of(),
            "unique_key",
            null,
            "incremental_strategy",
            null,
            "full_refresh",
            null);
    config.putAll(Values.requireDict(Values.of(node.config().values())));
    String path = pathInPackage(node, setup);
    Object version = node.properties().get("v");
    List<String> fqn = node.fqn();
    Map<Object, Object> described =
        Values.dict(
            "unique_id",
            node.id(),
            "resource_type",
            node.kind().resourceType(),
            "package_name",
            node.packageName(),
            "name",
            fqn.get(fqn.size() - (version == null ? 1 : 2)),
            "fqn",
            fqn,
            "path",
            path.substring(path.indexOf('/') + 1),
            "original_file_path",
            path,
            "database",
            setup.naming.databaseOf(node.shownTable()),
            "schema",
            node.shownTable().schema(),
            node.kind() == Node.Kind.SOURCE ? "identifier" : "alias",
            node.shownTable().name(),
            "relation_name",
            node.isEphemeral() ? null : setup.dialect.quote(node.shownTable()),
            "description",
            node.description(),
            "columns",
            columns(node),
            "config",
            config,
            "tags",
            node.config().tags(),
            "meta",
            node.config().meta(),
            "depends_on",
            Values.dict("nodes", node.parents(), "macros", List.of()),
            "raw_code",
            node.code(),
            "language",
            node.kind() == Node.Kind.PYTHON_MODEL ? "python" : "sql",
            "version",
            version,
            "latest_version",
            node.properties().get("latest_version"));
    Node.Check check = node.check();
    if (node.kind() == Node.Kind.SOURCE) {
      described.putAll(
          Values.dict(
              "source_name", fqn.get(fqn.size() - 2), "loader", node.properties().get("loader")));
    } else if (check != null) {
      described.putAll(
          Values.dict(
              "attached_node", check.attachedTo(),
              "column_name", check.column(),
              "test_metadata",
                  Values.dict(
                      "name",
                      check.test().replaceFirst(".*\\.", ""),
                      "kwargs",
                      check.arguments())));
    }
    return described;
  }

  private static Map<Object, Object> columns(Node node) {
    Map<Object, Object> columns = Values.dict();
    for (Node.DeclaredColumn column : node.columns()) {
      Map<Object, Object> described =
          Values.dict("description", "", "data_type", null, "meta", Map.of(), "tags", List.of());
      described.putAll(Values.requireDict(Values.of(column.properties().mapping("config"))));
      described.putAll(Values.requireDict(Values.of(column.properties())));
      described.keySet().removeAll(Set.of("tests", "data_tests"));
      columns.put(column.name(), described);
    }
    return columns;
  }
}
