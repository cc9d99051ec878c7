package dev.accrue.compiler.python;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A name, attribute or item that doesn't exist. It prints as nothing, and most other uses fail.
 *
 * @param help worked out only if the use fails
 * @param mayExistInDbt whether it is a name, or a part of an object, that dbt's context may have
 */
public record Undefined(String reason, Supplier<@Nullable String> help, boolean mayExistInDbt) {
  /** The cause of a failure that {@link #mayExistInDbt}. */
  public static final class NotOffered extends RuntimeException {
    private NotOffered() {
      super(null, null, false, false);
    }
  }

  public Undefined(String reason, Supplier<@Nullable String> help) {
    this(reason, help, false);
  }

  public static Undefined because(String reason) {
    return new Undefined(reason, () -> null);
  }

  public AccrueException failure() {
    return new AccrueException(ErrorCode.TEMPLATE, reason, mayExistInDbt ? new NotOffered() : null)
        .withHelp(help.get());
  }

  @Override
  public String toString() {
    return "";
  }
}
