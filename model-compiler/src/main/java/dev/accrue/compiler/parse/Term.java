package dev.accrue.compiler.parse;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Frame;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression as it was written, before its names and types are known. */
public sealed interface Term {
  /** Everything that reads an expression recurses over it. AND, OR, IN and CASE are flat. */
  int MAX_DEPTH = 400;

  /** The line in the rendered SQL. */
  int line();

  /** This term without the parentheses around it. */
  default Term bare() {
    return this instanceof Row row && row.values().size() == 1 ? row.values().get(0).bare() : this;
  }

  /** Names joined by dots, in the letter case that the dialect folds them to. */
  record Name(List<String> parts, boolean quoted, int line) implements Term {
    public String last() {
      return parts.get(parts.size() - 1);
    }
  }

  /** Text, bytes, a truth value or NULL. */
  record Constant(Expr.Literal value, int line) implements Term {
    static Constant of(String text, int line) {
      return new Constant(Expr.Literal.of(text), line);
    }
  }

  /** A number, whose type depends on the dialect. */
  record Numeral(String digits, int line) implements Term {}

  /** An operator or other syntax, spelt as the function table spells it. */
  record Operation(String spelling, List<Term> operands, int line) implements Term {}

  /** A call of a function, whose name is in lower case. */
  record Call(String name, List<Term> arguments, Modifiers modifiers, int line) implements Term {}

  /** What only a call of an aggregate or window function may have. */
  record Modifiers(
      boolean distinct,
      boolean ignoreNulls,
      List<Ordering> order,
      @Nullable Term limit,
      @Nullable Term filter,
      @Nullable Window window) {
    public static final Modifiers NONE = new Modifiers(false, false, List.of(), null, null, null);
  }

  /** A conversion to the type that the dialect calls {@code type}. */
  record Cast(Term value, String type, boolean safe, int line) implements Term {}

  /** Values in parentheses. */
  record Row(List<Term> values, int line) implements Term {
    /** More parentheses around a subquery change nothing. */
    static Term of(List<Term> values, int line) {
      return values.size() == 1 && values.get(0) instanceof Subquery query
          ? query
          : new Row(values, line);
    }
  }

  /** A query in parentheses. */
  record Subquery(Query query, int line) implements Term {}

  /** A struct's field, or an argument that a name or a keyword introduces. */
  record Labeled(String label, Term value, int line) implements Term {}

  /** All columns, or those of one table or struct. */
  record Star(@Nullable Term of, List<Term> except, List<Term> replace, List<Term> rename, int line)
      implements Term {
    static Star plain(int line) {
      return new Star(null, List.of(), List.of(), List.of(), line);
    }
  }

  /** The ALL of GROUP BY and ORDER BY. */
  record All(int line) implements Term {}

  /** A term of an ORDER BY; {@code nullsFirst} is null where it is left to the dialect. */
  record Ordering(Term term, boolean descending, @Nullable Boolean nullsFirst) {}

  /** What follows OVER. It may build on the window named {@code base}. */
  record Window(
      @Nullable String base,
      List<Term> partitionBy,
      List<Ordering> orderBy,
      @Nullable Extent frame) {}

  /** A window's frame. */
  record Extent(Frame.Unit unit, Edge start, Edge end, Frame.Exclusion exclusion) {}

  /** One end of a frame. */
  record Edge(Frame.Side side, @Nullable Term distance) {}
}
