package dev.accrue.compiler.write;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import java.util.function.Function;
import java.util.function.IntFunction;

/** Writes plans and expressions as a target's SQL. */
public final class SqlWriter {
  private SqlWriter() {}

  /**
   * A query whose columns have the plan's names.
   *
   * @param relationSql what stands in FROM for a table: a quoted name or a query in parentheses,
   *     without an alias
   */
  public static String write(Plan plan, Dialect target, Function<TableName, String> relationSql) {
    return new Statement(plan, target, relationSql).write(Columns.NONE, new Lines(0));
  }

  /**
   * An expression with no parentheses around it, given the SQL for each column's id. A column that
   * a subquery reads must be written with an alias that no table in there has.
   */
  public static String write(Expr expr, Dialect target, IntFunction<String> columnSql) {
    return new ExprWriter(target, Columns.of(columnSql), null, new Lines(0)).write(expr);
  }
}
