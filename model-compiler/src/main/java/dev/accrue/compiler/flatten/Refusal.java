package dev.accrue.compiler.flatten;

import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.Location;
import org.jspecify.annotations.Nullable;

/** Ends the attempt to flatten a model. It is no error: the model runs in the warehouse. */
final class Refusal extends RuntimeException {
  private final transient Diagnostic diagnostic;

  Refusal(String reason, @Nullable Location location) {
    super(reason, null, false, false);
    diagnostic = new Diagnostic(reason, location, null);
  }

  Diagnostic diagnostic() {
    return diagnostic;
  }
}
