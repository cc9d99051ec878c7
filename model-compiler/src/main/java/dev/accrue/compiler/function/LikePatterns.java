package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.test;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.SqlType.STRING;

import com.google.common.base.CharMatcher;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** LIKE and SIMILAR TO. In the entry's patterns a backslash escapes the next character. */
final class LikePatterns {
  private static final int ANY_TEXT = -1;
  private static final int ANY_CHARACTER = -2;

  private LikePatterns() {}

  static void define(FunctionTable table) {
    table
        .define("like")
        .spelt("like, ~~(text, pattern, option?)", s -> test("like", s.get(0), pattern(s)))
        .spelt(
            "rs pg duck: ilike, ~~*(text, pattern, option?)",
            s -> test("like", s.bind("lower", s.get(0)), s.bind("lower", pattern(s))))
        .sql(
            w -> {
              boolean plain =
                  w.get(1) instanceof Literal literal
                      && !String.valueOf(literal.value()).contains("\\");
              return w.fill(w.on(DUCKDB) && !plain ? "{0} like {1} escape '\\'" : "{0} like {1}");
            })
        .jvm(
            call -> {
              Function<Row, Predicate<String>> matcher =
                  Kernels.prepared(call, 1, LikePatterns::matcher);
              return Kernels.booleans(r -> matcher.apply(r).test(r.text(0)));
            });
    table.spell(
        "rs pg: similar to(text, pattern)",
        s -> s.bind("~", s.get(0), Literal.of(similarToRegex(s.constantText(1)))));
    table.spell(
        "duck: similar to(text, regex)", s -> s.bind("regexp_full_match", s.get(0), s.get(1)));
  }

  private static Expr pattern(Site site) {
    String escape = site.has(2) ? site.constantText(2) : site.in(DUCKDB) ? "" : "\\";
    if (escape.equals("\\")) {
      return site.get(1);
    }
    if (escape.isEmpty()) {
      return call("replace", STRING, site.get(1), Literal.of("\\"), Literal.of("\\\\"));
    }
    if (escape.length() > 1) {
      throw new AccrueException(ErrorCode.VALUE, "the ESCAPE of LIKE must be one character");
    }
    return Literal.of(
        Pattern.compile("(?s)" + Pattern.quote(escape) + "(.)|(\\\\)")
            .matcher(site.constantText(1))
            .replaceAll(match -> "\\\\$1$2"));
  }

  private static String similarToRegex(String pattern) {
    return Pattern.compile("(?s)\\\\.|\\[[^]]*]|[%_.^$]")
        .matcher(pattern)
        .replaceAll(
            match ->
                switch (match.group()) {
                  case "%" -> ".*";
                  case "_" -> ".";
                  default -> match.group().length() == 1 ? "\\\\$0" : "$0";
                })
        .transform(regex -> "^(" + regex + ")$");
  }

  private static Predicate<String> matcher(String pattern) {
    String core = CharMatcher.is('%').trimFrom(pattern);
    if (CharMatcher.anyOf("%_\\").matchesNoneOf(core)) {
      if (pattern.startsWith("%")) {
        return pattern.endsWith("%") ? text -> text.contains(core) : text -> text.endsWith(core);
      }
      return pattern.endsWith("%") ? text -> text.startsWith(core) : core::equals;
    }
    int[] given = pattern.codePoints().toArray();
    IntStream.Builder symbols = IntStream.builder();
    for (int i = 0; i < given.length; i++) {
      if (given[i] == '\\' && i + 1 == given.length) {
        throw new AccrueException(
            ErrorCode.VALUE,
            "the LIKE pattern " + ValueText.quoted(pattern) + " ends with its escape character");
      }
      symbols.add(
          given[i] == '\\'
              ? given[++i]
              : given[i] == '%' ? ANY_TEXT : given[i] == '_' ? ANY_CHARACTER : given[i]);
    }
    int[] wanted = symbols.build().toArray();
    return text -> matches(text.codePoints().toArray(), wanted);
  }

  /** Only the latest {@code %} ever has to take more, which keeps the search polynomial. */
  private static boolean matches(int[] text, int[] pattern) {
    int at = 0;
    int next = 0;
    int afterWildcard = -1;
    int retryAt = 0;
    while (at < text.length) {
      if (next < pattern.length && pattern[next] == ANY_TEXT) {
        afterWildcard = ++next;
        retryAt = at;
      } else if (next < pattern.length
          && (pattern[next] == ANY_CHARACTER || pattern[next] == text[at])) {
        at++;
        next++;
      } else if (afterWildcard < 0) {
        return false;
      } else {
        next = afterWildcard;
        at = ++retryAt;
      }
    }
    return Arrays.stream(pattern, next, pattern.length).allMatch(symbol -> symbol == ANY_TEXT);
  }
}
