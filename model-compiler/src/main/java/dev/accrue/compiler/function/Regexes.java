package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.coalesce;
import static dev.accrue.compiler.function.Exprs.isNull;
import static dev.accrue.compiler.function.Exprs.not;
import static dev.accrue.compiler.function.Exprs.test;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.STRING;
import static java.util.Objects.requireNonNull;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Regular expressions, in RE2's syntax. A call's pattern is a constant; in a replacement {@code \1}
 * is a group and {@code \0} the whole match.
 */
final class Regexes {
  private static final SqlType MATCHES = SqlType.array(STRING);

  /** After any scheme and user, an address in brackets or all before the port, path or query. */
  private static final String HOST =
      "^(?:(?:[A-Za-z][-+.A-Za-z0-9]*:)?//)?(?:[^/?#]*@)?(\\[[^]/?#]*\\]|[^:/?#]*)";

  private Regexes() {}

  static void define(FunctionTable table) {
    table
        .define("regexp_contains")
        .spelt("bq: regexp_contains(text, regex)", s -> contains(s, ""))
        .spelt("duck: regexp_matches(text, regex, option?)", s -> contains(s, options(s, 2)))
        .spelt("rs pg: regexp_like(text, regex, option?)", s -> contains(s, options(s, 2)))
        .spelt("rs pg: ~, ~*(text, regex)", s -> contains(s, s.name().endsWith("*") ? "i" : ""))
        .spelt(
            "duck: ~, regexp_full_match(text, regex)",
            s ->
                test(
                    "regexp_contains",
                    s.get(0),
                    Literal.of(RegexSyntax.wrap("^(?:", regex(s, ""), ")$"))))
        .spelt("rs pg duck: !~(text, regex)", s -> not(s.bind("~", s.get(0), s.get(1))))
        .spelt("rs pg: !~*(text, regex)", s -> not(contains(s, "i")))
        .sql(
            w ->
                w.pick(
                    "regexp_contains({0}, {a})",
                    ignoresCase(w) ? "{0} ~* {a}" : "{0} ~ {a}",
                    "{0} ~ {a}",
                    "regexp_matches({0}, {a})",
                    sql(w, regex(w.expr()))))
        .jvm(call -> kernel(call, pattern -> r -> pattern.matcher(r.text(0)).find()));
    table
        .define("regexp_contains_any")
        .sql("regexp_contains({0}, {1})", BIGQUERY)
        .sql("regexp_matches({0}, {1})", DUCKDB);
    table.spell(
        "bq rs pg: regexp_instr(text, regex)",
        s -> {
          if (s.in(BIGQUERY) && firstGroup(s) > 0) {
            throw s.unsupported("with a capturing group");
          }
          Expr before = replace(s.get(0), RegexSyntax.wrap("(", regex(s, ""), ")(.|\n)*"), "");
          return when(
              contains(s, ""),
              apply("+", StringFunctions.length(before), 1),
              when(not(isNull(s.get(0))), Literal.of(0)));
        });
    table.spell(
        "bq: net.host(text)",
        s ->
            apply(
                "nullif",
                call(
                    "regexp_extract",
                    STRING,
                    s.bind("trim", s.get(0)),
                    Literal.of(HOST),
                    Literal.of(1)),
                Literal.of("")));
    table
        .define("regexp_extract")
        .spelt(
            "bq: regexp_extract, regexp_substr(text, regex)",
            s -> extract(s, "regexp_extract", "", firstGroup(s)))
        .spelt("pg: substring(text, regex)", s -> extract(s, "regexp_extract", "", firstGroup(s)))
        .spelt("pg: regexp_substr(text, regex)", s -> extract(s, "regexp_extract", "", 0))
        .spelt(
            "duck: regexp_extract(text, regex, count?, option?)",
            s ->
                orEmpty(
                    s,
                    extract(
                        s,
                        "regexp_extract",
                        options(s, 3),
                        s.has(2) ? s.constantNumber(2).intValue() : 0)))
        .spelt(
            "rs: regexp_substr(text, regex, count?, count?, option?)",
            s -> {
              requireFirstPositions(s, 2, 3);
              return orEmpty(
                  s,
                  extract(
                      s,
                      "regexp_extract",
                      options(s, 4).replace("e", ""),
                      options(s, 4).contains("e") ? firstGroup(s) : 0));
            })
        .sql(Regexes::writeExtract)
        .jvm(
            call ->
                kernel(
                    call,
                    pattern ->
                        r -> {
                          var match = pattern.matcher(r.text(0));
                          return match.find() ? match.group((int) r.integer(2)) : null;
                        }));
    table
        .define("regexp_extract_all")
        .spelt(
            "bq: regexp_extract_all(text, regex)",
            s -> extract(s, "regexp_extract_all", "", firstGroup(s)))
        .spelt(
            "duck: regexp_extract_all(text, regex, count?)",
            s ->
                extract(s, "regexp_extract_all", "", s.has(2) ? s.constantNumber(2).intValue() : 0))
        .sql(Regexes::writeExtractAll)
        .jvm(call -> kernel(call, pattern -> r -> matches(pattern, r.text(0), (int) r.integer(2))));
    table
        .define("regexp_count")
        .spelt(
            "rs pg: regexp_count(text, regex)",
            s -> call("regexp_count", INT64, s.get(0), Literal.of(regex(s, ""))))
        .sql(
            w ->
                ignoresCase(w)
                    ? null
                    : w.typed(w.fill("regexp_count({0}, {a})", sql(w, regex(w.expr())))),
            REDSHIFT)
        .means(
            c ->
                call(
                    "array_length",
                    INT64,
                    call(
                        "regexp_extract_all",
                        MATCHES,
                        c.arguments().get(0),
                        c.arguments().get(1),
                        Literal.of(0))));
    table.spell("bq: regexp_replace(text, regex, chars)", s -> replace(s, "g"));
    table.spell(
        "rs: regexp_replace(text, regex, chars?, count?, option?)",
        s -> {
          requireFirstPositions(s, 3);
          return replace(s, options(s, 4) + "g");
        });
    table.spell(
        "pg duck: regexp_replace(text, regex, chars, option?)", s -> replace(s, options(s, 3)));
    for (boolean all : new boolean[] {true, false}) {
      table
          .define(all ? "regexp_replace" : "regexp_replace_first")
          .sql(w -> writeReplace(w, all))
          .jvm(
              call -> kernel(call, pattern -> r -> substitute(pattern, r.text(0), r.text(2), all)));
    }
  }

  /** Replaces every match. */
  static Expr replace(Expr text, String regex, String replacement) {
    return call("regexp_replace", STRING, text, Literal.of(regex), Literal.of(replacement));
  }

  private static Expr replace(Site site, String options) {
    String given = site.has(2) ? site.constantText(2) : "";
    String replacement =
        site.in(POSTGRES)
            ? given.replace("\\&", "\\0")
            : site.in(REDSHIFT) ? given.replaceAll("[$](\\d)", "\\\\$1") : given;
    String regex = regex(site, options.replace("g", ""));
    int groups = RegexSyntax.compile(regex).groupCount();
    if (!replacement.matches("(?s)(?:[^\\\\]|\\\\[\\\\0-" + Math.min(groups, 9) + "])*+")) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING,
          "in the replacement "
              + ValueText.quoted(given)
              + " a backslash must precede another, or the number of a group");
    }
    if ((site.in(POSTGRES) || site.in(REDSHIFT))
        && options.contains("g")
        && enginesDiffer(regex, replacement)) {
      throw site.unsupported("with a pattern that can match empty text")
          .withHelp("use + in place of *");
    }
    return call(
        options.contains("g") ? "regexp_replace" : "regexp_replace_first",
        STRING,
        site.get(0),
        Literal.of(regex),
        Literal.of(replacement));
  }

  private static String options(Site site, int position) {
    return site.has(position) ? site.constantText(position) : "";
  }

  private static void requireFirstPositions(Site site, int... positions) {
    if (Arrays.stream(positions)
        .anyMatch(i -> site.has(i) && site.constantNumber(i).longValue() != 1)) {
      throw site.unsupported("with a position or occurrence other than 1");
    }
  }

  private static String regex(Site site, String options) {
    if (!options.matches(site.in(REDSHIFT) ? "[icp]*" : "[ics]*")) {
      throw site.unsupported("with the options '" + options + "'");
    }
    boolean posix = (site.in(POSTGRES) || site.in(REDSHIFT)) && !options.contains("p");
    String regex = posix ? RegexSyntax.fromPosix(site.constantText(1)) : site.constantText(1);
    String flagged =
        (options.contains("i") ? "(?i)" : "") + (options.contains("s") ? "(?s)" : "") + regex;
    return RegexSyntax.compile(flagged).pattern();
  }

  private static String regex(Expr call) {
    return Exprs.textArgument(call, 1);
  }

  private static Expr contains(Site site, String options) {
    if (!(site.get(1) instanceof Literal)
        && options.isEmpty()
        && (site.in(BIGQUERY) || site.in(DUCKDB))) {
      return test("regexp_contains_any", site.get(0), site.get(1));
    }
    return test("regexp_contains", site.get(0), Literal.of(regex(site, options)));
  }

  private static int firstGroup(Site site) {
    return Math.min(1, RegexSyntax.compile(regex(site, "")).groupCount());
  }

  private static Expr extract(Site site, String function, String options, int group) {
    String regex = regex(site, options);
    if (group < 0 || group > RegexSyntax.compile(regex).groupCount()) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING,
          "the regular expression of '" + site.name() + "' has no group " + group);
    }
    return call(
        function,
        function.endsWith("all") ? MATCHES : STRING,
        site.get(0),
        Literal.of(regex),
        Literal.of(group));
  }

  private static Expr orEmpty(Site site, Expr match) {
    return coalesce(match, when(not(isNull(site.get(0))), Literal.of("")));
  }

  private static Kernel kernel(
      Call call, Function<com.google.re2j.Pattern, Kernels.Boxed> function) {
    return Kernels.values(function.apply(RegexSyntax.compile(regex(call))));
  }

  static List<@Nullable String> matches(com.google.re2j.Pattern pattern, String text, int group) {
    List<@Nullable String> found = new ArrayList<>();
    var match = pattern.matcher(text);
    while (match.find()) {
      if (!splitsCharacter(text, match.start())) {
        found.add(match.group(group));
      }
    }
    return found;
  }

  private static String substitute(
      com.google.re2j.Pattern pattern, String text, String replacement, boolean all) {
    StringBuilder result = new StringBuilder();
    var match = pattern.matcher(text);
    int copied = 0;
    boolean matched = false;
    while ((all || !matched) && match.find()) {
      // RE2 takes no empty match right after another match, nor inside a character.
      if (splitsCharacter(text, match.start()) || (matched && match.end() == copied)) {
        continue;
      }
      result.append(text, copied, match.start());
      for (int i = 0; i < replacement.length(); i++) {
        boolean escaped = replacement.charAt(i) == '\\';
        char c = replacement.charAt(escaped ? ++i : i);
        result.append(
            escaped && c != '\\' ? Objects.toString(match.group(c - '0'), "") : String.valueOf(c));
      }
      copied = match.end();
      matched = true;
    }
    return result.append(text, copied, text.length()).toString();
  }

  private static boolean splitsCharacter(String text, int index) {
    return index < text.length() && Character.isLowSurrogate(text.charAt(index));
  }

  /** POSIX engines also replace an empty match right after another match, and RE2 doesn't. */
  private static boolean enginesDiffer(String regex, String replacement) {
    boolean optional =
        regex.matches("(?s).*(?:[*|]|[^(][?]|\\{0).*")
            && !regex.matches("(?s)(?:\\(\\?.\\))*\\^[^|]*");
    return optional && !replacement.isEmpty() && RegexSyntax.compile(regex).matches("");
  }

  private static boolean ignoresCase(CallWriter w) {
    return RegexSyntax.ignoresCase(regex(w.expr()));
  }

  private static String sql(CallWriter w, String regex) {
    return w.string(w.on(POSTGRES) || w.on(REDSHIFT) ? RegexSyntax.toPosix(w, regex) : regex);
  }

  private static int group(CallWriter w) {
    return ((Number) requireNonNull(((Literal) w.get(2)).value())).intValue();
  }

  private static @Nullable String writeExtract(CallWriter w) {
    String regex = regex(w.expr());
    int group = group(w);
    String options = (ignoresCase(w) ? "i" : "c") + (group == 1 ? "e" : "");
    return switch (w.target()) {
      case BIGQUERY ->
          w.fill("regexp_extract({0}, {a})", sql(w, RegexSyntax.capturingOnly(regex, group)));
      case REDSHIFT ->
          group > 1
              ? null
              : w.fill(
                  "case when regexp_instr({0}, {a}, 1, 1, 0, '{b}') > 0 then regexp_substr({0}, {a}, 1, 1, '{b}') end",
                  sql(w, regex), options);
      case POSTGRES ->
          w.fill(
              "(regexp_match({0}, {a}))[{b}]",
              sql(w, RegexSyntax.wrap("(", regex, ")")), group + 1);
      case DUCKDB -> w.fill("regexp_extract_all({0}, {a}, {#2})[1]", sql(w, regex));
    };
  }

  private static @Nullable String writeExtractAll(CallWriter w) {
    String regex = regex(w.expr());
    return switch (w.target()) {
      case BIGQUERY ->
          w.fill(
              "regexp_extract_all({0}, {a})", sql(w, RegexSyntax.capturingOnly(regex, group(w))));
      case REDSHIFT -> null;
      case POSTGRES ->
          w.fill(
              "case when {0} is not null then array(select groups[{b}] from regexp_matches({0}, {a}, 'g') as matches(groups)) end",
              sql(w, RegexSyntax.wrap("(", regex, ")")), group(w) + 1);
      case DUCKDB -> w.fill("regexp_extract_all({0}, {a}, {#2})", sql(w, regex));
    };
  }

  private static @Nullable String writeReplace(CallWriter w, boolean all) {
    String regex = sql(w, regex(w.expr()));
    String given = Exprs.textArgument(w.expr(), 2);
    if (all && (w.on(POSTGRES) || w.on(REDSHIFT)) && enginesDiffer(regex(w.expr()), given)) {
      throw w.unsupported("'regexp_replace' with a pattern that can match empty text");
    }
    String replacement = w.string(w.on(POSTGRES) ? given.replace("\\0", "\\&") : given);
    if (w.on(POSTGRES) || w.on(DUCKDB)) {
      return w.fill(
          all ? "regexp_replace({0}, {a}, {b}, 'g')" : "regexp_replace({0}, {a}, {b})",
          regex,
          replacement);
    }
    return all
        ? w.fill(
            w.on(REDSHIFT) && ignoresCase(w)
                ? "regexp_replace({0}, {a}, {b}, 1, 'i')"
                : "regexp_replace({0}, {a}, {b})",
            regex,
            replacement)
        : null;
  }
}
