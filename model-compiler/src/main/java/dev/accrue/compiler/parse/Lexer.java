package dev.accrue.compiler.parse;

import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;

import com.google.common.base.Ascii;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.parse.Token.Kind;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Splits SQL into tokens by one dialect's rules for comments, quotes and letter case. */
final class Lexer {
  private static final Pattern NUMBER =
      Pattern.compile(
          "0[xX]\\p{XDigit}+|(?:\\d[\\d_]*(?:\\.[\\d_]*)?|\\.\\d[\\d_]*)(?:[eE][-+]?\\d+)?");
  private static final Pattern DOLLAR_QUOTE = Pattern.compile("\\$(?:[\\p{L}_]\\w*)?\\$");
  private static final Set<String> BIGQUERY_PREFIXES = Set.of("r", "b", "rb", "br");
  private static final Set<String> SYMBOLS =
      Words.of(
          """
          !~~* !~~ ~~* ->> #>> !~* :: := => -> #> <= >= <> != == || // ** << >> ~* !~ ~~ @> <@ && ^@
          |> ( ) [ ] { } , ; . : + - * / % ^ & | # ~ = < > ?
          """);
  private static final int LONGEST_SYMBOL = 4;

  private final SqlText source;
  private final String text;
  private final Dialect dialect;
  private final List<Token> tokens = new ArrayList<>();

  /** The value so far of the last token, if it is a string that went on in further ones. */
  private @Nullable StringBuilder continued;

  private int start;
  private int position;
  private int line = 1;

  private Lexer(SqlText source, Dialect dialect) {
    this.source = source;
    this.text = source.text();
    this.dialect = dialect;
  }

  /** All tokens, the last of which is the end. */
  static List<Token> tokens(SqlText source, Dialect dialect) {
    return new Lexer(source, dialect).all();
  }

  private List<Token> all() {
    while (position < text.length()) {
      try {
        next();
      } catch (AccrueException e) {
        throw e.at(source.locate(line));
      }
      for (; start < position; start++) {
        line += text.charAt(start) == '\n' ? 1 : 0;
      }
    }
    line = tokens.isEmpty() ? 1 : tokens.get(tokens.size() - 1).line();
    add(Kind.END, "", "");
    return tokens;
  }

  private void next() {
    char c = text.charAt(position);
    if (Character.isWhitespace(c) || Character.isSpaceChar(c) || c == '\uFEFF') {
      position++;
    } else if (text.startsWith("--", position) || (c == '#' && dialect == BIGQUERY)) {
      while (position < text.length() && "\n\r".indexOf(text.charAt(position)) < 0) {
        position++;
      }
    } else if (text.startsWith("/*", position)) {
      blockComment();
    } else if (opensString(position)) {
      string("");
    } else if (c == (dialect == BIGQUERY ? '`' : '"')) {
      quotedName(String.valueOf(c));
    } else if (isDigit(position) || (c == '.' && isDigit(position + 1))) {
      add(Kind.NUMBER, match(NUMBER), "");
    } else if (c == '$' && dialect != BIGQUERY) {
      add(Kind.STRING, inside(match(DOLLAR_QUOTE), false, false), "");
    } else if (startsWord(c)) {
      word();
    } else {
      symbol();
    }
  }

  private void blockComment() {
    int depth = 0;
    do {
      if (position >= text.length()) {
        throw new AccrueException(ErrorCode.SQL_SYNTAX, "this comment is never closed");
      }
      boolean opens = text.startsWith("/*", position) && (depth == 0 || dialect != BIGQUERY);
      int change = opens ? 1 : text.startsWith("*/", position) ? -1 : 0;
      depth += change;
      position += change == 0 ? 1 : 2;
    } while (depth > 0);
  }

  private void word() {
    while (position < text.length()
        && (startsWord(text.charAt(position))
            || isDigit(position)
            || (text.charAt(position) == '$' && dialect != BIGQUERY))) {
      position++;
    }
    String word = text.substring(start, position);
    String key = Ascii.toLowerCase(word);
    if (opensString(position)
        && (dialect == BIGQUERY ? BIGQUERY_PREFIXES.contains(key) : key.equals("e"))) {
      string(key);
    } else {
      add(Kind.WORD, dialect == POSTGRES || dialect == REDSHIFT ? key : word, key);
    }
  }

  private void quotedName(String quote) {
    position++;
    boolean escapes = dialect == BIGQUERY;
    String inside = inside(quote, escapes, !escapes);
    if (inside.isEmpty()) {
      throw new AccrueException(ErrorCode.SQL_SYNTAX, "a quoted name can't be empty");
    }
    String name = escapes ? Escapes.text(dialect, inside) : inside.replace("\"\"", "\"");
    add(Kind.QUOTED_NAME, dialect == REDSHIFT ? Ascii.toLowerCase(name) : name, "");
  }

  private void string(String prefix) {
    String quote = text.substring(position, position + 1);
    if (dialect != BIGQUERY) {
      position++;
      boolean escapes = dialect == REDSHIFT || prefix.equals("e");
      String inside = inside(quote, escapes, true);
      add(Kind.STRING, escapes ? Escapes.text(dialect, inside) : inside.replace("''", "'"), "");
      return;
    }
    String delimiter = text.startsWith(quote.repeat(3), position) ? quote.repeat(3) : quote;
    position += delimiter.length();
    String inside = inside(delimiter, true, false);
    if (delimiter.length() == 1 && inside.indexOf('\n') >= 0) {
      throw new AccrueException(ErrorCode.SQL_SYNTAX, "this string isn't closed on its line");
    }
    boolean raw = prefix.contains("r");
    if (prefix.contains("b")) {
      add(Kind.BYTES, raw ? Escapes.utf8(inside) : Escapes.bytes(dialect, inside), "");
    } else {
      add(Kind.STRING, raw ? inside : Escapes.text(dialect, inside), "");
    }
  }

  /** Moves past the closing delimiter, and gives all that comes before it. */
  private String inside(String delimiter, boolean backslashEscapes, boolean doublingEscapes) {
    int from = position;
    while (position < text.length()) {
      if (backslashEscapes && text.charAt(position) == '\\') {
        position += 2;
      } else if (!text.startsWith(delimiter, position)) {
        position++;
      } else if (doublingEscapes && text.startsWith(delimiter, position + 1)) {
        position += 2;
      } else {
        position += delimiter.length();
        return text.substring(from, position - delimiter.length());
      }
    }
    throw new AccrueException(ErrorCode.SQL_SYNTAX, "the quote " + delimiter + " is never closed");
  }

  private void symbol() {
    for (int end = Math.min(position + LONGEST_SYMBOL, text.length()); end > position; end--) {
      String symbol = text.substring(position, end);
      if (SYMBOLS.contains(symbol)) {
        position = end;
        add(Kind.SYMBOL, symbol, symbol);
        return;
      }
    }
    throw unexpectedCharacter();
  }

  private String match(Pattern pattern) {
    Matcher matcher = pattern.matcher(text).region(position, text.length());
    if (!matcher.lookingAt()) {
      throw unexpectedCharacter();
    }
    position = matcher.end();
    return matcher.group();
  }

  private AccrueException unexpectedCharacter() {
    char c = text.charAt(position);
    return new AccrueException(
            ErrorCode.SQL_SYNTAX,
            "unexpected character " + c + " in " + dialect.adapterType() + " SQL")
        .withHelp(
            c == '`' ? "if this is BigQuery SQL, say 'dialect: bigquery' in accrue.yml" : null);
  }

  private void add(Kind kind, String value, String key) {
    Token last = tokens.isEmpty() ? null : tokens.get(tokens.size() - 1);
    // A string goes on in the next one; in standard SQL only after a line break.
    if (kind == Kind.STRING
        && last != null
        && last.kind() == kind
        && (dialect == BIGQUERY
            ? last.end() < start
            : text.substring(last.end(), start).contains("\n"))) {
      if (continued == null) {
        continued = new StringBuilder(last.value());
      }
      continued.append(value);
      setLast(last.value(), position);
      return;
    }
    if (last != null && continued != null) {
      setLast(continued.toString(), last.end());
      continued = null;
    }
    tokens.add(new Token(kind, value, key, line, start, position));
  }

  private void setLast(String value, int end) {
    Token last = tokens.get(tokens.size() - 1);
    tokens.set(
        tokens.size() - 1,
        new Token(last.kind(), value, last.key(), last.line(), last.start(), end));
  }

  private boolean opensString(int at) {
    return text.startsWith("'", at) || (dialect == BIGQUERY && text.startsWith("\"", at));
  }

  private boolean isDigit(int at) {
    return at < text.length() && text.charAt(at) >= '0' && text.charAt(at) <= '9';
  }

  private static boolean startsWord(char c) {
    return c == '_' || Character.isLetter(c) || (c > 127 && !Character.isSpaceChar(c));
  }
}
