package dev.accrue.compiler.python;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Python's {@code re}: a compiled pattern, and the module's functions. */
final class Regex implements Instance {
  private static final Map<String, Long> FLAGS =
      Map.of(
          "I",
          2L,
          "IGNORECASE",
          2L,
          "M",
          8L,
          "MULTILINE",
          8L,
          "S",
          16L,
          "DOTALL",
          16L,
          "X",
          64L,
          "VERBOSE",
          64L,
          "A",
          256L,
          "ASCII",
          256L);
  private static final Pattern PART =
      Pattern.compile(
          "\\\\.|\\[\\^?]?(?:\\\\.|[^]\\\\])*+]|\\(\\?P<(\\w+)>|\\(\\?P=(\\w+)\\)|\\((?!\\?)"
              + "|\\{(?:\\d+|\\d*,\\d*)}|\\{",
          Pattern.DOTALL);
  private static final Pattern REFERENCE = Pattern.compile("\\\\(?:g<(\\w+)>|(\\d\\d?)|(.))");

  private final String source;
  private final Map<String, Integer> groupNames = new LinkedHashMap<>();
  private final Pattern pattern;
  private int groups;

  private Regex(String source, long flags) {
    this.source = source;
    int options =
        Pattern.UNIX_LINES
            | ((flags & 2) != 0 ? Pattern.CASE_INSENSITIVE : 0)
            | ((flags & 8) != 0 ? Pattern.MULTILINE : 0)
            | ((flags & 16) != 0 ? Pattern.DOTALL : 0)
            | ((flags & 64) != 0 ? Pattern.COMMENTS : 0)
            | ((flags & 256) != 0 ? 0 : Pattern.UNICODE_CHARACTER_CLASS);
    try {
      pattern = Pattern.compile(Formats.replace(PART, source, this::inJava), options);
    } catch (PatternSyntaxException e) {
      throw new AccrueException(
          ErrorCode.TEMPLATE, "bad regular expression '" + source + "': " + e.getDescription());
    }
  }

  /** Java's spelling of what Python spells differently. */
  private String inJava(MatchResult part) {
    String text = part.group();
    if (part.group(2) != null) {
      return "(?:\\" + groupNames.get(part.group(2)) + ")";
    } else if (text.startsWith("(")) {
      groups++;
      if (part.group(1) != null) {
        groupNames.put(part.group(1), groups);
      }
      return "(";
    } else if (text.startsWith("[")) {
      return "["
          + text.substring(1)
              .replaceAll("(\\\\.)|([\\[&# ])", "$1\0$2")
              .replaceAll("\0([\\[&# ])", "\\\\$1")
              .replace("\0", "");
    }
    return text.equals("\\Z") ? "\\z" : text.equals("{") ? "\\{" : text.replace("{,", "{0,");
  }

  static @Nullable Object member(String name) {
    int flagsAt =
        switch (name) {
          case "compile" -> 1;
          case "match", "fullmatch", "search", "findall", "finditer" -> 2;
          case "split" -> 3;
          case "sub", "subn" -> 4;
          default -> 0;
        };
    if (flagsAt == 0) {
      return name.equals("escape")
          ? Invocable.of(
              a -> a.text(0, "pattern").replaceAll("[-()\\[\\]{}?*+|^$\\\\.&~#\\s]", "\\\\$0"))
          : FLAGS.get(name);
    }
    return Invocable.of(
        a -> {
          Regex regex =
              a.get(0, "pattern") instanceof Regex compiled
                  ? compiled
                  : new Regex(a.text(0, "pattern"), a.number(flagsAt, "flags", 0));
          Invocable method = regex.method(name, 1);
          return method == null ? regex : a.passTo(name, method);
        });
  }

  @Override
  public @Nullable Object attribute(String name) {
    Invocable method = method(name, 0);
    if (method == null) {
      return name.equals("pattern") ? source : null;
    }
    return Invocable.of(a -> a.passTo(name, method));
  }

  private @Nullable Invocable method(String name, int first) {
    return switch (name) {
      case "match", "fullmatch", "search" ->
          a -> {
            Matcher m = pattern.matcher(a.text(first, "string"));
            boolean found =
                name.equals("match")
                    ? m.lookingAt()
                    : name.equals("search") ? m.find() : m.matches();
            return found ? new Match(m.toMatchResult(), groupNames) : None.NONE;
          };
      case "finditer" -> a -> new Generator(matches(a.text(first, "string"), 0));
      case "findall" ->
          a -> Values.of(Lists.transform(matches(a.text(first, "string"), 0), this::found));
      case "split" -> a -> split(a.text(first, "string"), a.number(first + 1, "maxsplit", 0));
      case "sub", "subn" ->
          a -> {
            String text = a.text(first + 1, "string");
            List<Match> matches = matches(text, a.number(first + 2, "count", 0));
            String replaced = substitute(text, matches, a.get(first, "repl"));
            return name.equals("sub") ? replaced : Tuple.of(replaced, (long) matches.size());
          };
      default -> null;
    };
  }

  private List<Match> matches(String text, long most) {
    return pattern
        .matcher(text)
        .results()
        .limit(most > 0 ? most : Long.MAX_VALUE)
        .map(result -> new Match(result, groupNames))
        .toList();
  }

  private Object found(Match match) {
    return groups > 1 ? match.groups("") : match.group((long) groups, "");
  }

  private List<Object> split(String text, long most) {
    List<Object> parts = new ArrayList<>();
    int done = 0;
    for (Match match : matches(text, most)) {
      parts.add(text.substring(done, match.result.start()));
      parts.addAll(match.groups(None.NONE));
      done = match.result.end();
    }
    parts.add(text.substring(done));
    return parts;
  }

  private static String substitute(String text, List<Match> matches, Object replacement) {
    StringBuilder out = new StringBuilder();
    int done = 0;
    for (Match match : matches) {
      out.append(text, done, match.result.start());
      out.append(
          replacement instanceof String form
              ? Formats.replace(REFERENCE, form, match::expand)
              : Values.requireText(Values.call(replacement, Arguments.of(match))));
      Limits.checkCharacters(out.length());
      done = match.result.end();
    }
    return out.append(text, done, text.length()).toString();
  }

  private record Match(MatchResult result, Map<String, Integer> names) implements Instance {
    @Override
    public @Nullable Invocable attribute(String name) {
      return switch (name) {
        case "group" ->
            a ->
                a.positional().size() > 1
                    ? new Tuple(Lists.transform(a.positional(), this::item))
                    : item(a.get(0, "group", 0L));
        case "groups" -> a -> groups(a.get(0, "default", None.NONE));
        case "groupdict" -> a -> Values.of(Maps.asMap(names.keySet(), this::item));
        case "start" -> a -> (long) result.start(number(a.get(0, "group", 0L)));
        case "end" -> a -> (long) result.end(number(a.get(0, "group", 0L)));
        case "span" -> a -> Tuple.of((long) result.start(), (long) result.end());
        default -> null;
      };
    }

    @Override
    public Object item(Object key) {
      return group(key, None.NONE);
    }

    Object group(Object key, Object fallback) {
      return Objects.requireNonNullElse(result.group(number(key)), fallback);
    }

    Tuple groups(Object fallback) {
      return new Tuple(
          LongStream.rangeClosed(1, result.groupCount())
              .mapToObj(i -> group(i, fallback))
              .toList());
    }

    private int number(Object key) {
      long number = key instanceof Long given ? given : names.getOrDefault(key.toString(), -1);
      if (number < 0 || number > result.groupCount()) {
        throw new AccrueException(ErrorCode.TEMPLATE, "the regular expression has no group " + key);
      }
      return (int) number;
    }

    String expand(MatchResult reference) {
      if (reference.group(3) != null) {
        int escape = "ntr\\".indexOf(reference.group(3));
        return escape < 0 ? reference.group() : "\n\t\r\\".substring(escape, escape + 1);
      }
      String key = reference.group(reference.group(1) != null ? 1 : 2);
      return group(key.matches("\\d{1,9}") ? (Object) Long.valueOf(key) : key, "").toString();
    }
  }
}
