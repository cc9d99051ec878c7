package dev.accrue.warehouse.connect;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.bigquery.BigQueryWarehouse;
import dev.accrue.warehouse.duckdb.DuckDb;
import dev.accrue.warehouse.postgres.Postgres;
import dev.accrue.warehouse.redshift.Redshift;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** The four adapters. Each one's client library is loaded only when it is opened. */
public final class Warehouses {
  private Warehouses() {}

  /** Connects with one output of {@code profiles.yml}, whose paths start at the project. */
  public static Warehouse open(Dialect dialect, Map<String, Object> settings, Path projectDir) {
    Profile profile = new Profile(settings);
    return switch (dialect) {
      case DUCKDB -> DuckDb.open(profile, projectDir);
      case POSTGRES -> Postgres.open(profile, projectDir);
      case REDSHIFT -> Redshift.open(profile, projectDir);
      case BIGQUERY -> BigQueryWarehouse.open(profile, projectDir);
    };
  }

  /** The sessions' time zone, if it can be told without connecting. */
  public static Optional<String> timeZone(Dialect dialect, Map<String, Object> settings) {
    return switch (dialect) {
      case DUCKDB -> Optional.of(DuckDb.timeZone(new Profile(settings)));
      case BIGQUERY -> Optional.of("UTC");
      case POSTGRES, REDSHIFT -> Optional.empty();
    };
  }
}
