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
}
