package dev.accrue.compiler.flatten;

import static java.util.Objects.requireNonNull;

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
import dev.accrue.compiler.plan.ElementQueries;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rollup.Accumulator;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Rows that follow from one input through filters, projections and one level of groups. Expressions
 * over them refer to the branches' outputs by position.
 *
 * @param blocked the outputs that the stream can't compute; they matter only if something reads
 *     them
 */
record Flat(
    Input input, Collation collation, List<Branch> branches, Map<Integer, Refusal> blocked) {
  /** The first {@code width} columns of the input. */
  static Flat of(Input input, Collation collation, int width) {
    return new Flat(
        input,
        collation,
        List.of(new Branch(null, Literal.TRUE, input.row().subList(0, width))),
        Map.of());
  }

  Node source() {
    return input.source();
  }

  Flat with(List<Branch> others) {
    return new Flat(input, collation, others, blocked);
  }

  /** A reference to each output. */
  List<Expr> columns() {
    List<Expr> outputs = branches.get(0).outputs();
    return IntStream.range(0, outputs.size())
        .<Expr>mapToObj(column -> new ColumnRef(column, outputs.get(column).type()))
        .toList();
  }

  boolean hasGroups() {
    return branches.stream().anyMatch(branch -> branch.groups() != null);
  }

  /** The same rows, where the groups are a step of their own and the input of what follows. */
  Flat cut(Location location) {
    if (!hasGroups()) {
      return this;
    }
    if (branches.stream().anyMatch(branch -> branch.groups() == null)) {
      throw new Refusal("its UNION combines groups with the rows that they are made of", location);
    }
    List<Branch> parts =
        branches.stream().map(Branch::groups).distinct().count() == 1
            ? branches
            : List.of(TaggedUnion.merge(branches, location));
    Groups groups = requireNonNull(parts.get(0).groups());
    if (groups.keyCount() == 0) {
      throw new Refusal("it aggregates a total that has a row even with no events", location);
    }
    // The warehouse builds the first table, and its estimates aren't the stream's.
    Refusal estimate = new Refusal("it aggregates or picks by an approximate count", location);
    Predicate<Expr> isEstimate =
        expr ->
            expr.descendants()
                .flatMap(part -> groups.measure(part).stream())
                .anyMatch(
                    measure -> measure.accumulator().kind() == Accumulator.Kind.APPROX_DISTINCT);
    Map<Integer, Refusal> refusals = new TreeMap<>(blocked);
    for (Branch part : parts) {
      if (isEstimate.test(part.filter())) {
        throw estimate;
      }
      IntStream.range(0, part.outputs().size())
          .filter(column -> isEstimate.test(part.outputs().get(column)))
          .forEach(column -> refusals.put(column, estimate));
    }
    return new Flat(
        input.groupedInto(groups),
        collation,
        parts.stream().map(part -> new Branch(null, part.filter(), part.outputs())).toList(),
        refusals);
  }

  /** The opposite, where the rows are just those of the step before. */
  Flat uncut() {
    Input below = input.below();
    if (below == null || hasGroups() || !input.unnests().isEmpty()) {
      return this;
    }
    return new Flat(
        below,
        collation,
        branches.stream().map(b -> new Branch(input.groups(), b.filter(), b.outputs())).toList(),
        blocked);
  }

  Flat filter(Expr condition, Location location) {
    for (Expr conjunct : Exprs.conjuncts(condition)) {
      Flat first = firstRows(Picks.numberTestedBy(conjunct).orElse(conjunct));
      if (first != null) {
        return first.filter(condition, location);
      }
    }
    requireTimeless(condition, "filter", location);
    Map<Integer, Refusal> refusals = new TreeMap<>();
    blocked.forEach(
        (column, refusal) ->
            refusals.put(column, along(refusal, rows -> rows.filter(condition, location))));
    return new Flat(
        input,
        collation,
        branches.stream()
            .map(
                b -> new Branch(b.groups(), Exprs.and(b.filter(), b.below(condition)), b.outputs()))
            .toList(),
        refusals);
  }

  private @Nullable Flat firstRows(Expr expr) {
    Refusal refusal = expr instanceof ColumnRef column ? blocked.get(column.id()) : null;
    return refusal == null ? null : refusal.firstRows();
  }

  /** Does to a refusal's first rows what is done to all rows. */
  private static Refusal along(Refusal refusal, UnaryOperator<Flat> operation) {
    Flat first = refusal.firstRows();
    try {
      return first == null ? refusal : refusal.withFirstRows(operation.apply(first));
    } catch (Refusal impossible) {
      return impossible.withFirstRows(null);
    }
  }

  /** The same rows, where no filter on a row number is a pick any more. */
  Flat withoutFirstRows() {
    Map<Integer, Refusal> refusals = new TreeMap<>();
    blocked.forEach((column, refusal) -> refusals.put(column, refusal.withFirstRows(null)));
    return new Flat(input, collation, branches, refusals);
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
        boolean staysNumber = firstRows(Picks.numberTestedBy(expr).orElse(expr)) != null;
        refusals.put(
            kept.size(),
            staysNumber
                ? along(refusal, rows -> rows.project(exprs, locations))
                : refusal.withFirstRows(null));
        kept.add(new Literal(null, expr.type()));
      }
    }
    return new Flat(
        input,
        collation,
        branches.stream()
            .map(b -> new Branch(b.groups(), b.filter(), kept.stream().map(b::below).toList()))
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
      if (ElementQueries.isPart(part)) {
        continue;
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
