package dev.accrue.compiler.eval;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Vector;

/**
 * An expression made ready to run over batches, whose columns it refers to by position. Threads may
 * share one.
 */
@FunctionalInterface
public interface Evaluator {
  static Evaluator of(Expr expr) {
    return Evaluators.whole(expr);
  }

  /**
   * The values of the selected rows, each at its row in the batch; other rows mean nothing. A row
   * that fails is added to {@code failures}. The vector may be shared, so it must not be changed.
   */
  Vector evaluate(Batch batch, Selection rows, Failures failures);

  /**
   * The values of all rows.
   *
   * @throws AccrueException with the reason of the first row that fails
   */
  default Vector evaluate(Batch batch) {
    Failures failures = new Failures();
    Vector values = evaluate(batch, Selection.all(batch.size()), failures);
    if (!failures.isEmpty()) {
      throw new AccrueException(ErrorCode.VALUE, failures.reasons().values().iterator().next());
    }
    return values;
  }

  /** The selected rows for which this condition is true and nothing has failed. */
  default Selection filter(Batch batch, Selection rows, Failures failures) {
    return rows.whereTrue(evaluate(batch, rows, failures)).without(failures);
  }
}
