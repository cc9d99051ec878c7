package dev.accrue.compiler.parse;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.Dialect;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Backslash escapes in string literals. */
final class Escapes {
  private static final Pattern BIGQUERY =
      Pattern.compile(
          "(?s)\\\\([0-3][0-7]{2}|[xX]\\p{XDigit}{2}|u\\p{XDigit}{4}|U\\p{XDigit}{8}|.)");
  private static final Pattern POSTGRES =
      Pattern.compile(
          "(?s)\\\\([0-7]{1,3}|x\\p{XDigit}{1,2}|u\\p{XDigit}{4}|U\\p{XDigit}{8}|.)|''");
  private static final Pattern REDSHIFT = Pattern.compile("(?s)\\\\([0-7]{1,3}|.)|''");

  private Escapes() {}

  /** The text that the inside of a literal stands for. */
  static String text(Dialect dialect, String inside) {
    if (dialect == Dialect.BIGQUERY) {
      return replace(dialect, inside, false);
    }
    // Elsewhere a numbered escape is one byte of UTF-8, not a character.
    byte[] bytes = bytes(dialect, inside).getBytes(ISO_8859_1);
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw new AccrueException(
          ErrorCode.SQL_SYNTAX, "this string's escapes aren't valid UTF-8", e);
    }
  }

  /** The bytes that the inside of a literal stands for, one to a character. */
  static String bytes(Dialect dialect, String inside) {
    return replace(dialect, utf8(inside), true);
  }

  static String utf8(String text) {
    return new String(text.getBytes(UTF_8), ISO_8859_1);
  }

  private static String replace(Dialect dialect, String inside, boolean asBytes) {
    Pattern escape =
        dialect == Dialect.BIGQUERY ? BIGQUERY : dialect == Dialect.REDSHIFT ? REDSHIFT : POSTGRES;
    return escape
        .matcher(inside)
        .replaceAll(match -> Matcher.quoteReplacement(meaning(dialect, match, asBytes)));
  }

  private static String meaning(Dialect dialect, MatchResult match, boolean asBytes) {
    String code = match.group(1);
    if (code == null) {
      return "'";
    }
    char first = code.charAt(0);
    boolean bigQuery = dialect == Dialect.BIGQUERY;
    if (first >= '0' && first <= '7' && (!bigQuery || code.length() == 3)) {
      return Character.toString(Integer.parseInt(code, 8) & 0xff);
    }
    if (code.length() > 1 && Character.isLetter(first)) {
      long number = Long.parseLong(code.substring(1), 16);
      if (number > Character.MAX_CODE_POINT || (number >= 0xd800 && number <= 0xdfff)) {
        throw new AccrueException(ErrorCode.SQL_SYNTAX, "\\" + code + " is not a character");
      }
      String character = Character.toString((int) number);
      return asBytes && (first == 'u' || first == 'U') ? utf8(character) : character;
    }
    int control = (bigQuery ? "bfnrtav" : "bfnrt").indexOf(first);
    if (control >= 0) {
      return String.valueOf("\b\f\n\r\t\007\013".charAt(control));
    }
    if (bigQuery && "\\?\"'`".indexOf(first) < 0) {
      throw new AccrueException(ErrorCode.SQL_SYNTAX, "illegal escape \\" + code + " in a string")
          .withHelp("double the backslash, or write a raw string: r'...'");
    }
    return code;
  }
}
