package dev.accrue.compiler.jinja;

/** A parsed tag, a piece of text, or several in a row. */
@FunctionalInterface
interface Statement {
  /** How the enclosing loop goes on. */
  enum Flow {
    NEXT,
    BREAK,
    CONTINUE
  }

  Flow run(Scope scope, Output out);

  default String capture(Scope scope) {
    Output out = new Output();
    run(scope, out);
    return out.toString();
  }
}
