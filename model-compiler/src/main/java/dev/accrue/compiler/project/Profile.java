package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.yaml.Mapping;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/** The chosen target, and the dialect of the profile's default one. */
record Profile(Target target, Dialect defaultDialect) {
  private static final String FILE = "profiles.yml";

  /** What templates may see of a target. All else may be a secret. */
  private static final List<String> VISIBLE =
      List.of(
          "host",
          "port",
          "user",
          "dbname",
          "project",
          "dataset",
          "location",
          "method",
          "path",
          "role",
          "search_path",
          "sslmode",
          "cluster_id",
          "region",
          "execution_project",
          "priority",
          "maximum_bytes_billed",
          "external_root");

  static Profile read(ProjectOptions options, String name, YamlTemplates templates) {
    Mapping profiles = profiles(options);
    Mapping profile = profiles.mapping(name);
    Mapping outputs = profile.mapping("outputs");
    if (outputs.isEmpty() && profiles.containsKey(name)) {
      throw new AccrueException(
          ErrorCode.CONNECTION_SETTINGS,
          profiles.location(name),
          "profile '" + name + "' has no 'outputs'");
    }
    Object written = templates.value(profile.get("target"), profile.location("target"));
    String usual =
        written != null
            ? written.toString()
            : outputs.size() == 1
                ? outputs.keySet().iterator().next()
                : outputs.isEmpty() ? Target.LOCAL : "default";
    String wanted = Objects.requireNonNullElse(options.target(), usual);
    Target target;
    if (outputs.containsKey(wanted)) {
      target = target(wanted, templates.render(outputs.mapping(wanted)));
    } else if (wanted.equals(Target.LOCAL)) {
      target = local();
    } else {
      Set<String> known = new TreeSet<>(outputs.keySet());
      known.add(Target.LOCAL);
      throw new AccrueException(
              ErrorCode.CONNECTION_SETTINGS,
              profile.location(),
              "there is no target '" + wanted + "'")
          .withHelp(
              outputs.isEmpty()
                  ? "no profile '" + name + "' was found, so the only target is 'local'"
                  : "use one of " + String.join(", ", known));
    }
    Mapping output = outputs.mapping(usual);
    Location place = output.location("type");
    return new Profile(
        target,
        output.isEmpty()
            ? target.dialect()
            : dialect(String.valueOf(templates.value(output.requiredText("type"), place)), place));
  }

  private static Mapping profiles(ProjectOptions options) {
    Map<String, String> environment = options.environment();
    Path named = options.profilesDir();

    if (named != null && !Files.exists(named.resolve(FILE))) {
      throw new AccrueException(
          ErrorCode.CONNECTION_SETTINGS, "there is no " + FILE + " in " + named);
    }
    Path file = Objects.requireNonNullElse(named, options.dir()).resolve(FILE);
    if (!Files.exists(file) && environment.containsKey("HOME")) {
      file = Path.of(environment.get("HOME"), ".dbt", FILE);
    }
    boolean isOwn = !Files.exists(file) || file.equals(options.dir().resolve(FILE));
    return DbtPackage.readYaml(file, isOwn ? FILE : file.toString());
  }

  private static Target local() {
    return new Target(
        Target.LOCAL,
        Dialect.DUCKDB,
        "main",
        4,
        Map.of("type", "duckdb", "schema", "main", "path", Target.LOCAL_FILE));
  }

  private static Target target(String name, Mapping output) {
    Dialect dialect = dialect(output.requiredText("type"), output.location("type"));
    String schema =
        dialect == Dialect.DUCKDB
            ? output.text("schema", "main")
            : output.requiredText(output.containsKey("dataset") ? "dataset" : "schema");
    long threads = output.number("threads", 1);
    if (threads < 1 || threads > Target.MAX_THREADS) {
      throw output.wrong("threads", "between 1 and " + Target.MAX_THREADS);
    }
    return new Target(name, dialect, schema, (int) threads, output);
  }

  static Dialect dialect(String type, Location place) {
    try {
      return Dialect.named(type);
    } catch (AccrueException e) {
      throw e.at(place);
    }
  }

  /** The target's own database; empty if only the credentials know it. */
  String database() {
    for (String key : List.of("database", "dbname", "project")) {
      Object name = target.settings().get(key);
      if (name != null) {
        return name.toString();
      }
    }
    return target.dialect() == Dialect.DUCKDB ? databaseInPath() : "";
  }

  private String databaseInPath() {
    String path = String.valueOf(target.settings().getOrDefault("path", ":memory:"));
    return path.equals(":memory:")
        ? "memory"
        : com.google.common.io.Files.getNameWithoutExtension(path.replaceFirst("\\?.*", ""));
  }

  /** DuckDB names a file's catalog by what comes before the first dot. Empty elsewhere. */
  String duckDbCatalog() {
    if (target.dialect() != Dialect.DUCKDB) {
      return "";
    }
    String name = databaseInPath().replaceFirst("\\.*([^.]*).*", "$1");
    return Set.of("main", "temp", "system").contains(name) ? name + "_db" : name;
  }

  /** Jinja's {@code target}. Its type is the dialect that the template has to write. */
  Map<Object, Object> describe(String profileName, Dialect writing) {
    Map<Object, Object> described =
        Values.dict(
            "name",
            target.name(),
            "target_name",
            target.name(),
            "profile_name",
            profileName,
            "type",
            writing.adapterType(),
            "threads",
            target.threads(),
            "schema",
            target.schema(),
            "database",
            database());
    described.putAll(
        writing == Dialect.BIGQUERY
            ? Values.dict("project", database(), "dataset", target.schema())
            : Values.dict("dbname", database()));
    VISIBLE.stream()
        .filter(target.settings()::containsKey)
        .forEach(key -> described.put(key, Values.of(target.settings().get(key))));
    return described;
  }
}
