package dev.accrue.compiler.flatten;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.model.Rewrites;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One part of a UNION ALL: the events, or the groups of them, that pass a filter.
 *
 * @param groups if null, expressions refer to the source's columns
 */
record Branch(@Nullable Groups groups, Expr filter, List<Expr> outputs) {
  /** An expression over this branch's outputs as one over what lies below them. */
  Expr below(Expr expr) {
    return Rewrites.substitute(expr, outputs);
  }
}
