package dev.accrue.compiler.context;

import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.CollectionMethods;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.Limits;
import dev.accrue.compiler.python.Modules;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Operators;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.python.Tuple;
import dev.accrue.compiler.python.Values;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A row, a column or a list of either, as in agate: values by position, and by key if it has keys.
 *
 * @param facts more attributes, such as a column's {@code name}
 */
record Cells(List<String> keys, List<?> values, Map<Object, Object> facts) implements Instance {
  Cells(List<String> keys, List<?> values) {
    this(keys, values, Map.of());
  }

  @Override
  public @Nullable Object attribute(String name) {
    return switch (name) {
      case "values" -> Invocable.of(a -> new Tuple(values));
      case "keys" -> Invocable.of(a -> new Tuple(keys));
      case "items" -> Invocable.of(a -> new Tuple(CollectionMethods.pairs(dict())));
      case "dict" -> Invocable.of(a -> dict());
      case "get" -> Values.attribute(dict(), "get");
      case "values_distinct" -> Invocable.of(a -> new Tuple(new LinkedHashSet<>(values)));
      case "values_without_nulls" -> Invocable.of(a -> new Tuple(withoutNulls().toList()));
      case "values_sorted" ->
          Invocable.of(a -> new Tuple(values.stream().sorted(Cells::compare).toList()));
      case "values_without_nulls_sorted" ->
          Invocable.of(a -> new Tuple(withoutNulls().sorted(Cells::compare).toList()));
      default -> facts.get(name);
    };
  }

  private Stream<?> withoutNulls() {
    return values.stream().filter(value -> value != None.NONE);
  }

  /** agate puts NULLs last. */
  static int compare(Object a, Object b) {
    return a == None.NONE || b == None.NONE
        ? Boolean.compare(a == None.NONE, b == None.NONE)
        : Operators.compare(a, b);
  }

  @Override
  public @Nullable Object item(Object key) {
    int position = keys.indexOf(key.toString());
    return position < 0 ? null : values.get(position);
  }

  @Override
  public List<?> items() {
    return values;
  }

  Map<Object, Object> dict() {
    return Values.newDict(Arguments.of(Modules.zip(Modules.lists(Arguments.of(keys, values)))));
  }

  /** As in agate it is no SQL, and serves a log. */
  @Override
  public String toString() {
    return "<agate."
        + (facts.isEmpty() ? "Row" : "Column")
        + ": ("
        + Limits.join(", ", values.subList(0, Math.min(5, values.size())), Printer::str)
        + (values.size() > 5 ? ", ...)>" : ")>");
  }
}
