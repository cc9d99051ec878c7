package dev.accrue.engine.generation;

import com.google.common.base.Ascii;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import org.jspecify.annotations.Nullable;

/** Why something is stopped, kept in the ledger so that every machine can tell. */
public record Trouble(String reason, @Nullable String help) {
  private static final int LONGEST = 1_000;

  public Trouble {
    reason = Ascii.truncate(DeadLetters.storable(reason), LONGEST, "...");
  }

  public static Trouble of(AccrueException failure) {
    return new Trouble(failure.diagnostic().reason(), failure.diagnostic().help());
  }

  public AccrueException asFailure() {
    return new AccrueException(ErrorCode.HELD, reason).withHelp(help);
  }

  @Override
  public String toString() {
    return help == null ? reason : reason + " (" + help + ")";
  }
}
