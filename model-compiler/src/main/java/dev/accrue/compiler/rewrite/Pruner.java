package dev.accrue.compiler.rewrite;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Subquery;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.SqlType;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Removes the columns of inner queries that nothing reads. */
public final class Pruner {
  private Pruner() {}

  public static Plan prune(Plan query) {
    return query(query, all(query));
  }

  private static Plan query(Plan query, List<Integer> wanted) {
    List<Integer> kept = kept(query, wanted);
    if (query instanceof Plan.SetOperation set) {
      return new Plan.SetOperation(
          set.kind(),
          set.all(),
          set.inputs().stream().map(input -> query(input, kept)).toList(),
          kept.stream().map(set.outputs()::get).toList(),
          set.location());
    }
    Select whole = (Select) query;
    Select select =
        Trees.over(
            whole.withItems(kept.stream().map(whole.items()::get).toList()),
            whole.from(),
            Pruner::subqueries);
    return select.from() == null
        ? select
        : Trees.withFrom(select, from(select.from(), Trees.columns(select.expressions())));
  }

  /** The right side of a join comes first, since it may read the left. */
  private static Plan from(Plan node, Set<ColumnRef> read) {
    if (node instanceof Plan.Derived derived) {
      List<Integer> kept =
          kept(
              derived.query(),
              all(derived).stream()
                  .filter(position -> read.contains(derived.outputs().get(position).ref()))
                  .toList());
      return new Plan.Derived(
          query(derived.query(), kept),
          derived.lateral(),
          derived.alias(),
          kept.stream().map(derived.outputs()::get).toList(),
          derived.location());
    }
    Plan own = Trees.map(node, input -> input, Pruner::subqueries);
    if (!(own instanceof Plan.Join join)) {
      return own;
    }
    Set<ColumnRef> needed = new HashSet<>(read);
    needed.addAll(Trees.columns(join.expressions()));
    Plan right = from(join.right(), needed);
    needed.addAll(Plans.outerColumns(right));
    return new Plan.Join(join.kind(), from(join.left(), needed), right, join.on(), join.location());
  }

  private static Expr subqueries(Expr expr) {
    return Trees.mapSubqueries(
        expr,
        subquery -> {
          Plan rows =
              subquery.kind() == Subquery.Kind.EXISTS
                  ? withNoValues(Plan.of(subquery))
                  : Plan.of(subquery);
          return Trees.withRows(
              subquery,
              query(rows, subquery.kind() == Subquery.Kind.EXISTS ? List.of() : all(rows)));
        });
  }

  /** Else EXISTS would keep its first column, and a step would be grouped by it. */
  private static Plan withNoValues(Plan rows) {
    if (!(rows instanceof Select select) || !Trees.isRowByRow(select)) {
      return rows;
    }
    Slot one = new Slot(select.outputs().get(0).id(), "one", SqlType.INT64);
    return select.withItems(List.of(new Select.Item(one, Expr.Literal.of(1), select.location())));
  }

  private static List<Integer> kept(Plan query, List<Integer> wanted) {
    return comparesRows(query) ? all(query) : wanted.isEmpty() ? List.of(0) : wanted;
  }

  private static boolean comparesRows(Plan query) {
    return query instanceof Plan.SetOperation set
        ? !set.all()
            || set.kind() != Plan.SetOperation.Kind.UNION
            || set.inputs().stream().anyMatch(Pruner::comparesRows)
        : ((Select) query).distinct();
  }

  private static List<Integer> all(Plan node) {
    return IntStream.range(0, node.outputs().size()).boxed().toList();
  }
}
