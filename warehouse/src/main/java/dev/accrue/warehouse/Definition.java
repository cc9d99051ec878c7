package dev.accrue.warehouse;

import dev.accrue.compiler.type.Layout;
import java.util.Map;

/** What a name in the warehouse is to stand for. */
public sealed interface Definition {
  String select();

  /**
   * A table of the query's rows.
   *
   * @param isMaintained whether it is replaced as {@link Ledger#swap} does it, which spares its
   *     readers and writes its rows twice; otherwise by a rename, as in dbt
   */
  record Table(String select, Layout layout, boolean isMaintained) implements Definition {
    public Table(String select, Layout layout) {
      this(select, layout, true);
    }
  }

  record View(String select, boolean lateBinding) implements Definition {}

  /** A plain table where the warehouse has no materialized views. The options have dbt's names. */
  record MaterializedView(String select, Layout layout, Map<String, Object> options)
      implements Definition {}
}
