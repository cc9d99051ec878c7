package dev.accrue.warehouse;

import dev.accrue.compiler.type.Column;
import java.util.List;

/**
 * A table or view that exists.
 *
 * @param identity changes when the table is dropped and made again, and may when it is replaced or
 *     swapped; never otherwise
 * @param rows an estimate that costs nothing to get, as is {@code bytes}
 */
public record TableInfo(Kind kind, List<Column> columns, String identity, long rows, long bytes) {
  public enum Kind {
    TABLE,
    VIEW,
    MATERIALIZED_VIEW
  }

  public TableInfo {
    columns = List.copyOf(columns);
  }
}
