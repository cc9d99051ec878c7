package dev.accrue.compiler.expr;

import org.jspecify.annotations.Nullable;

/** Which rows of its partition a window function sees. */
public record Frame(Unit unit, Bound start, Bound end, Exclusion exclusion) {
  /** What a bound's distance counts. */
  public enum Unit {
    ROWS,
    RANGE,
    GROUPS
  }

  /** Where a bound lies from the current row. */
  public enum Side {
    PRECEDING,
    CURRENT_ROW,
    FOLLOWING
  }

  /** The rows inside the bounds that are left out. */
  public enum Exclusion {
    NO_OTHERS,
    CURRENT_ROW,
    GROUP,
    TIES
  }

  /** One end. The distance is a constant, and null at the current row or where it is unbounded. */
  public record Bound(Side side, @Nullable Expr distance) {}
}
