package dev.accrue.compiler.python;

import java.util.AbstractList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;

/** Python's tuple. */
public final class Tuple extends AbstractList<Object> {
  private final List<Object> items;

  public Tuple(Collection<?> items) {
    this.items = List.copyOf(items);
  }

  public static Tuple of(Object... items) {
    return new Tuple(Arrays.asList(items));
  }

  @Override
  public Object get(int index) {
    return items.get(index);
  }

  @Override
  public int size() {
    return items.size();
  }
}
