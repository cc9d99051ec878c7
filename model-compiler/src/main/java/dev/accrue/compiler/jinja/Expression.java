package dev.accrue.compiler.jinja;

import dev.accrue.compiler.python.Values;

/** A parsed expression. */
@FunctionalInterface
interface Expression {
  Object evaluate(Scope scope);

  default boolean holds(Scope scope) {
    return Values.isTrue(evaluate(scope));
  }
}
