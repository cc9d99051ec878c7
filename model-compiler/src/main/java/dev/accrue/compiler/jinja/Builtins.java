package dev.accrue.compiler.jinja;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Jinja's own global functions, and dbt's {@code return}. */
final class Builtins {
  /** The limit of Jinja2's sandbox, in which dbt runs. */
  static final int MAX_RANGE = 100_000;

  private Builtins() {}

  /** The one object whose attributes {@code set} can assign. */
  record Namespace(Map<Object, Object> values) implements Instance {
    @Override
    public @Nullable Object attribute(String name) {
      return values.get(name);
    }
  }

  static @Nullable Invocable find(String name) {
    return switch (name) {
      case "range" -> Builtins::range;
      case "dict" -> Values::newDict;
      case "namespace" -> a -> new Namespace(Values.newDict(a));
      case "cycler" -> a -> cycler(a.positional());
      case "joiner" ->
          a -> {
            String separator = a.text(0, "sep", ", ");
            long[] calls = {0};
            return Invocable.of(none -> calls[0]++ == 0 ? "" : separator);
          };
      case "return" ->
          a -> {
            throw new Macro.Return(a.get(0, "data"));
          };
      default -> null;
    };
  }

  private static List<Object> range(Arguments a) {
    boolean stopOnly = a.positional().size() < 2;
    long stop = a.number(stopOnly ? 0 : 1, "stop");
    long step = a.number(2, "step", 1);
    long start = stopOnly ? 0 : a.number(0, "start");
    if (step == 0) {
      throw new AccrueException(ErrorCode.TEMPLATE, "the step of range() can't be zero");
    } else if (((double) stop - start) / step > MAX_RANGE) {
      throw new AccrueException(
          ErrorCode.TEMPLATE, "range() is limited to " + MAX_RANGE + " items");
    }
    List<Object> numbers = new ArrayList<>();
    for (long i = start; step > 0 ? i < stop : i > stop; i = Math.addExact(i, step)) {
      numbers.add(i);
    }
    return numbers;
  }

  private static Instance cycler(List<Object> items) {
    int[] position = {0};
    return name ->
        switch (name) {
          case "current" -> items.get(position[0] % items.size());
          case "next" -> Invocable.of(a -> items.get(position[0]++ % items.size()));
          case "reset" -> Invocable.action(None.NONE, a -> position[0] = 0);
          default -> null;
        };
  }
}
