package dev.accrue.compiler.context;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Turns dbt's database, schema and identifier into the target's name for a table.
 *
 * @param database the target's own
 * @param hasOneDatabase whether every database means the target's own, as when a project runs on a
 *     warehouse that it wasn't written for
 * @param catalog what DuckDB calls the open file, or empty. It finds a schema of that name
 *     ambiguous unless the catalog stands before it
 */
public record Naming(Dialect target, String database, boolean hasOneDatabase, String catalog) {
  public TableName table(@Nullable String wanted, String schema, String identifier) {
    boolean isOwn = wanted == null || hasOneDatabase || wanted.equals(database);
    if (isOwn && !catalog.isEmpty() && catalog.equalsIgnoreCase(schema)) {
      return new TableName(catalog, schema, identifier);
    }
    // BigQuery may run jobs in another project than the one that holds the data.
    String own = target == Dialect.BIGQUERY && !database.isEmpty() ? database : null;
    return new TableName(isOwn ? own : wanted, schema, identifier);
  }

  public String databaseOf(TableName table) {
    return Objects.requireNonNullElse(table.database(), database);
  }
}
