package dev.accrue.compiler.jinja;

import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The names that every template and macro of one rendering can see. */
@FunctionalInterface
public interface Globals {
  /** Null if the name is undefined. */
  @Nullable Object get(String name);

  /** What to suggest for a misspelt name. */
  default Collection<String> names() {
    return List.of();
  }

  /** Whether an undefined value may be called and looked into, as while dbt parses a project. */
  default boolean toleratesUndefined() {
    return false;
  }
}
