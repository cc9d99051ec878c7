package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.coalesce;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.equal;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.BOOLEAN;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.JSON;
import static dev.accrue.compiler.type.SqlType.STRING;
import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Functions that join, measure, search and change text. Positions count code points from 1. */
final class StringFunctions {
  /** The longest text that padding or repeating may make; BigQuery's limit too. */
  private static final int MAX_LENGTH = 1 << 20;

  /** What BigQuery and DuckDB trim by default. */
  private static final String SPACES =
      " \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000";

  private static final String WHITESPACE = SPACES + "\t\n\013\f\r\u0085\u2028\u2029";

  private StringFunctions() {}

  static void define(FunctionTable table) {
    table
        .define("concat")
        .spelt("||(text, text)", s -> concat(s.get(0), s.get(1)))
        .spelt(
            "concat(any, any?...)",
            s ->
                concat(
                    printed(s, 0)
                        .map(
                            text ->
                                s.in(BIGQUERY) || s.in(REDSHIFT)
                                    ? text
                                    : coalesce(text, Literal.of("")))
                        .toArray(Expr[]::new)))
        .sql(
            w ->
                w.argumentSql().stream()
                    .map(sql -> CallWriter.enclose(w.target(), sql))
                    .collect(joining(" || ")))
        .values(
            r -> {
              String[] parts = new String[r.size()];
              Arrays.setAll(parts, r::text);
              return String.join("", parts);
            });
    table.spell(
        "||(any, any)",
        s -> {
          if (s.type(0).kind() == Kind.ARRAY || s.type(1).kind() == Kind.ARRAY) {
            return ArrayFunctions.concat(s, true);
          }
          if (s.arguments().stream().anyMatch(a -> a.type().kind() == Kind.BYTES)
              || s.arguments().stream().allMatch(a -> a.type().equals(JSON))) {
            throw s.unsupported("for " + s.type(0) + " and " + s.type(1));
          }
          return concat(printed(s, 0).toArray(Expr[]::new));
        });
    table.spell(
        "pg duck: concat_ws(chars, any...)",
        s -> {
          Expr[] items =
              printed(s, 1)
                  .map(text -> coalesce(concat(s.get(0), text), Literal.of("")))
                  .toArray(Expr[]::new);
          return call("substr", STRING, concat(items), apply("+", length(s.get(0)), 1));
        });
    table
        .define("length")
        .spelt("length, char_length, character_length(text)", INT64)
        .spelt("rs duck: len(text)", INT64)
        .sql("length({0})")
        .typed()
        .longs(r -> codePoints(r.text(0)));
    table
        .define("lower")
        .spelt("lower(text)", s -> call(s.in(BIGQUERY) ? "full lower" : "lower", STRING, s.get(0)))
        .spelt("duck: lcase(text)", STRING)
        .sql("lower({0})")
        .values(r -> mapEach(r.text(0), Character::toLowerCase));
    table
        .define("upper")
        .spelt("upper(text)", s -> call(s.in(BIGQUERY) ? "full upper" : "upper", STRING, s.get(0)))
        .spelt("duck: ucase(text)", STRING)
        .sql("upper({0})")
        .values(r -> mapEach(r.text(0), Character::toUpperCase));
    LetterCase.define(table);
    table
        .define("initcap")
        .spelt(
            "bq rs pg: initcap(text)",
            s ->
                call(
                    "initcap",
                    STRING,
                    s.get(0),
                    Literal.of(
                        s.in(BIGQUERY) ? "\\s\\[\\](){}/|\\\\<>!?@\"^#$&~_,.:;*%+-" : "^\\pL\\pN")))
        .sql(StringFunctions::writeInitcap)
        .jvm(
            call -> {
              var words = com.google.re2j.Pattern.compile(wordPattern(call));
              return Kernels.values(
                  r ->
                      Regexes.matches(words, r.text(0), 0).stream()
                          .map(word -> capitalize(String.valueOf(word)))
                          .collect(joining()));
            });
    trim(table, "trim", true, true)
        .spelt("rs pg: btrim(text, chars?)", s -> bindTrim(s, "trim"))
        .sql("btrim({0}, {1})", REDSHIFT, POSTGRES);
    trim(table, "ltrim", true, false);
    trim(table, "rtrim", false, true);
    table
        .define("replace")
        .spelt("replace(text, chars, chars)", STRING)
        .sql("replace({0}, {1}, {2})")
        .values(r -> r.text(1).isEmpty() ? r.text(0) : r.text(0).replace(r.text(1), r.text(2)));
    table
        .define("translate")
        .spelt("translate(text, chars, chars)", STRING)
        .sql("translate({0}, {1}, {2})")
        .values(StringFunctions::translate);
    table
        .define("reverse")
        .spelt("reverse(text)", STRING)
        .sql("reverse({0})")
        .values(r -> new StringBuilder(r.text(0)).reverse().toString());
    table
        .define("repeat")
        .spelt(
            "repeat(text, count)",
            s -> call("repeat", STRING, s.get(0), Substrings.nonNegative(s, s.get(1))))
        .sql("repeat({0}, {#1})")
        .values(r -> r.text(0).repeat(limited(r.integer(1), r.text(0).length())));
    for (String name : List.of("lpad", "rpad")) {
      table
          .define(name)
          .spelt(
              name + "(text, count, chars?)",
              s ->
                  call(
                      name,
                      STRING,
                      s.get(0),
                      Substrings.nonNegative(s, s.get(1)),
                      s.get(2, Literal.of(" "))))
          .sql(
              w ->
                  w.fill(
                      w.on(POSTGRES)
                              || (w.get(2) instanceof Literal && !w.get(2).equals(Literal.of("")))
                          ? name + "({0}, {#1}, {2})"
                          : "case when {2} = '' then left({0}, {#1}) else "
                              + name
                              + "({0}, {#1}, {2}) end"))
          .values(r -> pad(r, name.equals("lpad")));
    }
    defineSearches(table);
    table
        .define("ascii")
        .spelt("ascii(text)", INT64)
        .spelt(
            "bq duck: unicode(text)",
            s ->
                when(
                    equal(s.get(0), Literal.of("")),
                    Literal.of(s.in(DUCKDB) ? -1 : 0),
                    s.bind("ascii", s.get(0))))
        .sql("ascii({0})")
        .sql("unicode({0})", BIGQUERY)
        .typed()
        .longs(r -> r.text(0).isEmpty() ? 0 : r.text(0).codePointAt(0));
    table
        .define("chr")
        .spelt("chr(count)", STRING)
        .sql("chr({#0})")
        .values(
            r -> {
              long code = r.integer(0);
              if (code <= 0
                  || code > Character.MAX_CODE_POINT
                  || Character.getType((int) code) == Character.SURROGATE) {
                throw new AccrueException(
                    ErrorCode.VALUE, code + " is not the code of a character");
              }
              return Character.toString((int) code);
            });
    table
        .define("uuid")
        .spelt("bq: generate_uuid()", STRING)
        .spelt("pg duck: gen_random_uuid()", STRING)
        .spelt("duck: uuid()", STRING)
        .sql("generate_uuid()", BIGQUERY)
        .sql("cast(gen_random_uuid() as {type})", POSTGRES, DUCKDB)
        .differsEachTime();
  }

  private static void defineSearches(FunctionTable table) {
    table
        .define("strpos")
        .spelt("strpos(text, chars)", INT64)
        .spelt("bq duck: instr(text, chars)", INT64)
        .spelt("rs pg duck: position(chars, text)", s -> call("strpos", INT64, s.get(1), s.get(0)))
        .spelt("rs: charindex(chars, text)", s -> call("strpos", INT64, s.get(1), s.get(0)))
        .sql("strpos({0}, {1})")
        .typed()
        .longs(
            r -> {
              int index = r.text(0).indexOf(r.text(1));
              return index < 0 ? 0 : r.text(0).codePointCount(0, index) + 1L;
            });
    table.spell(
        "duck: contains(text, chars)", s -> compare(s.bind("strpos", s.get(0), s.get(1)), ">", 0));
    table.spell(
        "bq: contains_substr(text, chars)",
        s ->
            compare(
                s.bind("strpos", s.bind("lower", s.get(0)), s.bind("lower", s.get(1))), ">", 0));
    table
        .define("starts_with")
        .spelt("bq pg duck: starts_with(text, chars)", BOOLEAN)
        .spelt("duck: prefix(text, chars)", BOOLEAN)
        .sql("starts_with({0}, {1})")
        .sql("strpos({0}, {1}) = 1", REDSHIFT)
        .booleans(r -> r.text(0).startsWith(r.text(1)));
    table
        .define("ends_with")
        .spelt("bq duck: ends_with(text, chars)", BOOLEAN)
        .spelt("duck: suffix(text, chars)", BOOLEAN)
        .sql("ends_with({0}, {1})")
        .sql("strpos(reverse({0}), reverse({1})) = 1", REDSHIFT, POSTGRES)
        .booleans(r -> r.text(0).endsWith(r.text(1)));
  }

  /** Text joined end to end; NULL if any part is. */
  static Expr concat(Expr... parts) {
    List<Expr> flat =
        Arrays.stream(parts)
            .flatMap(
                part -> Exprs.isCall(part, "concat") ? part.children().stream() : Stream.of(part))
            .toList();
    return flat.size() == 1 ? flat.get(0) : call("concat", STRING, flat);
  }

  static Expr length(Expr text) {
    return call("length", INT64, text);
  }

  static int codePoints(String text) {
    return text.codePointCount(0, text.length());
  }

  /** PostgreSQL's functions print a boolean as t or f, though its casts don't. */
  private static Stream<Expr> printed(Site site, int from) {
    return site.arguments().stream()
        .skip(from)
        .map(
            value -> {
              if (site.in(BIGQUERY) && value.type().equals(SqlType.BYTES)) {
                throw site.unsupported("for bytes");
              }
              Expr text = site.print(value);
              return site.in(POSTGRES) && value.type().equals(BOOLEAN) && !site.name().equals("||")
                  ? site.bind("left", text, Literal.of(1))
                  : text;
            });
  }

  private static Entry trim(FunctionTable table, String name, boolean left, boolean right) {
    return table
        .define(name)
        .spelt(name + "(text, chars?)", s -> bindTrim(s, name))
        .sql(name + "({0}, {1})")
        .values(
            r -> {
              String text = r.text(0);
              String unwanted = r.text(1);
              int start = 0;
              int end = text.length();
              while (left && start < end && unwanted.indexOf(text.codePointAt(start)) >= 0) {
                start = text.offsetByCodePoints(start, 1);
              }
              while (right && start < end && unwanted.indexOf(text.codePointBefore(end)) >= 0) {
                end = text.offsetByCodePoints(end, -1);
              }
              return text.substring(start, end);
            });
  }

  private static Expr bindTrim(Site site, String name) {
    return call(
        name,
        STRING,
        site.get(0),
        site.get(1, Literal.of(TypeNames.pick(site.dialect(), WHITESPACE, " ", " ", SPACES))));
  }

  /** One character for one, as the engines do; {@link String#toUpperCase} may give several. */
  private static String mapEach(String text, IntUnaryOperator change) {
    StringBuilder changed = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); ) {
      int codePoint = text.codePointAt(i);
      changed.appendCodePoint(change.applyAsInt(codePoint));
      i += Character.charCount(codePoint);
    }
    return changed.toString();
  }

  /** A word with the delimiters after it, or leading delimiters. The call carries their class. */
  private static String wordPattern(Expr call) {
    String delimiters = Exprs.textArgument(call, 1);
    String letters = delimiters.startsWith("^") ? delimiters.substring(1) : "^" + delimiters;
    return "[" + letters + "]+|[" + delimiters + "]";
  }

  private static @Nullable String writeInitcap(CallWriter w) {
    boolean ofBigQuery = !Exprs.textArgument(w.expr(), 1).startsWith("^");
    String words = w.string(wordPattern(w.expr()));
    if (w.on(DUCKDB)) {
      return w.fill(
          "list_aggregate(list_transform(regexp_extract_all({0}, {a}), lambda w: upper(w[1]) || lower(w[2:])) || [left({0}, 0)], 'string_agg', '')",
          words);
    }
    if (w.on(POSTGRES) && ofBigQuery) {
      return w.fill(
          "left({0}, 0) || array_to_string(array(select upper(left(w[1], 1)) || lower(substr(w[1], 2)) from regexp_matches({0}, {a}, 'g') as words(w)), '')",
          words);
    }
    return w.on(BIGQUERY) == ofBigQuery ? w.fill("initcap({0})") : null;
  }

  private static String capitalize(String word) {
    int second = word.offsetByCodePoints(0, 1);
    return mapEach(word.substring(0, second), Character::toUpperCase)
        + mapEach(word.substring(second), Character::toLowerCase);
  }

  private static String translate(Row row) {
    String from = row.text(1);
    int[] to = row.text(2).codePoints().toArray();
    StringBuilder changed = new StringBuilder();
    row.text(0)
        .codePoints()
        .forEach(
            codePoint -> {
              int index = from.indexOf(codePoint);
              if (index < 0) {
                changed.appendCodePoint(codePoint);
              } else if (from.codePointCount(0, index) < to.length) {
                changed.appendCodePoint(to[from.codePointCount(0, index)]);
              }
            });
    return changed.toString();
  }

  private static String pad(Row row, boolean left) {
    String text = row.text(0);
    String fill = row.text(2);
    int length = limited(row.integer(1), 1);
    int missing = length - codePoints(text);
    if (missing <= 0 || fill.isEmpty()) {
      return Substrings.slice(text, 1, length);
    }
    String padding = Substrings.slice(fill.repeat(missing / codePoints(fill) + 1), 1, missing);
    return left ? padding + text : text + padding;
  }

  private static int limited(long count, int unit) {
    if (count > MAX_LENGTH / Math.max(unit, 1)) {
      throw new AccrueException(
          ErrorCode.VALUE, "the result would be longer than " + MAX_LENGTH + " characters");
    }
    return (int) count;
  }
}
