package dev.accrue.compiler.python;

import java.util.function.Consumer;

/** A function, a macro or a bound method. */
@FunctionalInterface
public interface Invocable {
  Object call(Arguments arguments);

  /** Gives a lambda its type where an Object is expected. */
  static Invocable of(Invocable function) {
    return function;
  }

  /** A function that is called for its effect. */
  static Invocable action(Object result, Consumer<Arguments> effect) {
    return arguments -> {
      effect.accept(arguments);
      return result;
    };
  }
}
