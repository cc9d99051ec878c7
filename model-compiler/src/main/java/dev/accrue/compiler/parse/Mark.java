package dev.accrue.compiler.parse;

import org.jspecify.annotations.Nullable;

/** What a placeholder in the skeleton stands for. */
sealed interface Mark {
  /** A name, a literal or a star. */
  record Operand(Term term) implements Mark {}

  /** The name that something is given. A named window has its base as its one column. */
  record Label(Query.Alias alias) implements Mark {}

  /** What stands before arguments: a function's name, or {@link #ROW} for plain parentheses. */
  record Callee(String name, int line) implements Mark {
    static final String ROW = "(";
  }

  /** The keywords of a PIVOT or an UNPIVOT. */
  record Reshape(boolean unpivot, boolean keepsNulls, int line) implements Mark {}

  /** A function in FROM whose rows are numbered. */
  record Numbered(Callee callee, @Nullable String offset) implements Mark {}

  /**
   * An operator.
   *
   * @param detail a cast's type, a field's name, a label or a base window; else empty
   */
  record Operator(Fixity fixity, String spelling, boolean negated, String detail, int line)
      implements Mark {}

  /** Where an operator stands. */
  enum Fixity {
    PREFIX,
    INFIX,
    POSTFIX
  }
}
