package dev.accrue.compiler.eval;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.function.Kernel;
import dev.accrue.compiler.function.Row;
import dev.accrue.compiler.plan.ElementQueries;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;

/** Builds the loops that evaluate an expression. */
final class Evaluators {
  private Evaluators() {}

  /** An evaluator whose vector has a row for each of the batch, even if the value is constant. */
  static Evaluator whole(Expr expr) {
    Evaluator evaluator = operand(expr);
    return (batch, rows, failures) -> {
      Vector values = evaluator.evaluate(batch, rows, failures);
      if (values.size() == batch.size()) {
        return values;
      }
      Vector repeated = new Vector(expr.type(), batch.size());
      for (int row = 0; row < batch.size(); row++) {
        repeated.addFrom(values, 0);
      }
      return repeated;
    };
  }

  /** An evaluator that gives a constant as a vector of one row. */
  private static Evaluator operand(Expr expr) {
    if (expr instanceof ColumnRef column) {
      return (batch, rows, failures) -> batch.vector(column.id());
    }
    if (expr instanceof Literal literal) {
      Vector constant = Exprs.vectorOf(literal);
      return (batch, rows, failures) -> constant;
    }
    if (!(expr instanceof Call call)) {
      throw new IllegalArgumentException("not an expression of one row: " + expr);
    }
    if (Functions.readsClock(call)) {
      return (batch, rows, failures) -> Exprs.vectorOf(new Literal(Instant.now(), call.type()));
    }
    if (ElementQueries.isQuery(call)) {
      return Elements.query(call);
    }
    return switch (call.function()) {
      case "and" -> connective(operands(call), 0);
      case "or" -> connective(operands(call), 1);
      case "case" -> choice(call.type(), operands(call), true);
      case "coalesce" -> choice(call.type(), operands(call), false);
      default -> function(call);
    };
  }

  private static List<Evaluator> operands(Call call) {
    return call.arguments().stream().map(Evaluators::operand).toList();
  }

  private static Evaluator function(Call call) {
    Kernel kernel = Functions.kernel(call);
    if (kernel == null) {
      Expr expansion = Functions.expand(call);
      if (expansion == null) {
        throw new AccrueException(
            ErrorCode.UNSUPPORTED, "'" + call.function() + "' runs only in the warehouse");
      }
      return operand(expansion);
    }
    List<Evaluator> operands = operands(call);
    boolean readsDates =
        call.arguments().stream().anyMatch(argument -> argument.type().equals(SqlType.DATE));
    return (batch, rows, failures) -> {
      Vector[] arguments = new Vector[operands.size()];
      Arrays.setAll(arguments, i -> operands.get(i).evaluate(batch, rows, failures));
      Row cursor = new Row(arguments);
      Vector out = new Vector(call.type(), batch.size());
      // Neighbouring events mostly fall on the same day, and so in the same week and month.
      boolean mayRepeat = readsDates && cursor.isAllLongs();
      for (int i = 0, computed = -1; i < rows.size(); i++) {
        int row = rows.row(i);
        padTo(row, out);
        cursor.moveTo(row);
        if (mayRepeat && computed >= 0 && cursor.isLike(computed)) {
          out.addFrom(out, computed);
          continue;
        }
        String reason = kernel.tryAppend(cursor, out);
        if (reason == null) {
          computed = row;
        } else {
          failures.add(row, reason);
        }
      }
      padTo(batch.size(), out);
      return out;
    };
  }

  /** AND or OR. Each operand sees only the rows that none before it has decided. */
  private static Evaluator connective(List<Evaluator> operands, long decisive) {
    return (batch, rows, failures) -> {
      boolean[] decided = new boolean[batch.size()];
      boolean[] unknown = new boolean[batch.size()];
      Selection open = rows;
      for (int i = 0; i < operands.size() && open.size() > 0; i++) {
        Row value = new Row(operands.get(i).evaluate(batch, open, failures));
        open =
            open.where(
                row -> {
                  value.moveTo(row);
                  unknown[row] |= value.isNull(0);
                  decided[row] = !value.isNull(0) && value.integer(0) == decisive;
                  return !decided[row];
                });
      }
      Vector out = new Vector(SqlType.BOOLEAN, batch.size());
      for (int row = 0; row < batch.size(); row++) {
        if (unknown[row] && !decided[row]) {
          out.addNull();
        } else {
          out.addLong(decided[row] ? decisive : 1 - decisive);
        }
      }
      return out;
    };
  }

  /**
   * CASE, where a condition stands before each result but the last, or COALESCE, where a result is
   * its own condition. A result is evaluated only for the rows that may take it.
   */
  private static Evaluator choice(SqlType type, List<Evaluator> operands, boolean conditions) {
    return (batch, rows, failures) -> {
      Row[] sources = new Row[batch.size()];
      Selection open = rows;
      for (int i = 0; i < operands.size() && open.size() > 0; i++) {
        Selection taken = open;
        if (conditions && i + 1 < operands.size()) {
          taken = open.whereTrue(operands.get(i++).evaluate(batch, open, failures));
        }
        if (taken.size() > 0) {
          Row result = new Row(operands.get(i).evaluate(batch, taken, failures));
          for (int position = 0; position < taken.size(); position++) {
            result.moveTo(taken.row(position));
            sources[taken.row(position)] = conditions || !result.isNull(0) ? result : null;
          }
          open = i + 1 < operands.size() ? open.whereNull(sources) : open;
        }
      }
      return gather(type, sources);
    };
  }

  private static Vector gather(SqlType type, Row[] sources) {
    Vector out = new Vector(type, sources.length);
    for (int row = 0; row < sources.length; row++) {
      if (sources[row] == null) {
        out.addNull();
      } else {
        sources[row].moveTo(row);
        sources[row].copy(0, out);
      }
    }
    return out;
  }

  private static void padTo(int size, Vector out) {
    while (out.size() < size) {
      out.addNull();
    }
  }
}
