package dev.accrue.compiler.function;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.type.Vector;
import java.time.DateTimeException;
import org.jspecify.annotations.Nullable;

/** The JVM's implementation of one call, with its constants prepared. Threads may share one. */
@FunctionalInterface
public interface Kernel {
  /** Appends the result for one row to {@code out}, or throws and appends nothing. */
  void append(Row row, Vector out);

  /** Like {@link #append}, but a row that fails gives NULL, and the reason is returned. */
  default @Nullable String tryAppend(Row row, Vector out) {
    try {
      append(row, out);
      return null;
    } catch (AccrueException | ArithmeticException | DateTimeException e) {
      out.addNull();
      return e instanceof AccrueException known
          ? known.diagnostic().reason()
          : String.valueOf(e.getMessage());
    }
  }
}
