package dev.accrue.warehouse;

import dev.accrue.compiler.type.Layout;
import java.util.Map;

/** What a name in the warehouse is to stand for. */
public sealed interface Definition {
  String select();

  record Table(String select, Layout layout) implements Definition {}

  record View(String select, boolean lateBinding) implements Definition {}

  /** A plain table where the warehouse has no materialized views. The options have dbt's names. */
  record MaterializedView(String select, Layout layout, Map<String, Object> options)
      implements Definition {}
}
