package dev.accrue.compiler.parse;

import com.google.common.base.Ascii;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** A place among the tokens, whose brackets are known to match. */
final class Cursor {
  /** The parser recurses into brackets, so their depth must fit the stack. */
  static final int MAX_NESTING = 100;

  private static final Map<String, String> CLOSERS = Map.of("(", ")", "[", "]", "{", "}");
  private static final Set<String> LIST_ENDS =
      Words.of("from where group having order limit union intersect except qualify select");

  private final SqlText source;
  private final List<Token> tokens;
  private final int[] closers;
  private final boolean fromFirst;
  private final boolean trailingCommas;
  private int position;

  Cursor(SqlText source, Dialect dialect) {
    this.source = source;
    this.fromFirst = dialect == Dialect.DUCKDB;
    this.trailingCommas = dialect != Dialect.POSTGRES;
    this.tokens = Lexer.tokens(source, dialect);
    this.closers = new int[tokens.size()];
    Deque<Integer> open = new ArrayDeque<>();
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      if (CLOSERS.containsKey(token.key())) {
        open.push(i);
        limitNesting(open.size(), token);
      } else if (closes(token)) {
        if (open.isEmpty() || !token.key().equals(CLOSERS.get(tokens.get(open.peek()).key()))) {
          throw error(token, "this '" + token.key() + "' closes nothing");
        }
        closers[open.pop()] = i;
      }
    }
    if (!open.isEmpty()) {
      Token token = tokens.get(open.peek());
      throw error(token, "this '" + token.key() + "' is never closed");
    }
  }

  void limitNesting(int depth, Token at) {
    if (depth > MAX_NESTING) {
      throw error(at, "brackets and CASEs are nested more than " + MAX_NESTING + " deep");
    }
  }

  Token peek() {
    return peek(0);
  }

  Token peek(int ahead) {
    return tokens.get(Math.min(position + ahead, tokens.size() - 1));
  }

  Token previous() {
    return tokens.get(Math.max(position - 1, 0));
  }

  Token next() {
    Token token = peek();
    skip(1);
    return token;
  }

  void skip(int count) {
    position = Math.min(position + count, tokens.size() - 1);
  }

  /** Whether a closing bracket or the end of the statement is next. */
  boolean atEnd() {
    return closes(peek()) || peek().kind() == Token.Kind.END || at(";");
  }

  boolean at(String... keys) {
    for (int i = 0; i < keys.length; i++) {
      if (!peek(i).is(keys[i])) {
        return false;
      }
    }
    return true;
  }

  boolean accept(String... keys) {
    boolean found = at(keys);
    position += found ? keys.length : 0;
    return found;
  }

  /** Takes one of these if it is next. */
  boolean acceptAny(String... alternatives) {
    for (String key : alternatives) {
      if (accept(key)) {
        return true;
      }
    }
    return false;
  }

  /** One element or more, with commas between them. */
  <T> List<T> list(Supplier<T> element) {
    List<T> elements = new ArrayList<>();
    do {
      elements.add(element.get());
    } while (continuesList());
    return elements;
  }

  /** Takes a comma if one is next, and says whether an element must follow it. */
  boolean continuesList() {
    return accept(",") && !(trailingCommas && (atEnd() || LIST_ENDS.contains(peek().key())));
  }

  void expect(String key) {
    if (!accept(key)) {
      throw expected("'" + key + "'");
    }
  }

  /** Takes one name, which may be spelt like a keyword. */
  String name() {
    if (!peek().isName()) {
      throw expected("a name");
    }
    return next().value();
  }

  /** How far ahead the token is that follows the bracket which opens {@code ahead} from here. */
  int afterBrackets(int ahead) {
    return closers[position + ahead] + 1 - position;
  }

  /** Whether the token {@code ahead} from here opens a query in parentheses. */
  boolean opensQuery(int ahead) {
    if (!peek(ahead).is("(")) {
      return false;
    }
    Token first = peek(ahead + 1);
    if (first.is("(")) {
      Token after = peek(afterBrackets(ahead + 1));
      return (after.is(")") || Words.CLAUSES.contains(after.key())) && opensQuery(ahead + 1);
    }
    return first.is("select")
        || (fromFirst && first.is("from") && !(ahead == 0 && previous().key().endsWith("trim")))
        || first.is("with")
        || (first.is("values") && peek(ahead + 2).is("("));
  }

  /** Takes {@code count} tokens, and gives them as they were written, without comments. */
  String text(int count) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < count; i++) {
      text.append(i > 0 && previous().end() < peek().start() ? " " : "").append(spelling(next()));
    }
    return text.toString();
  }

  AccrueException expected(String what) {
    return expected(what, peek());
  }

  AccrueException expected(String what, Token found) {
    return error(found, "syntax error: expected " + what + " but found " + describe(found));
  }

  AccrueException unexpected(Token token) {
    return error(token, "syntax error at " + describe(token));
  }

  AccrueException unsupported(String what) {
    return error(peek(), what + " isn't supported");
  }

  AccrueException error(Token token, String reason) {
    return error(token.line(), reason);
  }

  AccrueException error(int line, String reason) {
    return new AccrueException(ErrorCode.SQL_SYNTAX, source.locate(line), reason);
  }

  private String describe(Token token) {
    return token.kind() == Token.Kind.END
        ? "the end of the query"
        : "'" + Ascii.truncate(spelling(token), 40, "...") + "'";
  }

  private String spelling(Token token) {
    return source.text().substring(token.start(), token.end());
  }

  private static boolean closes(Token token) {
    return token.is(")") || token.is("]") || token.is("}");
  }
}
