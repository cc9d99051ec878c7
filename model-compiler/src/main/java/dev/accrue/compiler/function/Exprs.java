package dev.accrue.compiler.function;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;

/**
 * Builds and takes apart expressions in no dialect. Operands that are compared have one type. The
 * calls are named {@code and}, {@code or}, {@code not}, {@code is null}, {@code = <> < <= > >=},
 * {@code in}, {@code not distinct}, {@code case}, {@code coalesce} and {@code cast}.
 */
public final class Exprs {
  public static final Literal FALSE = new Literal(false, SqlType.BOOLEAN);

  private Exprs() {}

  public static Expr and(Expr... conditions) {
    return and(List.of(conditions));
  }

  /** One flat conjunction; TRUE if there are no conditions. */
  public static Expr and(List<? extends Expr> conditions) {
    return connect("and", Literal.TRUE, conditions);
  }

  public static Expr or(Expr... conditions) {
    return or(List.of(conditions));
  }

  /** One flat disjunction; FALSE if there are no conditions. */
  public static Expr or(List<? extends Expr> conditions) {
    return connect("or", FALSE, conditions);
  }

  /** The conditions that must all hold for {@code condition} to hold. */
  public static List<Expr> conjuncts(Expr condition) {
    return operands("and", Literal.TRUE, condition);
  }

  public static Expr not(Expr condition) {
    return test("not", condition);
  }

  public static Expr isNull(Expr value) {
    return test("is null", value);
  }

  public static Expr equal(Expr left, Expr right) {
    return test("=", left, right);
  }

  /** Equality under which NULL equals NULL. */
  public static Expr notDistinct(Expr left, Expr right) {
    return test("not distinct", left, right);
  }

  /** {@code then} where the condition is true, else NULL. */
  public static Expr when(Expr condition, Expr then) {
    return when(condition, then, new Literal(null, then.type()));
  }

  public static Expr when(Expr condition, Expr then, Expr otherwise) {
    return condition.equals(Literal.TRUE)
        ? then
        : call("case", then.type(), condition, then, otherwise);
  }

  public static Expr coalesce(Expr value, Expr fallback) {
    return call("coalesce", value.type(), value, fallback);
  }

  /** A conversion that rounds halves away from zero, works in UTC and fails on overflow. */
  public static Expr cast(Expr value, SqlType type) {
    return value.type().equals(type) ? value : call("cast", type, value);
  }

  static Expr test(String function, Expr... arguments) {
    return call(function, SqlType.BOOLEAN, arguments);
  }

  static Expr call(String function, SqlType type, Expr... arguments) {
    return new Call(function, List.of(arguments), type);
  }

  private static Expr connect(String function, Literal neutral, List<? extends Expr> conditions) {
    List<Expr> flat = new ArrayList<>();
    conditions.forEach(condition -> flat.addAll(operands(function, neutral, condition)));
    return flat.isEmpty()
        ? neutral
        : flat.size() == 1 ? flat.get(0) : new Call(function, flat, SqlType.BOOLEAN);
  }

  private static List<Expr> operands(String function, Literal neutral, Expr condition) {
    if (condition instanceof Call call && call.function().equals(function)) {
      return call.arguments();
    }
    return condition.equals(neutral) ? List.of() : List.of(condition);
  }
}
