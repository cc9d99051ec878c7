package dev.accrue.engine.generation;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import org.jspecify.annotations.Nullable;

/**
 * Another writer changed a ledger entry first. Nothing was written; the entry says how to go on.
 */
public final class OvertakenException extends AccrueException {
  private OvertakenException(String reason, @Nullable String help) {
    super(new Diagnostic(reason, null, help), null);
  }

  public OvertakenException(String entry) {
    this("another process changed the ledger entry " + entry + " at the same time", "try again");
  }

  public static OvertakenException byNewerRefreshOf(Generation generation) {
    return new OvertakenException(
        "a newer build of " + generation.models() + " has taken this one's place", null);
  }
}
