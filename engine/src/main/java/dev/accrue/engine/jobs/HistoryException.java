package dev.accrue.engine.jobs;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;

/** A job has stopped because going on would lose history. Trying another way doesn't help. */
final class HistoryException extends AccrueException {
  private static final long serialVersionUID = 1;

  HistoryException(Diagnostic diagnostic) {
    super(ErrorCode.HISTORY, diagnostic, null);
  }
}
