package dev.accrue.compiler.python;

import dev.accrue.compiler.diagnostic.AccrueException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A name, attribute or item that doesn't exist. It prints as nothing, and most other uses fail.
 *
 * @param help worked out only if the use fails
 */
public record Undefined(String reason, Supplier<@Nullable String> help) {
  public static Undefined because(String reason) {
    return new Undefined(reason, () -> null);
  }

  public AccrueException failure() {
    return new AccrueException(reason).withHelp(help.get());
  }

  @Override
  public String toString() {
    return "";
  }
}
