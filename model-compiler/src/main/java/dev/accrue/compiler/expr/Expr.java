package dev.accrue.compiler.expr;

import com.google.common.collect.Lists;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A typed expression. Nodes are values with no place in a file, so equal nodes mean the same. */
public sealed interface Expr {
  SqlType type();

  default List<Expr> children() {
    return List.of();
  }

  /** This node with {@code change} applied to each child. */
  default Expr mapChildren(UnaryOperator<Expr> change) {
    return this;
  }

  /** This node and all below it. */
  default Stream<Expr> descendants() {
    Stream.Builder<Expr> all = Stream.builder();
    Deque<Expr> pending = new ArrayDeque<>(List.of(this));
    while (!pending.isEmpty()) {
      Expr next = pending.pop();
      all.add(next);
      Lists.reverse(next.children()).forEach(pending::push);
    }
    return all.build();
  }

  /** The nodes of one kind, from this one down, in the order they were written. */
  default <T extends Expr> List<T> find(Class<T> kind) {
    return descendants().filter(kind::isInstance).map(kind::cast).toList();
  }

  /** A column: its id within a query's plan, or its position in the batch that is evaluated. */
  record ColumnRef(int id, SqlType type) implements Expr {}

  /** A constant, of the Java class that its type's kind names. */
  record Literal(@Nullable Object value, SqlType type) implements Expr {
    public static final Literal TRUE = new Literal(true, SqlType.BOOLEAN);

    public static Literal of(long value) {
      return new Literal(value, SqlType.INT64);
    }

    public static Literal of(String value) {
      return new Literal(value, SqlType.STRING);
    }
  }

  /** An entry of the function table, by its own name. Operators, casts and CASE are entries too. */
  record Call(String function, List<Expr> arguments, SqlType type) implements Expr {
    public Call {
      arguments = List.copyOf(arguments);
    }

    @Override
    public List<Expr> children() {
      return arguments;
    }

    @Override
    public Expr mapChildren(UnaryOperator<Expr> change) {
      return new Call(function, arguments.stream().map(change).toList(), type);
    }
  }

  /**
   * An aggregate or window function of the function table, by its own name.
   *
   * @param filter if present, only rows where it is true count
   * @param order the order in which rows are taken, where that matters
   */
  record AggregateCall(
      String function,
      List<Expr> arguments,
      boolean distinct,
      @Nullable Expr filter,
      List<SortKey> order,
      SqlType type)
      implements Expr {
    public AggregateCall {
      arguments = List.copyOf(arguments);
      order = List.copyOf(order);
    }

    /** An aggregate of all rows, in any order. */
    public AggregateCall(String function, List<Expr> arguments, SqlType type) {
      this(function, arguments, false, null, List.of(), type);
    }

    @Override
    public List<Expr> children() {
      return Stream.of(
              arguments.stream(), Stream.ofNullable(filter), order.stream().map(SortKey::expr))
          .flatMap(part -> part)
          .toList();
    }

    @Override
    public Expr mapChildren(UnaryOperator<Expr> change) {
      return new AggregateCall(
          function,
          arguments.stream().map(change).toList(),
          distinct,
          filter == null ? null : change.apply(filter),
          order.stream().map(key -> key.map(change)).toList(),
          type);
    }
  }

  /** One term of an ORDER BY. The place of NULLs is explicit because dialects differ on it. */
  record SortKey(Expr expr, boolean descending, boolean nullsFirst) {
    public SortKey map(UnaryOperator<Expr> change) {
      return new SortKey(change.apply(expr), descending, nullsFirst);
    }
  }

  /**
   * A function over a window. Its children are the function's operands and the window's keys, not
   * the function itself, so only a true aggregate of the query shows up as an AggregateCall.
   *
   * @param frame null for SQL's default
   */
  record WindowCall(
      AggregateCall function, List<Expr> partitionBy, List<SortKey> orderBy, @Nullable Frame frame)
      implements Expr {
    public WindowCall {
      partitionBy = List.copyOf(partitionBy);
      orderBy = List.copyOf(orderBy);
    }

    @Override
    public SqlType type() {
      return function.type();
    }

    @Override
    public List<Expr> children() {
      return Stream.of(
              function.children().stream(),
              partitionBy.stream(),
              orderBy.stream().map(SortKey::expr))
          .flatMap(part -> part)
          .toList();
    }

    @Override
    public Expr mapChildren(UnaryOperator<Expr> change) {
      return new WindowCall(
          (AggregateCall) function.mapChildren(change),
          partitionBy.stream().map(change).toList(),
          orderBy.stream().map(key -> key.map(change)).toList(),
          frame);
    }
  }

  /** SQL's GROUPING: 1 in the rows of a grouping set that lacks this key, else 0. */
  record RolledUp(Expr key) implements Expr {
    @Override
    public SqlType type() {
      return SqlType.INT64;
    }

    @Override
    public List<Expr> children() {
      return List.of(key);
    }

    @Override
    public Expr mapChildren(UnaryOperator<Expr> change) {
      return new RolledUp(change.apply(key));
    }
  }

  /** A query inside an expression. Its children are only the operands, which stand outside it. */
  record Subquery(Kind kind, List<Expr> operands, Rows rows, SqlType type) implements Expr {
    /** What is made of the rows. */
    public enum Kind {
      /** The one value, or NULL if there is no row. */
      SCALAR,
      /** Whether there is a row. */
      EXISTS,
      /** Whether the one operand is among the values, which have its type. */
      IN,
      /** The values, in the query's order. */
      ARRAY
    }

    public Subquery {
      operands = List.copyOf(operands);
    }

    @Override
    public List<Expr> children() {
      return operands;
    }

    @Override
    public Expr mapChildren(UnaryOperator<Expr> change) {
      return new Subquery(kind, operands.stream().map(change).toList(), rows, type);
    }
  }

  /** A subquery's plan. Plans hold expressions, so this package can't name their type. */
  interface Rows {}
}
