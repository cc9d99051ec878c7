package dev.accrue.compiler.type;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.util.Locale;

/** A warehouse's SQL, as a project is written in it and as a target runs it. */
public enum Dialect {
  BIGQUERY,
  REDSHIFT,
  POSTGRES,
  DUCKDB;

  /** The dialect that dbt calls by this adapter type. */
  public static Dialect named(String name) {
    for (Dialect dialect : values()) {
      if (dialect.name().equalsIgnoreCase(name)) {
        return dialect;
      }
    }
    if (name.equalsIgnoreCase("postgresql")) {
      return POSTGRES;
    }
    throw new AccrueException(
            ErrorCode.CONNECTION_SETTINGS, "unknown warehouse type '" + name + "'")
        .withHelp("use bigquery, redshift, postgres or duckdb");
  }

  /** dbt's name for the adapter. */
  public String adapterType() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Whether a target of this kind has the capability. */
  public boolean has(Capability capability) {
    return capability.isOf(this);
  }

  /** An identifier that stays one name whatever it holds. */
  public String quote(String identifier) {
    return this == BIGQUERY
        ? '`' + identifier.replace("\\", "\\\\").replace("`", "\\`").replace("\n", "\\n") + '`'
        : '"' + identifier.replace("\"", "\"\"") + '"';
  }

  public String quote(TableName table) {
    String database = table.database();
    return (database == null ? "" : quote(database) + ".")
        + quote(table.schema())
        + "."
        + quote(table.name());
  }
}
