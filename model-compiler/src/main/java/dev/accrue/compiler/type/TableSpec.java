package dev.accrue.compiler.type;

import java.util.List;

/** All that it takes to create a table. */
public record TableSpec(TableName name, List<Column> columns, Layout layout) {
  public TableSpec {
    columns = List.copyOf(columns);
  }

  public TableSpec named(TableName other) {
    return new TableSpec(other, columns, layout);
  }
}
