package dev.accrue.compiler.plan;

import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The tables that a query may read. */
@FunctionalInterface
public interface Tables {
  /** A table's columns in order, or null if there is no such table. */
  @Nullable List<Column> columns(TableName table);

  /** The schema of a table that is named without one. */
  default String defaultSchema() {
    return "main";
  }
}
