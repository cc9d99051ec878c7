package dev.accrue.warehouse;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;

/** The refusals of {@link Warehouse#queryReadOnly}. */
public final class ReadOnly {
  private ReadOnly() {}

  public static AccrueException notOneSelect() {
    return new AccrueException(
        ErrorCode.USAGE, "a query is read-only, and must be a single SELECT");
  }

  public static AccrueException forbidden(String function) {
    return new AccrueException(
            ErrorCode.USAGE,
            "a query is read-only and reads no files, so it can't call " + function)
        .withHelp("call it in a model, and query the model");
  }
}
