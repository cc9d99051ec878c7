package dev.accrue.compiler.parse;

/**
 * A piece of the user's SQL.
 *
 * @param value a name as the dialect folds it, or a literal without its quotes and escapes
 * @param key a word in lower case, or a symbol; empty for anything else
 * @param start the offset of the first character in the text
 */
record Token(Kind kind, String value, String key, int line, int start, int end) {
  enum Kind {
    WORD,
    QUOTED_NAME,
    STRING,
    /** Each character of the value is one byte. */
    BYTES,
    NUMBER,
    SYMBOL,
    END
  }

  boolean is(String wordOrSymbol) {
    return key.equals(wordOrSymbol);
  }

  boolean isName() {
    return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
  }
}
