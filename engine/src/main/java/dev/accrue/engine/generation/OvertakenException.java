package dev.accrue.engine.generation;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import org.jspecify.annotations.Nullable;

/**
 * Another writer changed a ledger entry first. Nothing was written; the entry says how to go on.
 */
public final class OvertakenException extends AccrueException {
  private OvertakenException(String reason, @Nullable String help) {
    super(ErrorCode.OVERTAKEN, new Diagnostic(reason, null, help), null);
  }

  public OvertakenException(String entry) {
    this("another process changed the ledger entry " + entry + " at the same time", "try again");
  }

  static OvertakenException inPhase(Phase actual, Phase wanted) {
    return new OvertakenException("a generation that is " + actual + " can't be " + wanted, null);
  }

  public static OvertakenException byNewerLeader() {
    return new OvertakenException("another instance has taken the lead", null);
  }

  public static OvertakenException byNewerBuildOf(String models) {
    return new OvertakenException(
        "a newer build of " + models + " has taken this one's place", null);
  }
}
