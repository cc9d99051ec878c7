package dev.accrue.compiler;

import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.type.Column;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the project's files don't say. It is asked only when needed, so connect lazily. */
public interface Catalog {
  /** Serves templates, and gives the columns of the tables that the project doesn't define. */
  WarehouseAccess warehouse();

  /** The columns of an Avro topic: those of the schema file, else of the registry's latest. */
  List<Column> avroColumns(@Nullable Path schemaFile, String topic);
}
