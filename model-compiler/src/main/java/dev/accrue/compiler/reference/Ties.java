package dev.accrue.compiler.reference;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.SortKey;
import dev.accrue.compiler.expr.Expr.WindowCall;
import dev.accrue.compiler.expr.Frame;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.rewrite.Inliner;
import dev.accrue.compiler.rewrite.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * SQL leaves the order of rows that tie to the engine. Breaking all ties one way and then the other
 * shows which results depend on it.
 */
public enum Ties {
  ASCENDING,
  DESCENDING;

  /** Windows that treat the rows of a tie alike, as do aggregates over ranges. */
  private static final Set<String> RANKS =
      Set.of("rank", "dense_rank", "percent_rank", "cume_dist");

  private static final Set<String> BY_POSITION =
      Set.of("row_number", "ntile", "lag", "lead", "first_value", "last_value", "nth_value");

  private static final Set<String> IN_ORDER =
      Set.of("array_agg", "array_concat_agg", "string_agg", "first");

  /** Whether the order of ties may decide any of the plan's rows. */
  static boolean mayDecide(Plan plan) {
    return Plans.nodes(plan).stream()
            .anyMatch(node -> node instanceof Select select && select.limit() != null)
        || Plans.expressions(plan)
            .anyMatch(
                expr ->
                    (expr instanceof WindowCall window && mayDecide(window))
                        || (expr instanceof AggregateCall call
                            && IN_ORDER.contains(call.function())));
  }

  private static boolean mayDecide(WindowCall window) {
    String name = window.function().function().replace(" ignore nulls", "");
    Frame frame = window.frame();
    if (frame != null && frame.unit() == Frame.Unit.ROWS) {
      return !RANKS.contains(name);
    }
    // A range with a distance allows no second sort key.
    return BY_POSITION.contains(name)
        && (frame == null || (frame.start().distance() == null && frame.end().distance() == null));
  }

  /** The plan with each order continued by all the values that it is an order of. */
  Plan brokenIn(Plan plan) {
    return broken(Inliner.inline(plan, table -> Optional.empty()));
  }

  private Plan broken(Plan node) {
    Plan inner =
        Trees.map(
            node,
            this::broken,
            expr ->
                Trees.mapSubqueries(expr, query -> Trees.withRows(query, broken(Plan.of(query)))));
    if (!(inner instanceof Select select) || select.from() == null) {
      return inner;
    }
    List<Expr> row =
        select.groupBy() == null
            ? select.from().outputs().stream().<Expr>map(Slot::ref).toList()
            : select.groupBy().keys();
    Select whole = Trees.over(select, select.from(), expr -> broken(expr, row));
    return whole.limit() == null
        ? whole
        : new Select(
            whole.from(),
            whole.where(),
            whole.groupBy(),
            whole.having(),
            whole.qualify(),
            whole.distinct(),
            whole.items(),
            continued(whole.orderBy(), whole.items().stream().map(Select.Item::expr).toList()),
            whole.limit(),
            whole.location());
  }

  private Expr broken(Expr expr, List<Expr> row) {
    if (expr instanceof WindowCall window) {
      return mayDecide(window)
          ? new WindowCall(
              window.function(),
              window.partitionBy(),
              continued(window.orderBy(), row),
              window.frame())
          : window;
    }
    if (expr instanceof AggregateCall call && IN_ORDER.contains(call.function())) {
      Expr value = call.arguments().get(0);
      List<Expr> values =
          value instanceof Expr.Call struct && struct.function().equals("struct")
              ? struct.arguments()
              : List.of(value);
      return new AggregateCall(
          call.function(),
          call.arguments(),
          call.distinct(),
          call.filter(),
          continued(call.order(), values),
          call.type());
    }
    return expr.mapChildren(child -> broken(child, row));
  }

  private List<SortKey> continued(List<SortKey> order, List<Expr> values) {
    List<SortKey> keys = new ArrayList<>(order);
    for (Expr value : values) {
      if (Rewrites.canBeKey(value.type())
          && !Rewrites.isConstant(value)
          && keys.stream().noneMatch(key -> key.expr().equals(value))) {
        keys.add(new SortKey(value, this == DESCENDING, this == DESCENDING));
      }
    }
    return keys;
  }
}
