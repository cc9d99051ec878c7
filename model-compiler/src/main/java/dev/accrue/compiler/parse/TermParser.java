package dev.accrue.compiler.parse;

import dev.accrue.compiler.parse.Operator.Level;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Parses expressions, grouping their operators as the dialect does. */
final class TermParser {
  private final Cursor in;
  private final Dialect dialect;
  private final CallParser calls;
  private final OperandParser operands;
  private int openTerms;
  private int openOperators;

  TermParser(Cursor in, Dialect dialect, Supplier<Query> subquery) {
    this.in = in;
    this.dialect = dialect;
    this.calls = new CallParser(in, dialect, this, subquery);
    this.operands = new OperandParser(in, dialect, this, calls);
  }

  CallParser calls() {
    return calls;
  }

  Term term() {
    return whole(false);
  }

  /** A term that an IN ends, as in {@code position(a in b)}. */
  Term beforeIn() {
    return whole(true);
  }

  List<Term> terms() {
    return in.list(this::term);
  }

  /** The term after this keyword, if the keyword is next. */
  @Nullable Term after(String keyword) {
    return in.accept(keyword) ? term() : null;
  }

  /** An ORDER BY; empty if none is next. */
  List<Term.Ordering> orderBy() {
    return in.accept("order", "by") ? in.list(this::ordering) : List.of();
  }

  private Term.Ordering ordering() {
    Term term = term();
    boolean descending = !in.accept("asc") && in.accept("desc");
    boolean placesNulls = in.accept("nulls", "first") || in.accept("nulls", "last");
    return new Term.Ordering(term, descending, placesNulls ? in.previous().is("first") : null);
  }

  private Term whole(boolean endsAtIn) {
    in.limitNesting(openTerms++, in.peek());
    Term term = above(Level.NONE, endsAtIn);
    openTerms--;
    return term;
  }

  /** The longest term whose operators bind more tightly than {@code floor}. */
  private Term above(Level floor, boolean endsAtIn) {
    Term left = prefixed(endsAtIn);
    while (true) {
      left = operands.withSuffixes(left);
      Operator operator = endsAtIn && in.at("in") ? null : Operator.peek(in);
      if (operator == null || operator.level(dialect).compareTo(floor) <= 0) {
        return left;
      }
      in.skip(operator.length());
      left =
          new Term.Operation(operator.spelling(), operands(left, operator, endsAtIn), left.line());
      if (operator.negated()) {
        left = new Term.Operation("not", List.of(left), left.line());
      }
    }
  }

  private Term prefixed(boolean endsAtIn) {
    Level level = Operator.prefixLevel(in.peek(), dialect);
    if (level == null) {
      return operands.operand();
    }
    Token prefix = in.next();
    Term operand = rightOf(level, endsAtIn);
    // The smallest integer has no positive twin, so the sign belongs to the number.
    if (prefix.is("-")
        && operand instanceof Term.Numeral number
        && !number.digits().matches("(?i)-.*|0x.*")) {
      return new Term.Numeral("-" + number.digits(), prefix.line());
    }
    return new Term.Operation(prefix.key(), List.of(operand), prefix.line());
  }

  /** All operands of the operator that was just taken. A run of ANDs or of ORs is one node. */
  private List<Term> operands(Term left, Operator operator, boolean endsAtIn) {
    if (operator.isTest()) {
      return List.of(left);
    }
    String spelling = operator.spelling();
    int line = in.previous().line();
    if (spelling.equals("escape")) {
      throw in.error(line, "ESCAPE must follow the pattern of a LIKE");
    }
    Level level = operator.level(dialect);
    List<Term> all = new ArrayList<>(List.of(left, rightOf(level, endsAtIn)));
    switch (spelling) {
      case "and", "or" -> {
        while (in.accept(spelling)) {
          all.add(rightOf(level, endsAtIn));
        }
      }
      case "between" -> {
        if (!in.accept("and")) {
          throw in.error(line, "syntax error: this BETWEEN has no AND");
        }
        all.add(rightOf(level, endsAtIn));
      }
      case "like", "ilike", "similar to" -> {
        if (!in.peek(1).is(",") && in.accept("escape")) {
          all.add(rightOf(level, endsAtIn));
        }
      }
      default -> {}
    }
    return all;
  }

  private Term rightOf(Level level, boolean endsAtIn) {
    if (++openOperators > Term.MAX_DEPTH) {
      throw in.error(
          in.peek(), "this expression is more than " + Term.MAX_DEPTH + " operators deep");
    }
    Term term = above(level, endsAtIn);
    openOperators--;
    return term;
  }
}
