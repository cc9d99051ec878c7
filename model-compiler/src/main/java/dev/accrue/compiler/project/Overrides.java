package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.jinja.Template;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.yaml.Mapping;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a unit test puts in the place of macros, variables and environment variables. */
record Overrides(Mapping macros, Mapping vars, Mapping environment) {
  static final Overrides NONE = of(Mapping.empty(Location.of(Template.BUILT_IN)));

  static Overrides of(Mapping entry) {
    entry.allowOnly(List.of("macros", "vars", "env_vars"));
    return new Overrides(entry.mapping("macros"), entry.mapping("vars"), entry.mapping("env_vars"));
  }

  boolean isIncremental() {
    return macros.flag("is_incremental", macros.flag("dbt.is_incremental", false));
  }

  Map<String, String> environment(Map<String, String> real) {
    if (environment.isEmpty()) {
      return real;
    }
    Map<String, String> both = new HashMap<>(real);
    environment.keySet().forEach(name -> both.put(name, environment.text(name, "")));
    return both;
  }

  /** What a name means in the test. dbt's own macros are the same with and without its prefix. */
  @Nullable Object apply(String name, @Nullable Object real) {
    if (real == null || macros.isEmpty()) {
      return real;
    }
    for (String key : List.of(name, "dbt." + name, name.replaceFirst("^dbt\\.", ""))) {
      if (macros.containsKey(key)) {
        Object value = Values.of(macros.get(key));
        return real instanceof Invocable ? Invocable.of(arguments -> value) : value;
      }
    }
    boolean hasOverriddenParts =
        name.equals("dbt") || macros.keySet().stream().anyMatch(key -> key.startsWith(name + "."));
    return hasOverriddenParts && real instanceof Instance parts
        ? (Instance) part -> apply(name + "." + part, parts.attribute(part))
        : real;
  }
}
