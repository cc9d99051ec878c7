package dev.accrue.compiler.model;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.plan.ElementQueries;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;

/** Carries expressions from one level of a plan to another. */
public final class Rewrites {
  private Rewrites() {}

  /** The expression with each column replaced. */
  public static Expr columns(Expr expr, Function<ColumnRef, Expr> replacement) {
    return expr instanceof ColumnRef column
        ? replacement.apply(column)
        : expr.mapChildren(child -> columns(child, replacement));
  }

  /** An expression over positions, with each position's value put in. */
  public static Expr substitute(Expr expr, List<? extends Expr> values) {
    return columns(expr, column -> values.get(column.id()));
  }

  public static List<Expr> substitute(List<Expr> exprs, List<? extends Expr> values) {
    return exprs.stream().map(expr -> substitute(expr, values)).toList();
  }

  /** An expression over a plan's outputs, with positions in place of their ids. */
  public static Expr positional(Expr expr, List<Slot> slots) {
    List<Integer> ids = slots.stream().map(Slot::id).toList();
    return columns(expr, column -> new ColumnRef(ids.indexOf(column.id()), column.type()));
  }

  /** The expression with the largest parts that are keys of the map replaced. */
  public static Expr replace(Expr expr, Map<? extends Expr, ? extends Expr> parts) {
    Expr replacement = parts.get(expr);
    return replacement != null ? replacement : expr.mapChildren(child -> replace(child, parts));
  }

  /** Whether the expression is a plain function of the given ones. */
  public static boolean builtFrom(Expr expr, Collection<? extends Expr> parts) {
    return parts.contains(expr)
        || expr instanceof Literal
        || (expr instanceof Call call
            && call.arguments().stream().allMatch(argument -> builtFrom(argument, parts)));
  }

  /** Whether the expression reads no row. It may read the clock. */
  public static boolean isConstant(Expr expr) {
    return builtFrom(expr, List.of()) && !isVolatile(expr);
  }

  public static boolean readsClock(Expr expr) {
    return expr.find(Call.class).stream().anyMatch(Functions::readsClock);
  }

  public static boolean isVolatile(Expr expr) {
    return expr.find(Call.class).stream()
        .anyMatch(call -> !ElementQueries.isPart(call) && Functions.isVolatile(call));
  }

  /** The ids or positions of the columns that the expressions read, in order. */
  public static SortedSet<Integer> columnsOf(Collection<? extends Expr> exprs) {
    SortedSet<Integer> ids = new TreeSet<>();
    exprs.forEach(expr -> expr.find(ColumnRef.class).forEach(column -> ids.add(column.id())));
    return ids;
  }

  /**
   * Whether the expression is too large to work on. Each level of a chain can double one, so the
   * count stops at the limit.
   */
  public static boolean isHuge(Expr expr) {
    Deque<Expr> pending = new ArrayDeque<>(List.of(expr));
    for (int left = 20_000; left > 0 && !pending.isEmpty(); left--) {
      pending.pop().children().forEach(pending::push);
    }
    return !pending.isEmpty();
  }

  /** Whether every warehouse can group by values of this type and compare them. */
  public static boolean canBeKey(SqlType type) {
    return switch (type.kind()) {
      case JSON, INTERVAL, ARRAY, MAP, STRUCT, OTHER -> false;
      default -> true;
    };
  }
}
