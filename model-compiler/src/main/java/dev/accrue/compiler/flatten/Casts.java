package dev.accrue.compiler.flatten;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.SqlType;
import java.util.Optional;
import java.util.Set;

/** Which conversions lose nothing. */
final class Casts {
  private static final Set<String> WHOLE_DAYS = Set.of("day", "week", "month", "quarter", "year");

  private Casts() {}

  /** What is converted, if the expression is a cast; {@code print} is the one to text. */
  static Optional<Expr> operand(Expr expr) {
    return expr instanceof Call call
            && (call.function().equals("cast") || call.function().equals("print"))
        ? Optional.of(call.arguments().get(0))
        : Optional.empty();
  }

  /** The integer inside any casts that only widen it; else the expression itself. */
  static Expr narrowest(Expr expr) {
    if (expr instanceof Literal literal
        && isExact(expr.type())
        && "1".equals(String.valueOf(literal.value()))) {
      return Regrouping.ONE;
    }
    return operand(expr)
        .map(Casts::narrowest)
        .filter(inner -> inner.type().isInteger() && holds(expr.type(), inner.type()))
        .orElse(expr);
  }

  /** Whether each exact number of one type is also one of the other. */
  static boolean holds(SqlType wide, SqlType narrow) {
    if (!isExact(wide) || !isExact(narrow)) {
      return false;
    }
    if (wide.isInteger()) {
      return narrow.isInteger() && digits(wide) >= digits(narrow);
    }
    return wide.precision() == 0
        || (wide.scale() >= narrow.scale() && digits(wide) >= digits(narrow));
  }

  /** Whether different results of {@code value} stay different as values of {@code type}. */
  static boolean keepsApart(Expr value, SqlType type) {
    SqlType from = value.type();
    return switch (type.kind()) {
      case STRING ->
          type.precision() == 0
              && (from.isInteger()
                  || from.kind() == SqlType.Kind.STRING
                  || from.kind() == SqlType.Kind.BOOLEAN
                  || from.kind() == SqlType.Kind.DATE);
      case DATETIME, TIMESTAMP -> from.hasDate();
      case DATE -> isMidnight(value);
      // A number that doesn't fit is an error, never another number.
      default -> holds(type, from);
    };
  }

  private static boolean isMidnight(Expr value) {
    if (value.type().kind() == SqlType.Kind.DATE
        || operand(value).filter(Casts::isMidnight).isPresent()) {
      return true;
    }
    return value instanceof Call call
        && call.function().equals("date_trunc")
        && call.arguments().stream()
            .anyMatch(
                argument ->
                    argument instanceof Literal unit
                        && WHOLE_DAYS.stream().anyMatch(String.valueOf(unit.value())::startsWith));
  }

  private static boolean isExact(SqlType type) {
    return type.isNumeric() && !type.isFloat();
  }

  /** The digits before the point. */
  private static int digits(SqlType type) {
    return switch (type.kind()) {
      case INT16 -> 5;
      case INT32 -> 10;
      case INT64 -> 19;
      default -> type.precision() == 0 ? Integer.MAX_VALUE : type.precision() - type.scale();
    };
  }
}
