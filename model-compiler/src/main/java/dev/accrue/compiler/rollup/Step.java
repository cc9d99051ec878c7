package dev.accrue.compiler.rollup;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.plan.ElementQueries;
import dev.accrue.compiler.type.SqlType;
import java.util.List;

/**
 * Groupings that take the same rows through one shuffle. The first step of a family takes events,
 * which only grow. A later one takes an earlier grouping's rows, and when one of those changes, its
 * old values are taken back and its new ones added.
 *
 * @param input the grouping whose {@link Grouping#columns} it reads, or {@link #EVENTS}
 * @param unnests applied to those rows in turn, before any feed sees them
 * @param shuffleKeys how many leading keys, of the same types, all its groupings have in common
 * @param groupings positions among the family's
 */
public record Step(int input, List<Unnest> unnests, int shuffleKeys, List<Integer> groupings) {
  /** The input of the step that reads the family's {@link Family#inputs}. */
  public static final int EVENTS = -1;

  public Step {
    unnests = List.copyOf(unnests);
    groupings = List.copyOf(groupings);
  }

  public boolean readsEvents() {
    return input == EVENTS;
  }

  /**
   * Repeats a row for each element of an array or entry of a map, with two more columns: the
   * element and its position from zero.
   *
   * @param keepsEmpty whether a row with no elements stays, with NULL in both
   */
  public record Unnest(Expr array, boolean keepsEmpty) {
    public List<SqlType> columns() {
      return List.of(ElementQueries.elementType(array.type()), SqlType.INT64);
    }
  }
}
