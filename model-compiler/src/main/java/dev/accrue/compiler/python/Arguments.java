package dev.accrue.compiler.python;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The arguments of one call. It notes which were read, so that none is ignored in silence. */
public final class Arguments {
  private final List<Object> positional;
  private final Map<String, Object> named;
  private final Set<String> namesRead = new HashSet<>();
  private int positionsRead;

  public Arguments(List<?> positional, Map<String, Object> named) {
    this.positional = Collections.unmodifiableList(positional);
    this.named = named;
  }

  public static Arguments of(Object... positional) {
    return new Arguments(Arrays.asList(positional), Map.of());
  }

  public List<Object> positional() {
    positionsRead = positional.size();
    return positional;
  }

  public Map<String, Object> named() {
    namesRead.addAll(named.keySet());
    return named;
  }

  /** The argument at this position (-1 for none) or of this name; null if it wasn't given. */
  public @Nullable Object find(int position, String name) {
    if (position >= 0 && position < positional.size()) {
      positionsRead = Math.max(positionsRead, position + 1);
      return positional.get(position);
    }
    namesRead.add(name);
    return named.get(name);
  }

  public Object get(int position, String name) {
    Object value = find(position, name);
    if (value == null) {
      throw new AccrueException(ErrorCode.TEMPLATE, "the argument '" + name + "' is missing");
    }
    return value;
  }

  /** The fallback also stands in for None. */
  public Object get(int position, String name, Object fallback) {
    Object value = find(position, name);
    return value == null || value == None.NONE ? fallback : value;
  }

  public String text(int position, String name) {
    return Values.requireText(get(position, name));
  }

  public String text(int position, String name, String fallback) {
    return Values.requireText(get(position, name, fallback));
  }

  public @Nullable String optionalText(int position, String name) {
    Object value = get(position, name, None.NONE);
    return value == None.NONE ? null : Values.requireText(value);
  }

  public long number(int position, String name) {
    return Values.requireInteger(get(position, name));
  }

  public long number(int position, String name, long fallback) {
    return Values.requireInteger(get(position, name, fallback));
  }

  public boolean flag(int position, String name) {
    return Values.isTrue(get(position, name, false));
  }

  /** Calls the function, and fails if it left an argument unread. */
  public Object passTo(String name, Invocable function) {
    Object result = function.call(this);
    if (positionsRead < positional.size()) {
      throw new AccrueException(ErrorCode.TEMPLATE, "too many arguments for '" + name + "'");
    }
    for (String given : named.keySet()) {
      if (!namesRead.contains(given)) {
        throw new AccrueException(
                ErrorCode.TEMPLATE, "'" + name + "' takes no argument '" + given + "'")
            .withHelp(Suggestions.didYouMean(given, namesRead));
      }
    }
    return result;
  }
}
