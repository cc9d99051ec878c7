package dev.accrue.compiler.jinja;

import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.Tuple;
import dev.accrue.compiler.python.Undefined;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** A macro's definition. A {@code test} block is the macro {@code test_NAME}. */
public final class Macro {
  private final String name;
  private final Map<String, Optional<Expression>> parameters;
  private final Statement body;
  private final boolean takesVarargs;
  private final boolean takesKwargs;
  private final Location location;

  Macro(
      String name,
      Map<String, Optional<Expression>> parameters,
      Statement body,
      boolean takesVarargs,
      boolean takesKwargs,
      Location location) {
    this.name = name;
    this.parameters = parameters;
    this.body = body;
    this.takesVarargs = takesVarargs;
    this.takesKwargs = takesKwargs;
    this.location = location;
  }

  public String name() {
    return name;
  }

  public Location location() {
    return location;
  }

  /** dbt's {@code return()}, on its way out of the macro that called it. */
  static final class Return extends RuntimeException {
    final transient Object value;

    Return(Object value) {
      super(null, null, false, false);
      this.value = value;
    }
  }

  /** The macro as a function that sees this scope, and not its caller's. */
  Invocable closure(Scope home) {
    return arguments -> {
      Scope scope = bind(arguments, home.child());
      try {
        return body.capture(scope);
      } catch (Return returned) {
        if (name.equals("caller")) {
          throw returned;
        }
        return returned.value;
      }
    };
  }

  private Scope bind(Arguments arguments, Scope scope) {
    Iterator<Object> positional = arguments.positional().iterator();
    Map<String, Object> named = new LinkedHashMap<>(arguments.named());
    Map<String, Expression> defaults = new LinkedHashMap<>();
    parameters.forEach(
        (parameter, fallback) -> {
          Object value = positional.hasNext() ? positional.next() : named.remove(parameter);
          if (value == null) {
            fallback.ifPresent(expression -> defaults.put(parameter, expression));
            value = Undefined.because("macro '" + name + "' wasn't given '" + parameter + "'");
          }
          scope.set(parameter, value);
        });
    defaults.forEach((parameter, fallback) -> scope.set(parameter, fallback.evaluate(scope)));
    Object caller = named.remove("caller");
    if (caller != null) {
      scope.set("caller", caller);
    }
    if (takesVarargs && !parameters.containsKey("varargs")) {
      scope.set("varargs", new Tuple(Lists.newArrayList(positional)));
    } else if (positional.hasNext()) {
      throw new AccrueException(
          ErrorCode.TEMPLATE,
          "macro '" + name + "' takes at most " + parameters.size() + " arguments");
    }
    if (takesKwargs && !parameters.containsKey("kwargs")) {
      scope.set("kwargs", named);
    } else if (!named.isEmpty()) {
      String extra = named.keySet().iterator().next();
      throw new AccrueException(
              ErrorCode.TEMPLATE, "macro '" + name + "' takes no argument '" + extra + "' here")
          .withHelp(Suggestions.didYouMean(extra, parameters.keySet()));
    }
    return scope;
  }
}
