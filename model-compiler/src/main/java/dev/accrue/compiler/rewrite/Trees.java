package dev.accrue.compiler.rewrite;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Subquery;
import dev.accrue.compiler.expr.Expr.WindowCall;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Takes plans apart and puts them together again. A CTE's query is never entered. */
public final class Trees {
  private Trees() {}

  /** The node with its inputs changed first, and then its own expressions. */
  public static Plan map(Plan node, UnaryOperator<Plan> input, UnaryOperator<Expr> expr) {
    if (node instanceof Select select) {
      return over(select, select.from() == null ? null : input.apply(select.from()), expr);
    }
    if (node instanceof Plan.Join join) {
      return new Plan.Join(
          join.kind(),
          input.apply(join.left()),
          input.apply(join.right()),
          map(join.on(), expr),
          join.location());
    }
    if (node instanceof Plan.Derived d) {
      return new Plan.Derived(
          input.apply(d.query()), d.lateral(), d.alias(), d.outputs(), d.location());
    }
    if (node instanceof Plan.SetOperation set) {
      return new Plan.SetOperation(
          set.kind(),
          set.all(),
          set.inputs().stream().map(input).toList(),
          set.outputs(),
          set.location());
    }
    if (node instanceof Plan.Values v) {
      List<List<Expr>> rows =
          v.rows().stream().map(row -> row.stream().map(expr).toList()).toList();
      return new Plan.Values(rows, v.alias(), v.outputs(), v.location());
    }
    if (node instanceof Plan.Unnest u) {
      return new Plan.Unnest(
          expr.apply(u.array()),
          u.alias(),
          u.element(),
          u.position(),
          u.firstPosition(),
          u.location());
    }
    return node;
  }

  /** The SELECT over another FROM clause, with its expressions changed. */
  public static Select over(Select select, @Nullable Plan from, UnaryOperator<Expr> expr) {
    Select.GroupBy groups = select.groupBy();
    return new Select(
        from,
        map(select.where(), expr),
        groups == null
            ? null
            : new Select.GroupBy(
                groups.keys().stream().map(expr).toList(), groups.sets(), groups.location()),
        map(select.having(), expr),
        map(select.qualify(), expr),
        select.distinct(),
        select.items().stream()
            .map(item -> new Select.Item(item.slot(), expr.apply(item.expr()), item.location()))
            .toList(),
        select.orderBy().stream().map(key -> key.map(expr)).toList(),
        select.limit(),
        select.location());
  }

  private static @Nullable Clause map(@Nullable Clause clause, UnaryOperator<Expr> expr) {
    return clause == null ? null : new Clause(expr.apply(clause.expr()), clause.location());
  }

  public static Select withFrom(Select select, Plan from) {
    return over(select, from, expr -> expr);
  }

  /** The query with other names and ids for its columns. */
  public static Plan withOutputs(Plan query, List<Slot> outputs) {
    if (query instanceof Plan.SetOperation set) {
      return new Plan.SetOperation(set.kind(), set.all(), set.inputs(), outputs, set.location());
    }
    List<Select.Item> items = new ArrayList<>();
    for (Select.Item item : ((Select) query).items()) {
      items.add(new Select.Item(outputs.get(items.size()), item.expr(), item.location()));
    }
    return ((Select) query).withItems(items);
  }

  /** The expression with each subquery that it holds itself changed. */
  public static Expr mapSubqueries(Expr expr, UnaryOperator<Subquery> change) {
    Expr mapped = expr.mapChildren(child -> mapSubqueries(child, change));
    return mapped instanceof Subquery subquery ? change.apply(subquery) : mapped;
  }

  public static Subquery withRows(Subquery subquery, Plan rows) {
    return new Subquery(subquery.kind(), subquery.operands(), rows, subquery.type());
  }

  /** The expression with its largest parts that are keys of the map replaced, in subqueries too. */
  public static Expr replace(Expr expr, Map<? extends Expr, ? extends Expr> parts) {
    Expr replacement = parts.get(expr);
    if (replacement != null) {
      return replacement;
    }
    Expr mapped = expr.mapChildren(child -> replace(child, parts));
    return mapped instanceof Subquery subquery
        ? withRows(subquery, replace(Plan.of(subquery), parts))
        : mapped;
  }

  public static Plan replace(Plan plan, Map<? extends Expr, ? extends Expr> parts) {
    return map(plan, input -> replace(input, parts), expr -> replace(expr, parts));
  }

  /** The columns that the expressions read, themselves or from inside a subquery. */
  public static Set<ColumnRef> columns(Collection<? extends Expr> exprs) {
    Set<ColumnRef> columns = new LinkedHashSet<>();
    for (Expr expr : exprs) {
      columns.addAll(expr.find(ColumnRef.class));
      Plans.subqueries(expr).forEach(subquery -> columns.addAll(Plans.outerColumns(subquery)));
    }
    return columns;
  }

  public static List<Expr> conjuncts(@Nullable Clause clause) {
    return clause == null ? List.of() : Exprs.conjuncts(clause.expr());
  }

  /** The conditions as one clause of a node; null if there are none. */
  public static @Nullable Clause clause(List<Expr> conditions, Plan node) {
    return conditions.isEmpty() ? null : new Clause(Exprs.and(conditions), node.location());
  }

  /** The tables and subqueries of a FROM clause, from the left. */
  public static List<Plan> entries(Plan from) {
    return from instanceof Plan.Join
        ? from.inputs().stream().flatMap(side -> entries(side).stream()).toList()
        : List.of(from);
  }

  /** Whether neither the clock nor chance has a part in the value. */
  public static boolean isSteady(Expr expr) {
    return !Rewrites.readsClock(expr)
        && !Rewrites.isVolatile(expr)
        && Plans.subqueries(expr).stream().allMatch(Trees::isSteady);
  }

  public static boolean isSteady(Plan plan) {
    return Plans.nodes(plan).stream()
        .flatMap(node -> node.expressions().stream())
        .noneMatch(expr -> Rewrites.readsClock(expr) || Rewrites.isVolatile(expr));
  }

  public static List<WindowCall> windows(Select select) {
    return select.expressions().stream()
        .flatMap(expr -> expr.find(WindowCall.class).stream())
        .toList();
  }

  /** Whether each of the SELECT's rows follows from one row of its FROM clause. */
  public static boolean isRowByRow(Select select) {
    return select.groupBy() == null
        && !select.distinct()
        && select.limit() == null
        && windows(select).isEmpty();
  }
}
