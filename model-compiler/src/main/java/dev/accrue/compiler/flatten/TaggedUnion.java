package dev.accrue.compiler.flatten;

import static java.util.Objects.requireNonNull;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.flatten.Groups.Intake;
import dev.accrue.compiler.flatten.Groups.Measure;
import dev.accrue.compiler.flatten.Groups.Way;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.model.Rewrites;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Makes one GROUP BY of a UNION ALL of several, where a constant column says which one a row is
 * from. The new keys are the columns that hold keys in every branch.
 */
final class TaggedUnion {
  private final List<Branch> branches;
  private final List<Integer> keyColumns;
  private final List<Way> ways = new ArrayList<>();
  private final List<Measure> measures = new ArrayList<>();

  private TaggedUnion(List<Branch> branches) {
    this.branches = branches;
    keyColumns =
        IntStream.range(0, branches.get(0).outputs().size())
            .filter(this::holdsKeys)
            .boxed()
            .toList();
  }

  /** The branches all have groups. */
  static Branch merge(List<Branch> branches, Location location) {
    return new TaggedUnion(branches).merge(location);
  }

  private Branch merge(Location location) {
    int tag =
        keyColumns.stream()
            .filter(this::tellsBranchesApart)
            .findFirst()
            .orElseThrow(
                () ->
                    new Refusal(
                        "no constant column tells the parts of its UNION ALL apart", location));
    branches.forEach(branch -> addWays(branch, location));
    List<Branch> shifted = new ArrayList<>();
    int firstWay = 0;
    for (Branch branch : branches) {
      shifted.add(addMeasures(branch, firstWay, location));
      firstWay += groups(branch).ways().size();
    }
    List<Expr> outputs = new ArrayList<>();
    for (int column = 0; column < branches.get(0).outputs().size(); column++) {
      int position = column;
      outputs.add(
          keyColumns.contains(column)
              ? key(column)
              : byTag(tag, shifted, b -> b.outputs().get(position)));
    }
    return new Branch(new Groups(ways, measures), byTag(tag, shifted, Branch::filter), outputs);
  }

  private void addWays(Branch branch, Location location) {
    List<Expr> keys = keyColumns.stream().map(branch.outputs()::get).toList();
    if (groups(branch).keyCount() == 0 || !groups(branch).toldApartBy(keys)) {
      throw new Refusal(
          "the parts of its UNION ALL don't have their keys in the same columns", location);
    }
    for (Way way : groups(branch).ways()) {
      ways.add(new Way(way.filter(), Rewrites.substitute(keys, way.keys())));
    }
  }

  /** Returns the branch with its expressions over the new keys and measures. */
  private Branch addMeasures(Branch branch, int firstWay, Location location) {
    Groups own = groups(branch);
    int shift = keyColumns.size() + measures.size() - own.keyCount();
    for (Measure measure : own.measures()) {
      // The other branches' events reach other groups, where this measure is never read.
      List<Expr> nothing =
          measure.accumulator().arguments().stream()
              .<Expr>map(type -> new Literal(null, type))
              .toList();
      List<Intake> intakes =
          new ArrayList<>(Collections.nCopies(ways.size(), new Intake(null, nothing)));
      for (int way = 0; way < own.ways().size(); way++) {
        intakes.set(firstWay + way, measure.intakes().get(way));
      }
      measures.add(new Measure(measure.accumulator(), intakes));
    }
    List<Expr> shown = keyColumns.stream().map(branch.outputs()::get).toList();
    Function<ColumnRef, Expr> moved =
        column -> {
          if (column.id() >= own.keyCount()) {
            return new ColumnRef(column.id() + shift, column.type());
          }
          if (!shown.contains(column)) {
            throw new Refusal(
                "a part of its UNION ALL computes with a key that it doesn't show", location);
          }
          return new ColumnRef(shown.indexOf(column), column.type());
        };
    List<Expr> outputs = new ArrayList<>(branch.outputs());
    for (int column = 0; column < outputs.size(); column++) {
      if (!keyColumns.contains(column)) {
        outputs.set(column, Rewrites.columns(outputs.get(column), moved));
      }
    }
    return new Branch(own, Rewrites.columns(branch.filter(), moved), outputs);
  }

  private Expr byTag(int tag, List<Branch> shifted, Function<Branch, Expr> part) {
    Expr choice = part.apply(shifted.get(0));
    if (shifted.stream().map(part).allMatch(choice::equals)) {
      return choice;
    }
    for (Branch branch : shifted.subList(1, shifted.size())) {
      choice =
          Exprs.when(Exprs.equal(key(tag), branch.outputs().get(tag)), part.apply(branch), choice);
    }
    return choice;
  }

  private Expr key(int column) {
    return new ColumnRef(keyColumns.indexOf(column), branches.get(0).outputs().get(column).type());
  }

  private boolean holdsKeys(int column) {
    return branches.stream()
        .allMatch(
            branch -> {
              Expr output = branch.outputs().get(column);
              return groups(branch).readsOnlyKeys(output)
                  && !Rewrites.readsClock(output)
                  && Rewrites.canBeKey(output.type());
            });
  }

  private boolean tellsBranchesApart(int column) {
    return branches.stream()
            .map(branch -> branch.outputs().get(column) instanceof Literal tag ? tag.value() : null)
            .filter(
                value ->
                    value instanceof String || value instanceof Long || value instanceof Boolean)
            .distinct()
            .count()
        == branches.size();
  }

  private static Groups groups(Branch branch) {
    return requireNonNull(branch.groups());
  }
}
