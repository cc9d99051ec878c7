package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.INT64;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.compiler.type.Vector;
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

  /** {@code then} where the condition is true, else NULL. */
  public static Expr when(Expr condition, Expr then) {
    return when(condition, then, new Literal(null, then.type()));
  }

  public static Expr when(Expr condition, Expr then, Expr otherwise) {
    if (condition instanceof Literal) {
      return condition.equals(Literal.TRUE) ? then : otherwise;
    }
    return call("case", then.type(), condition, then, otherwise);
  }

  public static Expr coalesce(Expr value, Expr fallback) {
    if (value instanceof Literal literal) {
      return literal.value() == null ? fallback : value;
    }
    return call("coalesce", value.type(), value, fallback);
  }

  /** A conversion that rounds halves away from zero, works in UTC and fails on overflow. */
  public static Expr cast(Expr value, SqlType type) {
    return Casts.convert(value, type);
  }

  static Expr test(String function, Expr... arguments) {
    return call(function, SqlType.BOOLEAN, arguments);
  }

  static Expr call(String function, SqlType type, Expr... arguments) {
    return call(function, type, List.of(arguments));
  }

  /** A call of an entry, or its value if the arguments are constants and it doesn't fail. */
  static Expr call(String function, SqlType type, List<Expr> arguments) {
    Call call = new Call(function, arguments, type);
    // Arrays of bytes are equal only to themselves, so they make poor literals.
    if (type.kind() == Kind.BYTES || !arguments.stream().allMatch(Literal.class::isInstance)) {
      return call;
    }
    Kernel kernel = Functions.kernel(call);
    if (kernel == null) {
      return Functions.expand(call) instanceof Literal value ? value : call;
    }
    Row row = new Row(arguments.stream().map(a -> vectorOf((Literal) a)).toArray(Vector[]::new));
    Vector result = new Vector(type, 1);
    return kernel.tryAppend(row, result) == null ? new Literal(result.get(0), type) : call;
  }

  /** A call whose type is that of its first argument. */
  static Expr apply(String function, Expr... arguments) {
    return call(function, arguments[0].type(), arguments);
  }

  /** An operation on an integer and a constant, in 64 bits. */
  static Expr apply(String operator, Expr left, long right) {
    boolean neutral =
        right == 0 ? operator.matches("[-+]") : right == 1 && operator.matches("[*]|div");
    return neutral ? cast(left, INT64) : apply(operator, cast(left, INT64), Literal.of(right));
  }

  /** A comparison of a number with a constant. */
  static Expr compare(Expr left, String operator, long right) {
    Expr constant = Literal.of(right);
    return test(operator, left, left.type().isInteger() ? constant : cast(constant, left.type()));
  }

  /** An expression that fails for each row that reaches it. */
  static Expr fail(String reason, SqlType type) {
    return call("error", type, Literal.of(reason));
  }

  static Literal nullOf(SqlType type) {
    return new Literal(null, type);
  }

  static Literal real(double value) {
    return new Literal(value, FLOAT64);
  }

  static String constantText(Expr expr, String what) {
    if (expr instanceof Literal literal && literal.value() instanceof String text) {
      return text;
    }
    throw new AccrueException(ErrorCode.SQL_MEANING, what + " must be a constant");
  }

  /** A constant argument that binding gave the call. */
  static String textArgument(Expr call, int position) {
    return constantText(call.children().get(position), "this argument");
  }

  static boolean isCall(Expr expr, String function) {
    return expr instanceof Call call && call.function().equals(function);
  }

  /** A vector of one row. */
  public static Vector vectorOf(Literal literal) {
    Vector vector = new Vector(literal.type(), 1);
    vector.add(literal.value());
    return vector;
  }

  private static Expr connect(String function, Literal neutral, List<? extends Expr> conditions) {
    List<Expr> flat = new ArrayList<>();
    conditions.forEach(condition -> flat.addAll(operands(function, neutral, condition)));
    Literal decisive = neutral.equals(FALSE) ? Literal.TRUE : FALSE;
    if (flat.contains(decisive) && flat.stream().allMatch(Literal.class::isInstance)) {
      return decisive;
    }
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
