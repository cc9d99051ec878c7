package dev.accrue.compiler.function;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import java.time.DateTimeException;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Makes kernels of plain functions. Each gives NULL where any argument is NULL. */
final class Kernels {
  /** Gives a value of the Java class that the call's type names. */
  interface Boxed {
    @Nullable Object apply(Row row);
  }

  private Kernels() {}

  static Kernel longs(ToLongFunction<Row> function) {
    return (row, out) -> {
      if (row.hasNull()) {
        out.addNull();
      } else {
        out.addLong(function.applyAsLong(row));
      }
    };
  }

  static Kernel doubles(ToDoubleFunction<Row> function) {
    return (row, out) -> {
      if (row.hasNull()) {
        out.addNull();
      } else {
        out.addDouble(function.applyAsDouble(row));
      }
    };
  }

  static Kernel booleans(Predicate<Row> function) {
    return longs(row -> function.test(row) ? 1 : 0);
  }

  static Kernel values(Boxed function) {
    return (row, out) -> out.add(row.hasNull() ? null : function.apply(row));
  }

  /** Gives NULL where {@code kernel} fails. */
  static Kernel orNull(Kernel kernel) {
    return (row, out) -> {
      try {
        kernel.append(row, out);
      } catch (AccrueException | ArithmeticException | DateTimeException invalid) {
        out.addNull();
      }
    };
  }

  /** Reads a text argument with {@code prepare}: once if it is constant, else for each row. */
  static <T> Function<Row, T> prepared(Call call, int argument, Function<String, T> prepare) {
    if (call.arguments().get(argument) instanceof Literal literal
        && literal.value() instanceof String text) {
      T constant = prepare.apply(text);
      return row -> constant;
    }
    return row -> prepare.apply(row.text(argument));
  }
}
