package dev.accrue.compiler.jinja;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.jinja.Piece.Token;
import dev.accrue.compiler.python.TextMethods;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Cuts a template into pieces by Jinja2's rules for quotes, braces and white space. */
final class Lexer {
  private static final Pattern OPENING = Pattern.compile("\\{[{%#][-+]?");
  private static final Pattern RAW = Pattern.compile("\\s*raw\\s*(-?)%}");
  private static final Pattern END_RAW = Pattern.compile("\\{%([-+]?)\\s*endraw\\s*([-+]?)%}");
  private static final String DIGITS = "\\d+(?:_\\d+)*";
  private static final Pattern NUMBER =
      Pattern.compile(
          "(?i)((?<!\\.)%1$s(?:(?:\\.%1$s)?e[-+]?%1$s|\\.%1$s))|0x[\\da-f_]+|0o[0-7_]+|0b[01_]+|%1$s"
              .formatted(DIGITS));
  private static final Pattern WORD_OR_OPERATOR =
      Pattern.compile("[\\p{L}_][\\p{L}\\p{N}_]*|\\*\\*|//|[=!<>]=|[-+*/%~\\[\\](){}<>=.:|,]");
  private static final Pattern ESCAPE =
      Pattern.compile(
          "\\\\(?:x(\\p{XDigit}{2})|u(\\p{XDigit}{4})|U(000\\p{XDigit}{5})|([0-7]{1,3})|(.))",
          Pattern.DOTALL);

  private final String source;
  private final String file;
  private final List<Piece> pieces = new ArrayList<>();
  private int position;
  private int line;

  private Lexer(String source, Location origin) {
    String unix = source.replace("\r\n", "\n").replace('\r', '\n');
    this.source = unix.endsWith("\n") ? unix.substring(0, unix.length() - 1) : unix;
    this.file = origin.file();
    this.line = Math.max(1, origin.line());
  }

  static List<Piece> pieces(String source, Location origin) {
    return new Lexer(source, origin).all();
  }

  private List<Piece> all() {
    Matcher opening = OPENING.matcher(source);
    while (opening.find(position)) {
      text(opening.start(), opening.group().endsWith("-"));
      moveTo(opening.end());
      char kind = opening.group().charAt(1);
      Matcher raw = kind == '%' ? lookingAt(RAW) : null;
      if (kind == '#') {
        comment();
      } else if (raw != null) {
        raw(raw);
      } else {
        code(kind == '%');
      }
    }
    text(source.length(), false);
    return pieces;
  }

  private void text(int end, boolean trimEnd) {
    String text = source.substring(position, end);
    text = trimEnd ? TextMethods.SPACE.trimTrailingFrom(text) : text;
    if (!text.isEmpty()) {
      pieces.add(new Piece(Piece.Kind.TEXT, text, List.of(), line));
    }
    moveTo(end);
  }

  private void comment() {
    int end = source.indexOf("#}", position);
    if (end < 0) {
      throw error(line, "this {# is never closed with #}");
    }
    close(end + 2, end > position && source.charAt(end - 1) == '-');
  }

  private void raw(Matcher start) {
    Matcher end = END_RAW.matcher(source);
    if (!end.find(start.end())) {
      throw error(line, "this {% raw %} is never closed with {% endraw %}");
    }
    close(start.end(), !start.group(1).isEmpty());
    text(end.start(), end.group(1).equals("-"));
    close(end.end(), end.group(2).equals("-"));
  }

  private void code(boolean isTag) {
    String closer = isTag ? "%}" : "}}";
    int firstLine = line;
    List<Token> tokens = new ArrayList<>();
    Deque<String> expected = new ArrayDeque<>();
    for (skipSpace(); position < source.length(); skipSpace()) {
      char next = source.charAt(position);
      int mark = next == '-' || (isTag && next == '+') ? 1 : 0;
      if (expected.isEmpty() && source.startsWith(closer, position + mark)) {
        close(position + mark + 2, next == '-');
        pieces.add(piece(isTag, tokens, firstLine));
        return;
      }
      Token token = next == '\'' || next == '"' ? string(next) : token(firstLine, closer);
      int opens = "([{".indexOf(next);
      if (opens >= 0) {
        expected.push(")]}".substring(opens, opens + 1));
      } else if (")]}".indexOf(next) >= 0) {
        String wanted = expected.isEmpty() ? closer : expected.pop();
        if (!wanted.equals(token.text())) {
          throw error(line, "expected '" + wanted + "', found '" + next + "'");
        }
      }
      tokens.add(token);
    }
    throw unclosed(firstLine, closer);
  }

  private Piece piece(boolean isTag, List<Token> tokens, int firstLine) {
    if (!isTag) {
      return new Piece(Piece.Kind.PRINT, "", tokens, firstLine);
    } else if (tokens.isEmpty() || !tokens.get(0).isName()) {
      throw error(firstLine, "expected a tag's name after {%");
    }
    return new Piece(
        Piece.Kind.TAG, tokens.get(0).text(), tokens.subList(1, tokens.size()), firstLine);
  }

  private Token token(int firstLine, String closer) {
    boolean isNumber = Character.isDigit(source.charAt(position));
    Matcher found = lookingAt(isNumber ? NUMBER : WORD_OR_OPERATOR);
    if (found == null) {
      throw line > firstLine && !source.contains(closer)
          ? unclosed(firstLine, closer)
          : error(line, "unexpected character '" + source.charAt(position) + "' in Jinja");
    }
    position = found.end();
    return new Token(found.group(), isNumber ? number(found) : null, line);
  }

  private Object number(Matcher found) {
    String digits = found.group().replace("_", "").toLowerCase(Locale.ROOT);
    if (found.group(1) != null) {
      return Double.valueOf(digits);
    }
    int radix =
        digits.contains("x") ? 16 : digits.contains("o") ? 8 : digits.contains("b") ? 2 : 10;
    try {
      return Long.parseLong(digits.substring(radix == 10 ? 0 : 2), radix);
    } catch (NumberFormatException e) {
      throw error(line, "the number " + found.group() + " doesn't fit in 64 bits");
    }
  }

  private Token string(char quote) {
    int end = position + 1;
    while (end < source.length() && source.charAt(end) != quote) {
      end += source.charAt(end) == '\\' ? 2 : 1;
    }
    if (end >= source.length()) {
      throw error(line, "this " + quote + " is never closed");
    }
    String value =
        ESCAPE
            .matcher(source.substring(position + 1, end))
            .replaceAll(escape -> Matcher.quoteReplacement(unescape(escape)));
    Token token = new Token(source.substring(position, end + 1), value, line);
    moveTo(end + 1);
    return token;
  }

  private static String unescape(MatchResult escape) {
    for (int group = 1; group <= 4; group++) {
      if (escape.group(group) != null) {
        return Character.toString(Integer.parseInt(escape.group(group), group == 4 ? 8 : 16));
      }
    }
    int known = "\\'\"ntrabfv".indexOf(escape.group(5));
    if (known < 0) {
      return escape.group(5).equals("\n") ? "" : escape.group();
    }
    return "\\'\"\n\t\r\007\b\f\013".substring(known, known + 1);
  }

  private @Nullable Matcher lookingAt(Pattern pattern) {
    Matcher matcher =
        pattern.matcher(source).useTransparentBounds(true).region(position, source.length());
    return matcher.lookingAt() ? matcher : null;
  }

  private void close(int end, boolean trimAfter) {
    moveTo(end);
    if (trimAfter) {
      skipSpace();
    }
  }

  private void skipSpace() {
    while (position < source.length() && TextMethods.SPACE.matches(source.charAt(position))) {
      moveTo(position + 1);
    }
  }

  private void moveTo(int end) {
    for (; position < end; position++) {
      line += source.charAt(position) == '\n' ? 1 : 0;
    }
  }

  private AccrueException unclosed(int firstLine, String closer) {
    return error(firstLine, "the Jinja that starts here is never closed with " + closer);
  }

  private AccrueException error(int at, String reason) {
    return new AccrueException(ErrorCode.JINJA_SYNTAX, Location.of(file, at), reason);
  }
}
