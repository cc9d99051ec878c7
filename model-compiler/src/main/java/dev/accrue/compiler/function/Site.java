package dev.accrue.compiler.function;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.SortKey;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A function as one query uses it, with the arguments that its spelling accepted. */
record Site(
    Dialect dialect,
    SessionZone zone,
    String name,
    List<Expr> arguments,
    boolean distinct,
    @Nullable Expr filter,
    List<SortKey> order) {

  Expr get(int position) {
    return arguments.get(position);
  }

  /** An optional argument. */
  Expr get(int position, Expr fallback) {
    return has(position) ? get(position) : fallback;
  }

  /** An argument cast to {@code type} in the dialect's way. */
  Expr as(int position, SqlType type) {
    return cast(get(position), type);
  }

  Expr cast(Expr value, SqlType type) {
    return zone.cast(dialect, value, type, false);
  }

  /** An argument whose fields, read in UTC, are those that it has in the session's zone. */
  Expr local(int position) {
    return zone.local(get(position));
  }

  Expr print(Expr value) {
    return zone.print(dialect, value);
  }

  List<Expr> unify(List<Expr> values) {
    return Types.unify(dialect, zone, values);
  }

  Expr coerce(Expr value, SqlType type) {
    return Types.coerce(dialect, zone, value, type);
  }

  SqlType type(int position) {
    return get(position).type();
  }

  boolean has(int position) {
    return position < arguments.size();
  }

  boolean in(Dialect other) {
    return dialect == other;
  }

  DatePart part(int position) {
    return DatePart.of(get(position));
  }

  String constantText(int position) {
    return Exprs.constantText(get(position), "argument " + (position + 1) + " of '" + name + "'");
  }

  Number constantNumber(int position) {
    if (get(position) instanceof Literal literal && literal.value() instanceof Number number) {
      return number;
    }
    throw new AccrueException(
        ErrorCode.SQL_MEANING,
        "argument " + (position + 1) + " of '" + name + "' must be a constant");
  }

  /** Another function of the same dialect. */
  Expr bind(String spelling, Expr... operands) {
    return Functions.bind(dialect, zone, spelling, List.of(operands));
  }

  /** An aggregate over the rows that this use names; their order is left out. */
  Expr aggregate(String function, SqlType type, Expr... operands) {
    return new AggregateCall(function, List.of(operands), distinct, filter, List.of(), type);
  }

  Expr orderedAggregate(String function, SqlType type, Expr... operands) {
    return new AggregateCall(function, List.of(operands), distinct, filter, order, type);
  }

  AccrueException unsupported(String what) {
    return new AccrueException(ErrorCode.UNSUPPORTED, "'" + name + "' is not supported " + what);
  }
}
