package dev.accrue.compiler.project;

import dev.accrue.compiler.type.Dialect;
import java.util.Map;

/**
 * The warehouse that a command works on.
 *
 * @param settings the profile's output, rendered; it holds secrets. The built-in target has {@code
 *     type}, {@code schema} and a {@code path} relative to the project.
 */
public record Target(
    String name, Dialect dialect, String schema, int threads, Map<String, Object> settings) {
  public static final int MAX_THREADS = 1000;

  /** The name of the DuckDB target that every project has. */
  public static final String LOCAL = "local";

  /** Its database, relative to the project. */
  public static final String LOCAL_FILE = ".accrue/warehouse.duckdb";

  @Override
  public String toString() {
    return name + " (" + dialect.adapterType() + ")";
  }
}
