package dev.accrue.compiler.type;

import org.jspecify.annotations.Nullable;

/** A table or view as the warehouse spells it. A null database is the connection's own. */
public record TableName(@Nullable String database, String schema, String name) {
  public static TableName of(String schema, String name) {
    return new TableName(null, schema, name);
  }

  /** Another table in the same schema. */
  public TableName sibling(String otherName) {
    return new TableName(database, schema, otherName);
  }

  @Override
  public String toString() {
    return (database == null ? "" : database + ".") + schema + "." + name;
  }
}
