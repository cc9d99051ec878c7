package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.jinja.Rendering;
import dev.accrue.compiler.jinja.Template;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.Undefined;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.yaml.Mapping;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Jinja's {@code var}. A variable's own Jinja is rendered where it is used.
 *
 * @param layers strongest first
 * @param isStrict whether a missing variable is an error; dbt lets it pass while parsing models
 */
record Var(List<Mapping> layers, Supplier<Rendering> rendering, boolean isStrict)
    implements Invocable, Instance {
  @Override
  public Object call(Arguments arguments) {
    String name = arguments.text(0, "var_name");
    for (Mapping layer : layers) {
      if (layer.containsKey(name)) {
        return layer.get(name) instanceof String text && Template.hasJinja(text)
            ? rendering.get().render(Template.parse(text, layer.location(name))).text()
            : Values.of(layer.get(name));
      }
    }
    Object fallback = arguments.find(1, "default");
    Undefined missing = new Undefined("the variable '" + name + "' is not set", () -> remedy(name));
    if (fallback == null && isStrict) {
      throw missing.failure();
    }
    return Objects.requireNonNullElse(fallback, missing);
  }

  private String remedy(String name) {
    String near =
        Suggestions.didYouMean(name, layers.stream().flatMap(l -> l.keySet().stream()).toList());
    return near != null ? near : "set it under 'vars:' in dbt_project.yml, or with --vars";
  }

  @Override
  public @Nullable Invocable attribute(String name) {
    return name.equals("has_var")
        ? a -> layers.stream().anyMatch(layer -> layer.containsKey(a.text(0, "var_name")))
        : null;
  }
}
