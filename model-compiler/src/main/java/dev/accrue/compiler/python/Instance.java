package dev.accrue.compiler.python;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An object with attributes. It prints as its {@code toString()}. */
public interface Instance {
  /** Null if there is no such attribute. */
  @Nullable Object attribute(String name);

  /** The value of {@code object[key]}, or null. */
  default @Nullable Object item(Object key) {
    return null;
  }

  /** What the test {@code is mapping} says of it. */
  default boolean isMapping() {
    return false;
  }

  /** What a loop over it gives, or null if it is no sequence. */
  default @Nullable List<?> items() {
    return null;
  }
}
