package dev.accrue.compiler.parse;

import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.type.Dialect;
import java.util.function.Function;

/** Parses SQL. Whatever isn't understood in full is an AccrueException with file and line. */
public final class SqlParser {
  private SqlParser() {}

  public static Query query(SqlText sql, Dialect dialect) {
    return parse(sql, dialect, QueryParser::query);
  }

  public static Term term(SqlText sql, Dialect dialect) {
    return parse(sql, dialect, QueryParser::term);
  }

  private static <T> T parse(SqlText sql, Dialect dialect, Function<QueryParser, T> rule) {
    Cursor in = new Cursor(sql, dialect);
    T tree = rule.apply(new QueryParser(in, dialect));
    boolean ended = in.accept(";");
    if (in.peek().kind() != Token.Kind.END) {
      throw ended ? in.unsupported("a second statement") : in.unexpected(in.peek());
    }
    return tree;
  }
}
