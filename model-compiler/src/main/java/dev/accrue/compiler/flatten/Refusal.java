package dev.accrue.compiler.flatten;

import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.Location;
import org.jspecify.annotations.Nullable;

/** Ends the attempt to flatten a model. It is no error: the model runs in the warehouse. */
final class Refusal extends RuntimeException {
  private final transient Diagnostic diagnostic;
  private final transient @Nullable Flat firstRows;

  Refusal(String reason, @Nullable Location location) {
    this(new Diagnostic(reason, location, null), null);
  }

  private Refusal(Diagnostic diagnostic, @Nullable Flat firstRows) {
    super(diagnostic.reason(), null, false, false);
    this.diagnostic = diagnostic;
    this.firstRows = firstRows;
  }

  /**
   * For a column that is a row number, or the test that one is 1: the rows that a filter on it
   * would keep, which the stream can compute though the column itself it can't.
   */
  @Nullable Flat firstRows() {
    return firstRows;
  }

  Refusal withFirstRows(@Nullable Flat rows) {
    return new Refusal(diagnostic, rows);
  }

  Diagnostic diagnostic() {
    return diagnostic;
  }
}
