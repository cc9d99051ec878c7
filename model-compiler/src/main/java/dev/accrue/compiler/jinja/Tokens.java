package dev.accrue.compiler.jinja;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.jinja.Piece.Token;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A cursor over the tokens of one piece. */
final class Tokens {
  private final Piece piece;
  private final String file;
  private int position;

  Tokens(Piece piece, String file) {
    this.piece = piece;
    this.file = file;
  }

  boolean atEnd() {
    return position == piece.tokens().size();
  }

  /** The text of a token ahead; empty past the end. */
  String peek(int ahead) {
    int at = position + ahead;
    return at < piece.tokens().size() ? piece.tokens().get(at).text() : "";
  }

  boolean at(String... texts) {
    return Arrays.asList(texts).contains(peek(0));
  }

  boolean atName() {
    return !atEnd() && piece.tokens().get(position).isName();
  }

  /** The next token's value, if it is a literal. */
  @Nullable Object literal() {
    return atEnd() ? null : piece.tokens().get(position).value();
  }

  String next() {
    return piece.tokens().get(position++).text();
  }

  boolean skip(String text) {
    boolean found = peek(0).equals(text);
    position += found ? 1 : 0;
    return found;
  }

  void expect(String text) {
    if (!skip(text)) {
      throw unexpected("'" + text + "'");
    }
  }

  String name() {
    if (!atName()) {
      throw unexpected("a name");
    }
    return next();
  }

  /** Reads items with commas between them, and perhaps after, up to and with the closer. */
  void commaSeparated(String closer, Runnable item) {
    while (!skip(closer)) {
      item.run();
      if (!at(closer) && !skip(",")) {
        throw unexpected("',' or '" + closer + "'");
      }
    }
  }

  void expectEnd() {
    if (!atEnd()) {
      throw unexpected(piece.kind() == Piece.Kind.TAG ? "'%}'" : "'}}'");
    }
  }

  Location location() {
    List<Token> tokens = piece.tokens();
    return Location.of(
        file,
        tokens.isEmpty() ? piece.line() : tokens.get(Math.min(position, tokens.size() - 1)).line());
  }

  AccrueException unexpected(String expected) {
    String found = atEnd() ? "nothing" : literal() == null ? "'" + peek(0) + "'" : peek(0);
    return new AccrueException(
            ErrorCode.JINJA_SYNTAX,
            location(),
            "expected " + expected + " in Jinja, found " + found)
        .withHelp(
            at("{") || (position > 0 && peek(-1).equals("}"))
                ? "inside Jinja, write names without {{ }} around them"
                : null);
  }
}
