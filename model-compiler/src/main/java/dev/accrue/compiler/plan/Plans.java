package dev.accrue.compiler.plan;

import dev.accrue.compiler.expr.Expr;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Questions about a whole plan. */
public final class Plans {
  private Plans() {}

  /** Every node, those of subqueries too, each before the ones below it; a CTE's only once. */
  public static List<Plan> nodes(Plan plan) {
    List<Plan> nodes = new ArrayList<>();
    collect(plan, nodes, new HashSet<>());
    return nodes;
  }

  private static void collect(Plan plan, List<Plan> nodes, Set<Cte> seen) {
    nodes.add(plan);
    if (plan instanceof Plan.CteScan scan && !seen.add(scan.cte())) {
      return;
    }
    plan.inputs().forEach(input -> collect(input, nodes, seen));
    for (Expr expr : plan.expressions()) {
      subqueries(expr).forEach(subquery -> collect(subquery, nodes, seen));
    }
  }

  /** The plans of the subqueries that an expression holds itself. */
  public static List<Plan> subqueries(Expr expr) {
    return expr.find(Expr.Subquery.class).stream().map(Plan::of).toList();
  }

  /** Every read of a table. */
  public static List<Plan.Scan> scans(Plan plan) {
    return nodes(plan).stream()
        .filter(Plan.Scan.class::isInstance)
        .map(Plan.Scan.class::cast)
        .toList();
  }

  /** Every expression of every node, and all below them. */
  public static Stream<Expr> expressions(Plan plan) {
    return nodes(plan).stream()
        .flatMap(node -> node.expressions().stream())
        .flatMap(Expr::descendants);
  }

  /** The columns of enclosing queries that a plan reads; none unless it is correlated. */
  public static Set<Expr.ColumnRef> outerColumns(Plan plan) {
    Set<Expr.ColumnRef> read = new LinkedHashSet<>();
    Set<Integer> own = new HashSet<>();
    collectColumns(plan, read, own);
    return read.stream()
        .filter(column -> !own.contains(column.id()))
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  private static void collectColumns(Plan plan, Set<Expr.ColumnRef> read, Set<Integer> own) {
    if (plan instanceof Plan.Source) {
      plan.outputs().forEach(slot -> own.add(slot.id()));
    }
    if (!(plan instanceof Plan.CteScan)) {
      plan.inputs().forEach(input -> collectColumns(input, read, own));
    }
    for (Expr expr : plan.expressions()) {
      read.addAll(expr.find(Expr.ColumnRef.class));
      subqueries(expr).forEach(subquery -> collectColumns(subquery, read, own));
    }
  }
}
