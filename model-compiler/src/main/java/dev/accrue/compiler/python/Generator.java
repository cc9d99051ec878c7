package dev.accrue.compiler.python;

import com.google.common.collect.ForwardingIterator;
import com.google.common.collect.Iterators;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.util.Collection;
import java.util.Iterator;

/** What {@code map} and {@code select} give: always true, with no length, and read only once. */
public final class Generator extends ForwardingIterator<Object> {
  private final Iterator<Object> rest;

  public Generator(Iterator<?> items) {
    rest = Iterators.unmodifiableIterator(items);
  }

  public Generator(Collection<?> items) {
    this(items.iterator());
  }

  @Override
  protected Iterator<Object> delegate() {
    return rest;
  }

  @Override
  public String toString() {
    throw new AccrueException(ErrorCode.TEMPLATE, "a generator can't be printed")
        .withHelp("add | list or | join");
  }
}
