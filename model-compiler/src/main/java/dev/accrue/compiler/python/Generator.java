package dev.accrue.compiler.python;

import dev.accrue.compiler.diagnostic.AccrueException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@code map} and {@code select} give: always true, with no length, and read only once. */
public final class Generator implements Instance {
  private final Deque<Object> rest;

  public Generator(Collection<?> items) {
    rest = new ArrayDeque<>(items);
  }

  @Override
  public @Nullable Object attribute(String name) {
    return null;
  }

  List<Object> drain() {
    List<Object> items = new ArrayList<>(rest);
    rest.clear();
    return items;
  }

  /** Takes one item, or gives null if none is left. */
  public @Nullable Object next() {
    return rest.poll();
  }

  @Override
  public String toString() {
    throw new AccrueException("a generator can't be printed").withHelp("add | list or | join");
  }
}
