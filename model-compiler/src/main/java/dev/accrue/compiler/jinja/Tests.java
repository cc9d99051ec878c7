package dev.accrue.compiler.jinja;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Generator;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Operators;
import dev.accrue.compiler.python.Undefined;
import dev.accrue.compiler.python.Values;
import java.util.Collection;
import java.util.Map;
import java.util.Set;

/** What may follow {@code is}. */
final class Tests {
  private Tests() {}

  static boolean holds(String name, Object value, Arguments a) {
    return switch (name) {
      case "defined" -> !(value instanceof Undefined);
      case "undefined" -> value instanceof Undefined;
      case "none" -> value == None.NONE;
      case "true", "false" -> value.equals(name.equals("true"));
      case "boolean" -> value instanceof Boolean;
      case "integer" -> value instanceof Long;
      case "float" -> value instanceof Double;
      case "number" -> Operators.isNumber(value);
      case "string" -> value instanceof String;
      case "mapping" ->
          value instanceof Map || (value instanceof Instance object && object.isMapping());
      case "sequence" -> Values.hasLength(value) && !(value instanceof Set);
      case "iterable" -> Values.hasLength(value) || value instanceof Generator;
      case "callable" -> value instanceof Invocable || value instanceof Undefined;
      case "lower", "upper" -> Filters.method(value, "is" + name, Arguments.of()).equals(true);
      case "even" -> leaves(value, 2L, 0);
      case "odd" -> leaves(value, 2L, 1);
      case "divisibleby" -> leaves(value, a.get(0, "num"), 0);
      case "sameas" -> isSame(value, a.get(0, "other"));
      case "in" -> Operators.holds("in", value, a.get(0, "seq"));
      case "eq", "equalto", "==" -> Operators.holds("==", value, a.get(0, "other"));
      case "ne", "!=" -> Operators.holds("!=", value, a.get(0, "other"));
      case "lt", "lessthan", "<" -> Operators.holds("<", value, a.get(0, "other"));
      case "le", "<=" -> Operators.holds("<=", value, a.get(0, "other"));
      case "gt", "greaterthan", ">" -> Operators.holds(">", value, a.get(0, "other"));
      case "ge", ">=" -> Operators.holds(">=", value, a.get(0, "other"));
      default -> throw new AccrueException(ErrorCode.TEMPLATE, "unknown Jinja test '" + name + "'");
    };
  }

  private static boolean leaves(Object value, Object divisor, long remainder) {
    return Operators.equal(Operators.apply("%", value, divisor), remainder);
  }

  private static boolean isSame(Object value, Object other) {
    return (value instanceof Collection || value instanceof Map)
        ? value == other
        : value.equals(other);
  }
}
