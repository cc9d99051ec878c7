package dev.accrue.compiler.jinja;

import com.google.common.collect.Iterators;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.jinja.Statement.Flow;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Operators;
import dev.accrue.compiler.python.Values;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A {@code for} tag. Each turn has its own scope. Items are taken and filtered no sooner than
 * Jinja2 takes them, because a body may change the list or what the filter reads.
 */
record Loop(
    BiConsumer<Scope, Object> target,
    @Nullable Expression filter,
    Statement body,
    Statement otherwise,
    boolean recursive) {

  Flow run(Object sequence, Scope scope, Output out, long depth) {
    Iterator<Object> items = Values.iterator(sequence);
    if (filter != null) {
      items = Iterators.filter(items, item -> filter.holds(turn(scope, item)));
    }
    State state = new State(this, scope, items, depth);
    // Jinja2 runs the else branch unless some turn reaches the end of the body.
    boolean finishedATurn = false;
    for (; state.has(state.index); state.index++) {
      Scope inner = turn(scope, state.taken.get(state.index));
      inner.set("loop", state);
      Flow flow = body.run(inner, out);
      finishedATurn |= flow == Flow.NEXT;
      if (flow == Flow.BREAK) {
        break;
      }
    }
    return finishedATurn ? Flow.NEXT : otherwise.run(scope.child(), out);
  }

  private Scope turn(Scope scope, Object item) {
    scope.rendering().step();
    Scope inner = scope.child();
    target.accept(inner, item);
    return inner;
  }

  /** The {@code loop} variable. */
  private static final class State implements Instance, Invocable {
    private final Loop loop;
    private final Scope scope;
    private final Iterator<Object> rest;
    private final List<Object> taken = new ArrayList<>();
    private final long depth;
    private int index;
    private Object lastSeen = None.NONE;

    State(Loop loop, Scope scope, Iterator<Object> rest, long depth) {
      this.loop = loop;
      this.scope = scope;
      this.rest = rest;
      this.depth = depth;
    }

    boolean has(int position) {
      return position < taken.size() || (rest.hasNext() && taken.add(rest.next()));
    }

    private long length() {
      rest.forEachRemaining(taken::add);
      return taken.size();
    }

    @Override
    public @Nullable Object attribute(String name) {
      return switch (name) {
        case "index" -> index + 1L;
        case "index0" -> (long) index;
        case "revindex" -> length() - index;
        case "revindex0" -> length() - index - 1;
        case "first" -> index == 0;
        case "last" -> !has(index + 1);
        case "length" -> length();
        case "depth" -> depth;
        case "depth0" -> depth - 1;
        case "previtem" -> index > 0 ? taken.get(index - 1) : null;
        case "nextitem" -> has(index + 1) ? taken.get(index + 1) : null;
        case "cycle" ->
            Invocable.of(a -> a.get(index % Math.max(1, a.positional().size()), "value"));
        case "changed" ->
            Invocable.of(
                a -> {
                  Object before = lastSeen;
                  lastSeen = a.positional();
                  return !Operators.equal(before, lastSeen);
                });
        default -> null;
      };
    }

    @Override
    public Object call(Arguments arguments) {
      if (!loop.recursive) {
        throw new AccrueException(
            ErrorCode.TEMPLATE, "only a loop that is marked 'recursive' can be called");
      }
      Statement deeper = (outer, out) -> loop.run(arguments.get(0, "items"), outer, out, depth + 1);
      return deeper.capture(scope);
    }
  }
}
