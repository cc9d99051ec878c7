package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.yaml.Mapping;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Jinja's {@code config}: called, it sets keys; its methods read them. */
record ConfigObject(NodeConfig config, Consumer<Mapping> configure, Supplier<Location> here)
    implements Invocable, Instance {
  @Override
  public Object call(Arguments arguments) {
    configure.accept(
        Mapping.of(
            (Map<?, ?>) Objects.requireNonNull(Values.plain(Values.newDict(arguments))),
            here.get()));
    return "";
  }

  @Override
  public @Nullable Invocable attribute(String name) {
    Mapping values = name.startsWith("meta_") ? config.meta() : config.values();
    return switch (name) {
      case "get", "meta_get" ->
          a -> {
            Object value = values.get(a.text(0, "name"));
            return value != null ? Values.of(value) : a.get(1, "default", None.NONE);
          };
      case "require", "meta_require" -> a -> Values.of(values.get(a.text(0, "name")));
      case "set" -> a -> call(Arguments.of(Values.dict(a.get(0, "name"), a.get(1, "value"))));
      case "persist_relation_docs" -> a -> values.mapping("persist_docs").flag("relation", false);
      case "persist_column_docs" -> a -> values.mapping("persist_docs").flag("columns", false);
      default -> null;
    };
  }
}
