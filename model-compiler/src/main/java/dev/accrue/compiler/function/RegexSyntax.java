package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Translates between RE2's regular expressions, which calls carry, and POSIX's with Tcl's escapes.
 */
final class RegexSyntax {
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?s)\\\\.|\\[\\^?]?(?:\\[:\\w+:]|\\\\.|[^]])*+]|\\(\\?P?<\\w+>|\\(\\?[a-zA-Z-]*[:)]|.");
  private static final Pattern FLAGS = Pattern.compile("(?:\\(\\?[is]+\\))*");

  private RegexSyntax() {}

  static com.google.re2j.Pattern compile(String regex) {
    try {
      return com.google.re2j.Pattern.compile(regex);
    } catch (com.google.re2j.PatternSyntaxException e) {
      throw new AccrueException(
              ErrorCode.UNSUPPORTED,
              "can't use the regular expression "
                  + ValueText.quoted(regex)
                  + ": "
                  + e.getDescription())
          .withHelp("look-around and back-references are not supported");
    }
  }

  /** In POSIX a dot matches a line break too. */
  static String fromPosix(String regex) {
    return "(?s)"
        + TOKEN
            .matcher(regex)
            .replaceAll(
                token ->
                    switch (token.group()) {
                      case "\\y", "\\m", "\\M" -> "\\\\b";
                      case "\\Y" -> "\\\\B";
                      case "\\Z" -> "\\\\z";
                      case "\\b" -> "\\\\x08";
                      default -> "$0";
                    });
  }

  /** The same for PostgreSQL, or with neither flags nor its escapes for Redshift. */
  static String toPosix(CallWriter w, String regex) {
    String flags = flags(regex);
    String body =
        TOKEN
            .matcher(regex.substring(flags.length()))
            .replaceAll(
                match -> {
                  String token = match.group();
                  if (token.matches("(?s)\\(\\?[a-zA-Z-]+[:)]|.*\\\\[pPQ].*")
                      || (w.on(REDSHIFT) && token.matches("\\\\[bBzA]"))) {
                    throw w.unsupported("'" + token + "' in a regular expression");
                  }
                  return switch (token) {
                    case "." -> flags.contains("s") ? "." : "[^\n]";
                    case "\\b" -> "\\\\y";
                    case "\\B" -> "\\\\Y";
                    case "\\z" -> "\\\\Z";
                    default -> token.endsWith(">") && token.startsWith("(?") ? "(" : "$0";
                  };
                });
    if (w.on(REDSHIFT) && body.matches("(?s).*(?:\\(\\?|[^\\\\][*+?]\\?).*")) {
      throw w.unsupported("a lazy quantifier or non-capturing group");
    }
    return ignoresCase(regex) && w.on(POSTGRES) ? "(?i)" + body : body;
  }

  /** BigQuery extracts the one group if there is one, and else the whole match. */
  static String capturingOnly(String regex, int group) {
    StringBuilder changed = new StringBuilder();
    int groups = 0;
    for (MatchResult token : TOKEN.matcher(regex).results().toList()) {
      boolean captures = token.group().matches("\\((?:\\?P?<\\w+>)?");
      groups += captures ? 1 : 0;
      changed.append(captures && groups != group ? "(?:" : token.group());
    }
    return changed.toString();
  }

  static boolean ignoresCase(String regex) {
    return flags(regex).contains("i");
  }

  /** The expression inside {@code before} and {@code after}, with its flags still first. */
  static String wrap(String before, String regex, String after) {
    String flags = flags(regex);
    return flags + before + regex.substring(flags.length()) + after;
  }

  private static String flags(String regex) {
    Matcher flags = FLAGS.matcher(regex);
    return flags.lookingAt() ? flags.group() : "";
  }
}
