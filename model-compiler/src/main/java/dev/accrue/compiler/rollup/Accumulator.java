package dev.accrue.compiler.rollup;

import dev.accrue.compiler.type.SqlType;
import java.util.List;

/**
 * An aggregate whose partial results merge in any order. It skips an event whose last argument is
 * NULL, which is also how a filter on one aggregate is expressed. With no events the counts are 0
 * and the others NULL.
 */
public record Accumulator(Kind kind, List<SqlType> arguments, SqlType result) {
  public enum Kind {
    /** Events, or with an argument those where it isn't NULL. */
    COUNT,
    /** Exact for integers and decimals; a result that its type can't hold is an error. */
    SUM,
    MIN,
    MAX,
    /** The sum of squared deviations from the mean, of doubles: a variance times its divisor. */
    SQUARED_DEVIATIONS,
    /** The first argument where the second is lowest; of ties the lowest, with NULL before all. */
    MIN_BY,
    /**
     * The first argument where the second is highest; of ties the highest, with NULL before all.
     */
    MAX_BY,
    APPROX_DISTINCT
  }

  public Accumulator {
    arguments = List.copyOf(arguments);
  }
}
