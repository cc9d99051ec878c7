package dev.accrue.compiler.jinja;

import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.python.Undefined;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The variables of a template, a macro's call or one turn of a loop. */
final class Scope {
  private final Rendering rendering;
  private final @Nullable Scope parent;
  private final Map<String, Object> variables = new HashMap<>();

  Scope(Rendering rendering, @Nullable Scope parent) {
    this.rendering = rendering;
    this.parent = parent;
  }

  Rendering rendering() {
    return rendering;
  }

  Scope child() {
    return new Scope(rendering, this);
  }

  void set(String name, Object value) {
    variables.put(name, value);
  }

  Object get(String name) {
    for (Scope scope = this; scope != null; scope = scope.parent) {
      Object value = scope.variables.get(name);
      if (value != null) {
        return value;
      }
    }
    Object global = rendering.global(name);
    return global != null
        ? global
        : new Undefined(
            "'" + name + "' is undefined", () -> Suggestions.didYouMean(name, names()), true);
  }

  private Set<String> names() {
    Set<String> names = parent == null ? new HashSet<>(rendering.names()) : parent.names();
    names.addAll(variables.keySet());
    return names;
  }
}
