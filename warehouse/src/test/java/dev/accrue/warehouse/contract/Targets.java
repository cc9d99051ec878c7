package dev.accrue.warehouse.contract;

import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.ProjectOptions;
import dev.accrue.compiler.project.Target;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.bigquery.BigQueryStandIn;
import dev.accrue.warehouse.connect.Warehouses;
import dev.accrue.warehouse.redshift.RedshiftStandIn;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The warehouses that the contract runs on: all four, locally; or the one real account that the
 * properties {@code accrue.project} and {@code accrue.target} name.
 */
final class Targets {
  private static final String PROJECT = System.getProperty("accrue.project");
  private static final Map<Dialect, Map<String, Object>> PROFILES = new ConcurrentHashMap<>();

  private Targets() {}

  private static boolean isRealAccount() {
    return PROJECT != null;
  }

  static List<Dialect> all() {
    return isRealAccount() ? List.of(account().dialect()) : List.of(Dialect.values());
  }

  static Warehouse open(Dialect dialect, Path directory) {
    return isRealAccount()
        ? Warehouses.open(dialect, account().settings(), Path.of(PROJECT))
        : Warehouses.open(dialect, PROFILES.computeIfAbsent(dialect, Targets::start), directory);
  }

  private static Target account() {
    String target = System.getProperty("accrue.target");
    return Project.load(new ProjectOptions(Path.of(PROJECT), null, target, null, System.getenv()))
        .target();
  }

  private static Map<String, Object> start(Dialect dialect) {
    return switch (dialect) {
      case DUCKDB -> Map.of("path", "warehouse.duckdb");
      case POSTGRES -> TestPostgres.shared().profile(TestPostgres.shared().newDatabase());
      case REDSHIFT -> new RedshiftStandIn().profile();
      case BIGQUERY -> new BigQueryStandIn().profile();
    };
  }
}
