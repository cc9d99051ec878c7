package dev.accrue.compiler.diagnostic;

import org.jspecify.annotations.Nullable;

/**
 * A service can't be reached or is busy. No event is at fault, and the same call may work later.
 */
public final class OutageException extends AccrueException {
  public OutageException(String reason, @Nullable Throwable cause) {
    super(ErrorCode.OUTAGE, reason, cause);
  }

  /** No place in the project is at fault. */
  @Override
  public OutageException at(Location location) {
    return this;
  }
}
