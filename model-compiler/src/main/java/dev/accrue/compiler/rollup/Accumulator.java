package dev.accrue.compiler.rollup;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.accrue.compiler.type.SqlType;
import java.util.List;

/**
 * An aggregate whose partial results merge in any order. It skips an event whose last argument is
 * NULL, which is also how a filter on one aggregate is expressed. With no events the counts are 0
 * and the others NULL.
 *
 * @param order for a pick, how its leading arguments sort the rows; else empty
 */
public record Accumulator(
    Kind kind,
    List<SqlType> arguments,
    SqlType result,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Direction> order) {
  /** How one value sorts rows. */
  public record Direction(boolean descending, boolean nullsFirst) {}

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
    APPROX_DISTINCT,
    /** All arguments of the row that is first in the order. It skips no row for a NULL. */
    PICK
  }

  public Accumulator {
    arguments = List.copyOf(arguments);
    order = order == null ? List.of() : List.copyOf(order);
  }

  public Accumulator(Kind kind, List<SqlType> arguments, SqlType result) {
    this(kind, arguments, result, List.of());
  }

  /** The columns that it adds to its group's row. */
  public List<SqlType> results() {
    return kind == Kind.PICK ? arguments : List.of(result);
  }
}
