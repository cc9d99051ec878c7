package dev.accrue.compiler.job;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.type.TableName;
import java.util.List;

/**
 * Which of a model's rows a change to one row of a table can affect, told by the values of the
 * model's scope columns. Expressions refer to their table's columns by position.
 */
public sealed interface Route {
  TableName table();

  /** Only rows with these values, computed from the row that changed. */
  record Direct(TableName table, List<Expr> values) implements Route {}

  /** Only rows that the rows of {@code partner} with the same key lead to. */
  record Joined(TableName table, Expr key, Direct partner, Expr partnerKey) implements Route {}

  /** Any row. */
  record Anywhere(TableName table) implements Route {}

  /** What must be known of the row that changed. */
  default List<Expr> reads() {
    if (this instanceof Direct direct) {
      return direct.values();
    }
    return this instanceof Joined joined ? List.of(joined.key()) : List.of();
  }
}
