package dev.accrue.engine.materialize;

import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.publish.Partitions;

/** Tells whether a table has rows. */
public final class TableRows {
  private TableRows() {}

  /** The catalog's count may be an estimate, so a query has the last word on an empty table. */
  public static boolean isEmpty(
      Warehouse warehouse, TableName table, Layout layout, TableInfo found) {
    Dialect dialect = warehouse.dialect();
    String everyRow =
        Partitions.everyRow(dialect, new TableSpec(table, found.columns(), layout), "");
    String any =
        "select 1 as found from %s where %s limit 1".formatted(dialect.quote(table), everyRow);
    return found.rows() <= 0 && warehouse.query(any).size() == 0;
  }

  /** Without a query where the catalog knows, since BigQuery would bill one. */
  public static long count(Warehouse warehouse, TableName table) {
    return warehouse.dialect().has(Capability.EXACT_ROW_COUNTS)
        ? warehouse.describe(table).map(TableInfo::rows).orElse(0L)
        : warehouse
            .query("select count(*) from " + warehouse.dialect().quote(table))
            .vector(0)
            .getLong(0);
  }
}
