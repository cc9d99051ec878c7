package dev.accrue.engine.diff;

import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Warehouse;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Pattern;

/** The tables and views that one diff needs while it runs, in the developer's control schema. */
final class Scratch implements AutoCloseable {
  private static final Pattern NAME = Pattern.compile("diff_[0-9a-f]{12}");

  private final Warehouse warehouse;
  private final String schema;
  private final Deque<TableName> made = new ArrayDeque<>();

  /** Removes what a killed diff has left. */
  Scratch(Warehouse warehouse, String schema) {
    this.warehouse = warehouse;
    this.schema = schema;
    warehouse.list(schema).stream()
        .filter(table -> NAME.matcher(table.name()).matches())
        .forEach(warehouse::drop);
  }

  TableName table(String select) {
    return make(new Definition.Table(select, Layout.NONE, false));
  }

  /** On Redshift only a late-binding view can read an external table. */
  TableName view(String select) {
    return make(
        new Definition.View(select, warehouse.dialect().has(Capability.LATE_BINDING_VIEWS)));
  }

  private TableName make(Definition definition) {
    TableName name = TableName.of(schema, "diff_" + DerivedNames.unique());
    made.push(name);
    warehouse.replace(name, definition);
    return name;
  }

  @Override
  public void close() {
    made.forEach(warehouse::drop);
  }
}
