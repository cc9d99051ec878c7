package dev.accrue.compiler.python;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The methods of Python's {@code str}. */
public final class TextMethods {
  /** What Python counts as white space. */
  public static final CharMatcher SPACE =
      CharMatcher.whitespace().or(CharMatcher.inRange((char) 0x1c, (char) 0x1f));

  private static final Pattern LINE_BREAK = Pattern.compile("\\R|[\\x1c-\\x1e]");
  private static final Pattern WORD = Pattern.compile("[\\p{Lu}\\p{Ll}\\p{Lt}]+");

  private TextMethods() {}

  static @Nullable Invocable find(String text, String name) {
    return switch (name) {
      case "lower" -> a -> lower(text);
      case "upper" -> a -> upper(text);
      case "casefold" -> a -> lower(upper(text));
      case "capitalize" -> a -> capitalize(text);
      case "title" -> a -> Formats.replace(WORD, text, word -> capitalize(word.group()));
      case "strip", "lstrip", "rstrip" -> a -> strip(text, name, a.optionalText(0, "chars"));
      case "split", "rsplit" ->
          a -> split(text, a.optionalText(0, "sep"), a.number(1, "maxsplit", -1), name);
      case "splitlines" -> a -> new ArrayList<Object>(lines(text, a.flag(0, "keepends")));
      case "partition", "rpartition" -> a -> partition(text, a.text(0, "sep"), name);
      case "join" -> a -> Limits.join(text, Values.items(a.get(0, "items")), Values::requireText);
      case "replace" ->
          a -> replace(text, a.text(0, "old"), a.text(1, "new"), a.number(2, "count", -1));
      case "startswith" -> a -> affixes(a).anyMatch(part(text, a)::startsWith);
      case "endswith" -> a -> affixes(a).anyMatch(part(text, a)::endsWith);
      case "removeprefix" -> a -> text.replaceFirst("^" + Pattern.quote(a.text(0, "prefix")), "");
      case "removesuffix" -> a -> text.replaceFirst(Pattern.quote(a.text(0, "suffix")) + "\\z", "");
      case "find", "rfind", "index", "rindex" -> a -> position(text, name, a);
      case "count" -> a -> literal(a.text(0, "sub")).matcher(part(text, a)).results().count();
      case "format" -> a -> Formats.braces(text, a);
      case "ljust", "rjust" ->
          a ->
              Formats.pad(
                  text,
                  name.equals("ljust") ? "<" : ">",
                  a.number(0, "width"),
                  a.text(1, "fill", " "));
      case "center" -> a -> center(text, a.number(0, "width"), a.text(1, "fill", " "));
      case "zfill" -> a -> zeroFill(text, a.number(0, "width"));
      case "isdigit", "isdecimal" -> a -> all(text, Character::isDigit);
      case "isnumeric" -> a -> text.matches("\\p{N}+");
      case "isalpha" -> a -> all(text, Character::isLetter);
      case "isalnum" -> a -> text.matches("[\\p{L}\\p{N}]+");
      case "isspace" -> a -> !text.isEmpty() && SPACE.matchesAllOf(text);
      case "isascii" -> a -> CharMatcher.ascii().matchesAllOf(text);
      case "isidentifier" -> a -> text.matches("[\\p{L}_][\\p{L}\\p{Nd}_]*");
      case "islower" -> a -> text.equals(lower(text)) && !text.equals(upper(text));
      case "isupper" -> a -> text.equals(upper(text)) && !text.equals(lower(text));
      default -> null;
    };
  }

  public static String lower(String text) {
    return text.toLowerCase(Locale.ROOT);
  }

  public static String upper(String text) {
    return text.toUpperCase(Locale.ROOT);
  }

  public static String capitalize(String text) {
    int first = text.isEmpty() ? 0 : text.offsetByCodePoints(0, 1);
    return upper(text.substring(0, first)) + lower(text.substring(first));
  }

  public static List<String> lines(String text, boolean keepEnds) {
    List<String> lines = new ArrayList<>();
    int done = 0;
    for (Matcher end = LINE_BREAK.matcher(text); end.find(); done = end.end()) {
      lines.add(text.substring(done, keepEnds ? end.end() : end.start()));
    }
    if (done < text.length()) {
      lines.add(text.substring(done));
    }
    return lines;
  }

  private static boolean all(String text, IntPredicate test) {
    return !text.isEmpty() && text.codePoints().allMatch(test);
  }

  private static Pattern literal(String text) {
    return Pattern.compile(text, Pattern.LITERAL);
  }

  private static Stream<String> affixes(Arguments arguments) {
    Object given = arguments.get(0, "affix");
    return (given instanceof Tuple tuple ? tuple : List.of(given))
        .stream().map(Values::requireText);
  }

  private static String part(String text, Arguments a) {
    return Values.slice(text, a.get(1, "start", 0L), a.get(2, "end", None.NONE), 1L).toString();
  }

  private static long position(String text, String name, Arguments a) {
    String part = part(text, a);
    String wanted = a.text(0, "sub");
    int at = name.startsWith("r") ? part.lastIndexOf(wanted) : part.indexOf(wanted);
    if (at < 0 && name.endsWith("index")) {
      throw new AccrueException(
          ErrorCode.TEMPLATE, "the text doesn't contain " + Printer.repr(wanted));
    }
    Object before = Values.slice(text, 0L, a.get(1, "start", 0L), 1L);
    return at < 0 ? -1 : Values.length(before) + part.codePointCount(0, at);
  }

  private static String strip(String text, String name, @Nullable String characters) {
    CharMatcher unwanted = characters == null ? SPACE : CharMatcher.anyOf(characters);
    String left = name.equals("rstrip") ? text : unwanted.trimLeadingFrom(text);
    return name.equals("lstrip") ? left : unwanted.trimTrailingFrom(left);
  }

  private static List<Object> split(String text, @Nullable String sep, long most, String name) {
    if (name.equals("rsplit")) {
      List<Object> parts = split(reverse(text), sep == null ? null : reverse(sep), most, "split");
      parts.replaceAll(part -> reverse(part.toString()));
      Collections.reverse(parts);
      return parts;
    } else if ("".equals(sep)) {
      throw new AccrueException(ErrorCode.TEMPLATE, "the separator is empty");
    }
    int limit = most < 0 ? Integer.MAX_VALUE : (int) Math.min(most, text.length()) + 1;
    Splitter splitter = sep == null ? Splitter.on(SPACE).omitEmptyStrings() : Splitter.on(sep);
    return new ArrayList<>(splitter.limit(limit).splitToList(text));
  }

  private static String reverse(String text) {
    return new StringBuilder(text).reverse().toString();
  }

  private static Tuple partition(String text, String sep, String name) {
    boolean fromEnd = name.startsWith("r");
    List<Object> parts = split(text, sep, 1, fromEnd ? "rsplit" : "split");
    if (parts.size() == 2) {
      return Tuple.of(parts.get(0), sep, parts.get(1));
    }
    return fromEnd ? Tuple.of("", "", text) : Tuple.of(text, "", "");
  }

  private static String replace(String text, String old, String replacement, long count) {
    long[] left = {count};
    return Formats.replace(
        literal(old), text, match -> count < 0 || left[0]-- > 0 ? replacement : old);
  }

  private static String center(String text, long width, String fill) {
    long spare = width - Values.length(text);
    long before = spare <= 0 ? 0 : spare / 2 + (spare & width & 1);
    return Formats.pad(Limits.repeat(fill, before) + text, "<", width, fill);
  }

  private static String zeroFill(String text, long width) {
    int sign = text.startsWith("-") || text.startsWith("+") ? 1 : 0;
    return text.substring(0, sign) + Formats.pad(text.substring(sign), ">", width - sign, "0");
  }
}
