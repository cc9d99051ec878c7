package dev.accrue.compiler.job;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import java.util.Set;

/** Tells the plans whose rows follow from their inputs alone. */
final class Determinism {
  /** Exact, and the same in whatever order rows that tie are taken. */
  private static final Set<String> ORDER_FREE =
      Set.of(
          "count",
          "sum",
          "min",
          "max",
          "squared_deviations",
          "rank",
          "dense_rank",
          "percent_rank",
          "cume_dist",
          "grouping");

  private Determinism() {}

  static boolean holdsFor(Plan plan) {
    return Plans.nodes(plan).stream()
            .noneMatch(node -> node instanceof Select select && select.limit() != null)
        && Plans.expressions(plan).allMatch(Determinism::holdsFor);
  }

  private static boolean holdsFor(Expr expr) {
    if (expr instanceof Expr.WindowCall window) {
      return window.frame() == null && holdsFor(window.function());
    }
    if (expr instanceof Expr.AggregateCall aggregate) {
      return ORDER_FREE.contains(aggregate.function());
    }
    return !(expr instanceof Expr.Call call)
        || !(Functions.readsClock(call) || Functions.isVolatile(call));
  }
}
