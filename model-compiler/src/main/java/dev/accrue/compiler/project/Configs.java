package dev.accrue.compiler.project;

import com.google.common.collect.Sets;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.yaml.Mapping;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gathers a node's configuration with dbt's precedence, and checks it. */
final class Configs {
  static final List<String> KEYS =
      List.of(
          "enabled",
          "materialized",
          "schema",
          "database",
          "alias",
          "tags",
          "meta",
          "docs",
          "group",
          "access",
          "contract",
          "pre_hook",
          "post_hook",
          "grants",
          "persist_docs",
          "full_refresh",
          "sql_header",
          "quoting",
          "incremental_strategy",
          "unique_key",
          "on_schema_change",
          "incremental_predicates",
          "predicates",
          "merge_update_columns",
          "merge_exclude_columns",
          "partitions",
          "partition_by",
          "cluster_by",
          "require_partition_filter",
          "labels",
          "partition_expiration_days",
          "hours_to_expiration",
          "event_time",
          "begin",
          "batch_size",
          "lookback",
          "concurrent_batches",
          "on_configuration_change",
          "enable_refresh",
          "refresh_interval_minutes",
          "max_staleness",
          "auto_refresh",
          "dist",
          "sort",
          "sort_type",
          "bind",
          "backup",
          "indexes",
          "unlogged",
          "column_types",
          "quote_columns",
          "delimiter",
          "severity",
          "where",
          "limit",
          "error_if",
          "warn_if",
          "fail_calc",
          "store_failures",
          "store_failures_as",
          "freshness",
          "loaded_at_field",
          "loaded_at_query",
          "target_schema",
          "target_database",
          "strategy",
          "updated_at",
          "check_cols",
          "hard_deletes",
          "invalidate_hard_deletes",
          "snapshot_meta_column_names",
          "dbt_valid_to_current",
          "format",
          "location");

  private static final List<String> NOT_APPLIED =
      List.of(
          "kms_key_name",
          "labels",
          "partition_expiration_days",
          "hours_to_expiration",
          "grant_access_to");
  private static final List<String> MATERIALIZATIONS =
      List.of("view", "table", "incremental", "ephemeral", "materialized_view");
  private static final Map<String, String> SYNONYMS =
      Map.of(
          "pre-hook",
          "pre_hook",
          "post-hook",
          "post_hook",
          "dataset",
          "schema",
          "project",
          "database",
          "target_dataset",
          "target_schema",
          "target_project",
          "target_database");
  private static final Set<String> ACCUMULATED = Set.of("tags", "pre_hook", "post_hook");
  private static final Set<String> MERGED =
      Set.of(
          "meta",
          "quoting",
          "column_types",
          "docs",
          "contract",
          "freshness",
          "snapshot_meta_column_names");

  private final Setup setup;
  private final Set<Mapping> reached = Sets.newIdentityHashSet();
  private final Set<Diagnostic> warnings = new LinkedHashSet<>();

  Configs(Setup setup) {
    this.setup = setup;
  }

  /** The project files' settings for this path, with the node's own layers, weakest first. */
  NodeConfig resolve(Node.Kind kind, List<String> fqn, Location location, List<Mapping> own) {
    DbtPackage owner = setup.packageNamed(fqn.get(0));
    List<Mapping> layers = new ArrayList<>(levels(owner, kind, fqn));
    layers.addAll(own);
    if (!owner.name().equals(setup.root().name())) {
      layers.addAll(levels(setup.root(), kind, fqn));
    }
    Mapping.Builder merged = new Mapping.Builder(location);
    if (kind != Node.Kind.SOURCE) {
      boolean isModel = kind == Node.Kind.MODEL || kind == Node.Kind.ANALYSIS;
      String usual = kind == Node.Kind.PYTHON_MODEL ? "table" : kind.resourceType();
      merged.put("materialized", isModel ? "view" : usual, location);
    }
    for (Mapping layer : layers) {
      layer.keySet().forEach(key -> merge(merged, SYNONYMS.getOrDefault(key, key), layer, key));
    }
    return new NodeConfig(merged.build(), setup.dialect);
  }

  private static void merge(Mapping.Builder into, String name, Mapping layer, String key) {
    Object before = into.get(name);
    Object value = layer.get(key);
    if (ACCUMULATED.contains(name)) {
      value = joined(before, layer.list(key));
    } else if (name.equals("grants")) {
      value =
          grants(
              before instanceof Mapping old ? old : Mapping.empty(layer.location()),
              layer.mapping(key));
    } else if (MERGED.contains(name)
        && before instanceof Mapping old
        && value instanceof Mapping more) {
      value = old.toBuilder().putAll(more).build();
    }
    into.put(name, value, layer.location(key));
  }

  private static List<?> joined(@Nullable Object before, List<?> more) {
    return before instanceof List<?> old
        ? Stream.concat(old.stream(), more.stream()).toList()
        : more;
  }

  /** A privilege replaces its inherited grantees, unless a plus stands before it. */
  private static Mapping grants(Mapping before, Mapping layer) {
    Mapping.Builder grants = before.toBuilder();
    for (String key : layer.keySet()) {
      String privilege = key.replaceFirst("^\\+", "");
      Object inherited = key.startsWith("+") ? grants.get(privilege) : null;
      grants.put(privilege, joined(inherited, layer.texts(key)), layer.location(key));
    }
    return grants.build();
  }

  private List<Mapping> levels(DbtPackage owner, Node.Kind kind, List<String> fqn) {
    List<Mapping> levels = new ArrayList<>();
    Object level = owner.settings().mapping(section(owner, kind));
    for (int depth = 0; level instanceof Mapping mapping; depth++) {
      reached.add(mapping);
      Mapping.Builder settings = new Mapping.Builder(mapping.location());
      mapping.forEach(
          (key, value) -> {
            if (key.startsWith("+") || (value != null && !(value instanceof Mapping))) {
              settings.put(
                  key.startsWith("+") ? key.substring(1).strip() : key,
                  value,
                  mapping.location(key));
            }
          });
      levels.add(settings.build());
      level = depth < fqn.size() ? mapping.get(fqn.get(depth)) : null;
    }
    return levels;
  }

  private static String section(DbtPackage owner, Node.Kind kind) {
    return switch (kind) {
      case ANALYSIS -> "analyses";
      case TEST -> owner.settings().containsKey("data_tests") ? "data_tests" : "tests";
      default -> kind.resourceType() + "s";
    };
  }

  /** Fails on a wrong value, so that no command meets it half way. */
  void check(Node node) {
    NodeConfig config = node.config();
    Mapping values = config.values();
    warnings.addAll(values.misspelt(KEYS));
    warnings.addAll(config.meta().misspelt(List.of("accrue")));
    config.tags();
    config.accrue();
    config.fullRefresh();
    if (node.kind() != Node.Kind.MODEL) {
      values.choice("severity", "error", List.of("error", "warn"));
      return;
    }
    config.layout();
    if (setup.profile.target().dialect() == Dialect.BIGQUERY) {
      NOT_APPLIED.stream()
          .filter(key -> values.get(key) != null)
          .forEach(
              key ->
                  warnings.add(
                      new Diagnostic(
                          "'" + key + "' is not applied",
                          values.location(key),
                          "set it in a post_hook")));
    }
    String near = Suggestions.didYouMean(values.text("materialized", ""), MATERIALIZATIONS);
    if (config.materialization() == Materialization.CUSTOM && near != null) {
      throw values
          .wrong("materialized", "one of " + String.join(", ", MATERIALIZATIONS))
          .withHelp(near);
    } else if (config.materialization() == Materialization.INCREMENTAL) {
      config.uniqueKey();
      config.partitions();
      config.strategy();
    }
  }

  /** Misspelt keys, and the folders in dbt_project.yml that hold no node. */
  Collection<Diagnostic> warnings() {
    for (Node.Kind kind : List.of(Node.Kind.MODEL, Node.Kind.SEED)) {
      warnOfUnused(setup.root().settings().mapping(section(setup.root(), kind)));
    }
    return warnings;
  }

  private void warnOfUnused(Mapping level) {
    for (String key : reached.contains(level) ? level.keySet() : Set.<String>of()) {
      if (!key.startsWith("+") && level.get(key) instanceof Mapping inner) {
        if (!reached.contains(inner)) {
          warnings.add(
              new Diagnostic(
                  "the settings under '" + key + "' apply to nothing",
                  level.location(key),
                  KEYS.contains(key) ? "write '+" + key + "' for a setting" : null));
        }
        warnOfUnused(inner);
      }
    }
  }
}
