package dev.accrue.compiler.flatten;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.plan.ElementQueries;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.rollup.Step;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The joins that need no second input: with a row's own array, and of rows with themselves. */
final class Joins {
  private Joins() {}

  /** The left side's columns, and then those of the join's UNNEST. */
  static Flat unnest(Flat left, Plan.Join join, Plan.Unnest unnest) {
    Location location = join.location();
    Clause on = join.on();
    boolean keepsEmpty = join.kind() == Plan.Join.Kind.LEFT;
    if (join.kind() == Plan.Join.Kind.RIGHT
        || join.kind() == Plan.Join.Kind.FULL
        || (keepsEmpty && on != null && !on.expr().equals(Literal.TRUE))) {
      throw new Refusal("it has an outer join on a condition with an array", location);
    }
    Flat rows = left.withoutFirstRows().cut(location);
    Expr array = Rewrites.positional(ElementQueries.asCalls(unnest.array()), join.left().outputs());
    rows.requireTimeless(array, "UNNEST", location);
    List<Expr> arrays =
        rows.branches().stream().map(branch -> branch.below(array)).distinct().toList();
    if (arrays.size() > 1) {
      throw new Refusal("it unnests another array in each part of a UNION", location);
    }
    // An array that has to be computed may fail for rows that the filters leave out.
    Expr wanted = Exprs.or(rows.branches().stream().map(Branch::filter).toList());
    Expr guarded =
        arrays.get(0) instanceof ColumnRef ? arrays.get(0) : Exprs.when(wanted, arrays.get(0));
    Input input = rows.input().with(new Step.Unnest(guarded, keepsEmpty));
    List<Expr> row = input.row();
    List<Expr> added = new ArrayList<>(List.of(row.get(row.size() - 2)));
    if (unnest.position() != null) {
      Expr position = row.get(row.size() - 1);
      added.add(
          unnest.firstPosition() == 0
              ? position
              : new Call(
                  "+", List.of(position, Literal.of(unnest.firstPosition())), position.type()));
    }
    Flat joined =
        new Flat(
            input,
            rows.collation(),
            rows.branches().stream()
                .map(
                    b ->
                        new Branch(
                            null,
                            b.filter(),
                            Stream.concat(b.outputs().stream(), added.stream()).toList()))
                .toList(),
            rows.blocked());
    return on == null
        ? joined
        : joined.filter(
            Rewrites.positional(ElementQueries.asCalls(on.expr()), join.outputs()), on.location());
  }

  /**
   * An inner join that matches each right row with its own copies on the left, for a SELECT
   * DISTINCT, which doesn't see how many there are. That is how dbt_utils de-duplicates by default.
   * The result has the right rows with no NULL in a joined column.
   */
  static Flat withItself(Flat left, Flat right, Plan.Join join) {
    Refusal refusal = new Refusal("it has a join", join.location());
    Clause on = join.on();
    if (join.kind() != Plan.Join.Kind.INNER
        || on == null
        || !left.input().equals(right.input())
        || Stream.of(left, right).anyMatch(side -> side.branches().size() > 1 || side.hasGroups())
        || !left.branches().get(0).filter().equals(right.branches().get(0).filter())) {
      throw refusal;
    }
    List<Expr> leftValues = left.branches().get(0).outputs();
    int width = leftValues.size();
    Map<Integer, Expr> matches = new HashMap<>();
    List<Expr> present = new ArrayList<>();
    for (Expr conjunct : Exprs.conjuncts(Rewrites.positional(on.expr(), join.outputs()))) {
      if (!(conjunct instanceof Call equal
          && equal.function().equals("=")
          && equal.arguments().get(0) instanceof ColumnRef first
          && equal.arguments().get(1) instanceof ColumnRef second
          && (first.id() < width) != (second.id() < width))) {
        throw refusal;
      }
      int own = Math.min(first.id(), second.id());
      Expr other = new ColumnRef(Math.max(first.id(), second.id()) - width, first.type());
      if (left.blocked().containsKey(own)
          || !leftValues.get(own).equals(right.branches().get(0).below(other))) {
        throw refusal;
      }
      matches.put(own, other);
      present.add(Exprs.not(Exprs.isNull(other)));
    }
    if (matches.size() < width) {
      throw refusal;
    }
    List<Expr> outputs =
        Stream.concat(IntStream.range(0, width).mapToObj(matches::get), right.columns().stream())
            .toList();
    return right
        .filter(Exprs.and(present), join.location())
        .project(outputs, Collections.nCopies(outputs.size(), join.location()));
  }
}
