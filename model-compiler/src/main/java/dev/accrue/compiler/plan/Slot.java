package dev.accrue.compiler.plan;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;

/** A column that a plan node gives. Its id is unique within the whole plan; its name may not be. */
public record Slot(int id, String name, SqlType type) {
  public Expr.ColumnRef ref() {
    return new Expr.ColumnRef(id, type);
  }

  public Column column() {
    return new Column(name, type);
  }
}
