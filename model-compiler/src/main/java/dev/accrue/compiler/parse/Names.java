package dev.accrue.compiler.parse;

import com.google.common.base.Splitter;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.List;

/** Reads names and aliases. Most keywords may also be names, so their place decides. */
final class Names {
  private final Cursor in;
  private final Dialect dialect;

  Names(Cursor in, Dialect dialect) {
    this.in = in;
    this.dialect = dialect;
  }

  boolean startsName() {
    return in.peek().isName() && !Words.RESERVED.contains(in.peek().key());
  }

  /** Names joined by dots. */
  Term.Name path() {
    Token first = in.peek();
    List<String> parts = new ArrayList<>();
    do {
      parts.add(in.name());
    } while (in.peek(1).isName() && in.accept("."));
    return new Term.Name(parts, first.kind() == Token.Kind.QUOTED_NAME, first.line());
  }

  Term.Name table() {
    if (!startsName()) {
      throw in.expected("a table");
    }
    if (dialect != Dialect.BIGQUERY) {
      return path();
    }
    // A project's name may hold dashes and digits, and one pair of backticks the whole path.
    int line = in.peek().line();
    StringBuilder path = new StringBuilder();
    do {
      path.append(in.next().value());
    } while (continuesPath(in.previous(), in.peek()));
    return new Term.Name(Splitter.on('.').splitToList(path), true, line);
  }

  private static boolean continuesPath(Token last, Token next) {
    boolean part = next.isName() || next.kind() == Token.Kind.NUMBER;
    boolean touches = last.end() == next.start();
    return last.is(".")
        ? part
        : next.is(".") || (touches && (next.is("-") || (part && !last.isName())));
  }

  /** Whether an alias follows, taking its AS if it has one. */
  boolean startsAlias() {
    return in.accept("as")
        || (startsName() && !Words.JOINS.contains(in.peek().key()) && !startsClause());
  }

  boolean startsClause() {
    return Words.CLAUSES.contains(in.peek().key())
        || (dialect == Dialect.REDSHIFT && in.at("minus"));
  }

  /** The name that a table is given, and perhaps those of its columns. */
  Query.Alias alias() {
    int line = in.peek().line();
    String name = in.name();
    List<String> columns = new ArrayList<>();
    if (in.accept("(")) {
      do {
        columns.add(in.name());
      } while (in.accept(","));
      in.expect(")");
    }
    return new Query.Alias(name, columns, line);
  }
}
