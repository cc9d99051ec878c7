package dev.accrue.compiler.rollup;

import dev.accrue.compiler.expr.Expr;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One way in which an event reaches a grouping. Each branch of a UNION ALL is a feed, and so is
 * each DISTINCT aggregate. All but the filter is evaluated only for events that pass it.
 *
 * @param keys of exactly the grouping's key types
 * @param once if present, only the first event with these values in its group contributes
 */
public record Feed(
    Expr filter, List<Expr> keys, @Nullable Once once, List<Contribution> contributions) {
  public Feed {
    keys = List.copyOf(keys);
    contributions = List.copyOf(contributions);
  }

  /**
   * A hidden finer group. The feed's contributions depend on nothing but its keys and these values.
   *
   * @param set feeds of one grouping with the same number remember their values together
   */
  public record Once(int set, List<Expr> values) {
    public Once {
      values = List.copyOf(values);
    }
  }

  /** What an event adds to the grouping's accumulator at this position. */
  public record Contribution(int accumulator, List<Expr> arguments) {
    public Contribution {
      arguments = List.copyOf(arguments);
    }
  }
}
