package dev.accrue.compiler.jinja;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of a template: text, or what one pair of delimiters holds.
 *
 * @param text the text itself, or a tag's name
 * @param tokens what follows the name
 */
record Piece(Kind kind, String text, List<Token> tokens, int line) {
  enum Kind {
    TEXT,
    PRINT,
    TAG
  }

  /** A name, an operator or a literal; only a literal has a value. */
  record Token(String text, @Nullable Object value, int line) {
    boolean isName() {
      return value == null && (Character.isLetter(text.charAt(0)) || text.charAt(0) == '_');
    }
  }
}
