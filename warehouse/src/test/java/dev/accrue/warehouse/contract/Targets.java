package dev.accrue.warehouse.contract;

import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.warehouse.redshift.RedshiftStandIn;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The warehouses that the contract runs on. */
final class Targets {
  private static final Map<Dialect, Map<String, Object>> PROFILES = new ConcurrentHashMap<>();

  private Targets() {}

  static List<Dialect> all() {
    return List.of(Dialect.DUCKDB, Dialect.POSTGRES, Dialect.REDSHIFT);
  }

  static Map<String, Object> profile(Dialect dialect) {
    return PROFILES.computeIfAbsent(dialect, Targets::start);
  }

  private static Map<String, Object> start(Dialect dialect) {
    return switch (dialect) {
      case DUCKDB -> Map.of("path", "warehouse.duckdb");
      case POSTGRES -> TestPostgres.shared().profile(TestPostgres.shared().newDatabase());
      default -> new RedshiftStandIn().profile();
    };
  }
}
