package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.jinja.Template;
import dev.accrue.compiler.python.TextMethods;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.yaml.Mapping;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finishes a node: runs its Jinja once to find its config and references, then names its table. */
final class Drafting {
  private final Setup setup;
  private final Configs configs;

  Drafting(Setup setup, Configs configs) {
    this.setup = setup;
    this.configs = configs;
  }

  /** A node with the configuration that YAML gives it, and its table under the default name. */
  Node outline(
      Node.Kind kind,
      List<String> fqn,
      String name,
      Location location,
      String code,
      Mapping properties,
      List<Mapping> layers) {
    return new Node(
        kind.resourceType() + "." + fqn.get(0) + "." + name,
        kind,
        fqn.get(0),
        name,
        fqn,
        location,
        setup.naming.table(null, setup.profile.target().schema(), name),
        configs.resolve(kind, fqn, location, layers),
        properties.text("description", ""),
        Properties.columns(properties),
        List.of(),
        code,
        properties,
        null,
        null);
  }

  Draft finish(
      Node outline, @Nullable Template template, List<Mapping> yamlLayers, List<String> keys) {
    Discovery found = new Discovery(setup);
    if (template != null || outline.check() != null) {
      found.context(outline, false).body(template);
    }
    List<Mapping> layers = new ArrayList<>(yamlLayers);
    // What YAML says of one use of a generic test beats the test's own config().
    layers.addAll(outline.check() != null ? 0 : layers.size(), found.configs());
    NodeConfig config = configs.resolve(outline.kind(), outline.fqn(), outline.location(), layers);
    Node configured = outline.with(config, outline.table());
    Draft draft = new Draft(configured, template, found.references(), keys);
    if (!draft.isEnabled()) {
      return draft;
    }
    configs.check(configured);
    Node node = configured.with(config, table(configured, found.context(configured, false)));
    int inBody = found.references().size();
    if (template != null && config.materialization() == Materialization.INCREMENTAL) {
      found.tryIncremental(node, template);
    }
    for (String key : List.of("pre_hook", "post_hook")) {
      Hooks.of(config.values(), key).forEach(hook -> found.context(node, false).render(hook));
    }
    // A hook or an incremental filter may name its own model, which makes no cycle.
    List<Reference> references = found.references();
    references
        .subList(inBody, references.size())
        .removeIf(r -> !r.isSource() && r.packageName() == null && keys.contains(r.key()));
    return new Draft(node, template, references, keys);
  }

  private TableName table(Node node, NodeContext context) {
    Mapping config = node.config().values();
    boolean keepsFailures =
        config.flag("store_failures", false) || config.get("store_failures_as") != null;
    if (node.kind() == Node.Kind.TEST && !keepsFailures) {
      return node.table();
    }
    String schema =
        node.kind() == Node.Kind.TEST
            ? config.text("schema", "dbt_test__audit")
            : config.text("schema");
    Mapping quoting = setup.root().settings().mapping("quoting");
    return setup.naming.table(
        config.text("target_database", context.generateName("database", config.text("database"))),
        folded(
            config.text("target_schema", context.generateName("schema", schema)),
            quoting.flag("schema", true)),
        folded(
            context.generateName("alias", config.text("alias")), quoting.flag("identifier", true)));
  }

  /** Settings with their Jinja rendered. */
  Mapping rendered(DbtPackage owner, Mapping settings) {
    Map<String, Object> names = Map.of("target", setup.describeTarget(setup.dialect));
    return setup.templates(false, setup.vars(owner.name()), names).render(settings);
  }

  Draft source(DbtPackage owner, Properties.Entry source, Mapping table) {
    Mapping group = source.values();
    String sourceName = group.requiredText("name");
    String tableName = table.requiredText("name");
    List<Mapping> layers = new ArrayList<>(Properties.configLayers(group));
    layers.addAll(Properties.configLayers(table));
    String name = sourceName + "." + tableName;
    List<String> fqn = NodeFiles.fqn(owner, source.file(), sourceName, tableName);
    Mapping properties =
        table.toBuilder()
            .put("source_description", group.text("description", ""), group.location())
            .put("loader", group.text("loader", ""), group.location())
            .build();
    Node node = outline(Node.Kind.SOURCE, fqn, name, table.location(), "", properties, layers);
    configs.check(node);
    Mapping quoting = node.config().values().mapping("quoting");
    TableName where =
        setup.naming.table(
            group.text("database", group.text("project", setup.naming.database())),
            folded(
                group.text("schema", group.text("dataset", sourceName)),
                quoting.flag("schema", true)),
            folded(table.text("identifier", tableName), quoting.flag("identifier", true)));
    if (ExternalTable.isAskedFor(node.config().accrue())) {
      ExternalTable external = ExternalTable.of(where, node.config().accrue());
      TableName view =
          setup.naming.table(
              null, setup.profile.target().schema(), external.viewName(setup.root().name()));
      return new Draft(node.with(view, external), null, List.of(), List.of(name));
    } else if (node.isWildcard()
        && setup.naming.target() == Dialect.BIGQUERY
        && !node.config().accrue().isEmpty()) {
      // No table's name has a star there, and other readers of the wildcard must not match this
      // one.
      where = where.sibling("accrue_" + where.name().replaceFirst("_?\\*$", ""));
    }
    return new Draft(node.with(node.config(), where), null, List.of(), List.of(name));
  }

  /**
   * Names are always quoted here, so one that dbt would leave bare is folded as the warehouse
   * would.
   */
  private String folded(String name, boolean isQuoted) {
    return isQuoted || setup.dialect == Dialect.BIGQUERY ? name : TextMethods.lower(name);
  }
}
