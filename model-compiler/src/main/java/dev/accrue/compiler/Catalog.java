package dev.accrue.compiler;

import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.rollup.ValueSchema;
import dev.accrue.compiler.type.TableName;

/** What the project's files don't say. It is asked only when needed, so connect lazily. */
public interface Catalog {
  /** Serves templates, and gives the columns of the tables that the project doesn't define. */
  WarehouseAccess warehouse();

  /** The schema of a topic's values: that in the file, else the registry's latest. */
  ValueSchema valueSchema(ValueSchema.Request request);

  /** The schema of the tables that Accrue keeps for itself. */
  String controlSchema();

  /** Whether SQL is to read no rows in the place of a streamed source's table, which is missing. */
  default boolean isReadAsEmpty(TableName rawTable) {
    return false;
  }
}
