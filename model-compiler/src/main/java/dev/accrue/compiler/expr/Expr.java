package dev.accrue.compiler.expr;

import dev.accrue.compiler.type.SqlType;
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
    return Stream.concat(Stream.of(this), children().stream().flatMap(Expr::descendants));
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
}
