package dev.accrue.compiler.flatten;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.Subquery;
import dev.accrue.compiler.expr.Expr.WindowCall;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.model.Collation;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Rows that follow from one source's events through filters, projections and one level of groups.
 * Expressions over them refer to the branches' outputs by position.
 *
 * @param blocked the outputs that the stream can't compute; they matter only if something reads
 *     them
 */
record Flat(
    Node source, Collation collation, List<Branch> branches, Map<Integer, Refusal> blocked) {
  static Flat of(Node source, Collation collation, List<Column> columns) {
    List<Expr> outputs =
        IntStream.range(0, columns.size())
            .<Expr>mapToObj(position -> new ColumnRef(position, columns.get(position).type()))
            .toList();
    return new Flat(source, collation, List.of(new Branch(null, Literal.TRUE, outputs)), Map.of());
  }

  Flat with(List<Branch> others) {
    return new Flat(source, collation, others, blocked);
  }

  Flat filter(Expr condition, Location location) {
    requireTimeless(condition, "filter", location);
    return with(
        branches.stream()
            .map(
                b -> new Branch(b.groups(), Exprs.and(b.filter(), b.below(condition)), b.outputs()))
            .toList());
  }

  Flat project(List<Expr> exprs, List<Location> locations) {
    Map<Integer, Refusal> refusals = new TreeMap<>();
    List<Expr> kept = new ArrayList<>();
    for (Expr expr : exprs) {
      Location location = locations.get(kept.size());
      try {
        requireComputable(expr, location);
        if (!branches.stream().map(branch -> branch.below(expr)).allMatch(Rewrites::isConstant)) {
          requireTimeless(expr, "column", location);
        }
        kept.add(expr);
      } catch (Refusal refusal) {
        refusals.put(kept.size(), refusal);
        kept.add(new Literal(null, expr.type()));
      }
    }
    return new Flat(
        source,
        collation,
        branches.stream()
            .map(b -> new Branch(b.groups(), b.filter(), Rewrites.substitute(kept, b.outputs())))
            .toList(),
        refusals);
  }

  /** The one value that an expression has in every row, if it has one. */
  Optional<Expr> constant(Expr expr) {
    List<Expr> values = branches.stream().map(branch -> branch.below(expr)).distinct().toList();
    return values.size() == 1
        ? Optional.of(values.get(0)).filter(Rewrites::isConstant)
        : Optional.empty();
  }

  /** Refuses what the stream can't compute, or what would change with no new event. */
  void requireTimeless(Expr expr, String role, Location location) {
    requireComputable(expr, location);
    if (branches.stream().anyMatch(branch -> Rewrites.readsClock(branch.below(expr)))) {
      throw new Refusal("a " + role + " depends on the current time", location);
    }
  }

  void requireComputable(Expr expr, Location location) {
    for (Expr part : expr.descendants().toList()) {
      if (part instanceof ColumnRef column && blocked.containsKey(column.id())) {
        throw blocked.get(column.id());
      }
      if (part instanceof WindowCall window) {
        throw new Refusal("it has a window function, " + window.function().function(), location);
      }
      if (part instanceof Subquery) {
        throw new Refusal("it has a subquery in an expression", location);
      }
      if (part instanceof Call call && Functions.isVolatile(call)) {
        throw new Refusal(call.function() + " gives another value each time", location);
      }
      if (part instanceof Call call && !Functions.runsOnJvm(call)) {
        throw new Refusal("only the warehouse can compute " + call.function(), location);
      }
    }
    if (branches.stream().anyMatch(branch -> Rewrites.isHuge(branch.below(expr)))) {
      throw new Refusal("an expression is too large once its inputs are written out", location);
    }
    requireSameOrder(expr, location);
  }

  void requireSameOrder(Expr expr, Location location) {
    if (collation.changes(expr)) {
      throw new Refusal(
          "it orders text, and the database's collation isn't the stream's order by code point",
          location);
    }
  }
}
