package dev.accrue.compiler.flatten;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.type.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One part of a UNION ALL: the input's rows, or the groups of them, that pass a filter.
 *
 * @param groups if null, expressions refer to the input's columns
 */
record Branch(@Nullable Groups groups, Expr filter, List<Expr> outputs) {
  /** An expression over this branch's outputs as one over what lies below them. */
  Expr below(Expr expr) {
    return withFieldsTaken(Rewrites.substitute(expr, outputs));
  }

  /** A field of a struct of picked values is that value, which may be a key. */
  private Expr withFieldsTaken(Expr expr) {
    if (groups == null || !groups.isPick()) {
      return expr;
    }
    if (expr instanceof Expr.Call field
        && field.function().equals("field")
        && field.arguments().get(0) instanceof Expr.Call struct
        && struct.function().equals("struct")
        && field.arguments().get(1) instanceof Expr.Literal name) {
      List<String> names = struct.type().fields().stream().map(Column::name).toList();
      return struct.arguments().get(names.indexOf(String.valueOf(name.value())));
    }
    return expr.mapChildren(this::withFieldsTaken);
  }
}
