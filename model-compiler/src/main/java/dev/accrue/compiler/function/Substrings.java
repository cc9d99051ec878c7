package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.and;
import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.equal;
import static dev.accrue.compiler.function.Exprs.fail;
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

import com.google.common.base.Splitter;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.SqlType;
import java.util.List;
import java.util.function.Function;

/** Parts of text. The entry {@code substr} takes a start of 1 or more and a length of 0 or more. */
final class Substrings {
  private Substrings() {}

  static void define(FunctionTable table) {
    table
        .define("substr")
        .spelt("substr, substring(text, count, count?)", Substrings::bindSubstring)
        .sql(
            w ->
                w.fill(
                    (w.on(REDSHIFT) ? "substring" : "substr")
                        + (w.arguments().size() == 2 ? "({0}, {#1})" : "({0}, {#1}, {#2})")))
        .values(
            r -> slice(r.text(0), r.integer(1), r.size() == 2 ? Integer.MAX_VALUE : r.integer(2)));
    table.spell("left(text, count)", s -> call("substr", STRING, s.get(0), Literal.of(1), kept(s)));
    table.spell(
        "right(text, count)",
        s ->
            call(
                "substr",
                STRING,
                s.get(0),
                atLeast(apply("+", apply("-", StringFunctions.length(s.get(0)), kept(s)), 1), 1)));
    table
        .define("split_part")
        .spelt("rs pg duck: split_part(text, chars, count)", Substrings::bindSplitPart)
        .sql("split_part({0}, {1}, {#2})")
        .sql(
            "if({0} is null or {1} is null or {2} is null, null, ifnull(split({0}, {1})[safe_ordinal(if({2} < 0, array_length(split({0}, {1})) + {2} + 1, {2}))], ''))",
            BIGQUERY)
        .values(
            r -> {
              List<String> parts = split(r.text(0), r.text(1));
              long index = r.integer(2) < 0 ? parts.size() + r.integer(2) : r.integer(2) - 1;
              return index >= 0 && index < parts.size() ? parts.get((int) index) : "";
            });
    SqlType parts = SqlType.array(STRING);
    table
        .define("split")
        .spelt(
            "bq: split(text, chars?)",
            s -> call("split", parts, s.get(0), s.get(1, Literal.of(","))))
        .spelt("duck: split, string_split, str_split, string_to_array(text, chars)", parts)
        .spelt(
            "pg: string_to_array(text, chars)",
            s ->
                when(
                    equal(s.get(0), Literal.of("")),
                    new Literal(List.of(), parts),
                    when(
                        equal(s.get(1), Literal.of("")),
                        when(not(isNull(s.get(0))), call("array", parts, s.get(0))),
                        call("split", parts, s.arguments()))))
        .spelt(
            "rs: split_to_array(text, chars?)",
            s -> call("split", parts, s.get(0), s.get(1, Literal.of(","))))
        .sql("split({0}, {1})", BIGQUERY)
        .sql("split_to_array({0}, {1})", REDSHIFT)
        .sql("case when {1} is not null then string_split({0}, {1}) end", DUCKDB)
        .sql(
            "case when {1} is null then null when {0} = '' then array[''] else string_to_array({0}, nullif({1}, '')) end",
            POSTGRES)
        .values(r -> split(r.text(0), r.text(1)));
  }

  /** An element of a split, with no array: Redshift takes a subscript only after a column. */
  static Expr part(Expr split, Expr position) {
    Expr text = split.children().get(0);
    Expr separator = split.children().get(1);
    Function<Expr, Expr> length = value -> call("length", INT64, value);
    Expr removed =
        apply(
            "-",
            length.apply(text),
            length.apply(call("replace", STRING, text, separator, Literal.of(""))));
    Expr before = apply("*", apply("-", position, 1), length.apply(separator));
    return when(
        and(compare(position, ">=", 1), test("<=", before, removed)),
        when(
            equal(separator, Literal.of("")),
            when(
                test(
                    "<=",
                    cast(position, INT64),
                    apply("greatest", length.apply(text), Literal.of(1))),
                call("substr", STRING, text, position, Literal.of(1))),
            Functions.bind(REDSHIFT, "split_part", List.of(text, separator, position))));
  }

  /** An empty separator splits into characters. */
  private static List<String> split(String text, String separator) {
    if (separator.isEmpty()) {
      return text.isEmpty()
          ? List.of("")
          : text.codePoints().mapToObj(Character::toString).toList();
    }
    return Splitter.on(separator).splitToList(text);
  }

  static String slice(String text, long start, long length) {
    int total = StringFunctions.codePoints(text);
    int skipped = (int) Math.min(start - 1, total);
    int from = text.offsetByCodePoints(0, skipped);
    return text.substring(
        from, text.offsetByCodePoints(from, (int) Math.min(length, total - skipped)));
  }

  private static Expr bindSubstring(Site site) {
    Expr text = site.get(0);
    Expr start = site.as(1, INT64);
    if (site.in(BIGQUERY) || site.in(DUCKDB)) {
      start =
          when(
              compare(start, "<", 0),
              apply("+", StringFunctions.length(text), apply("+", start, 1)),
              start);
    }
    if (!site.has(2)) {
      return call("substr", STRING, text, atLeast(start, 1));
    }
    Expr length = site.as(2, INT64);
    if (site.in(DUCKDB)) {
      // A negative length counts backwards from the start.
      start = when(compare(length, "<", 0), apply("+", start, length), start);
      length = apply("abs", length);
    } else {
      length =
          when(compare(length, "<", 0), when(not(isNull(start)), negativeLength(site)), length);
    }
    if (!site.in(BIGQUERY)) {
      // The positions before the first use up the length.
      length =
          when(
              compare(start, "<", 1), atLeast(apply("+", length, apply("-", start, 1)), 0), length);
    }
    return call("substr", STRING, text, atLeast(start, 1), length);
  }

  /** How many characters LEFT or RIGHT keeps. A negative count says how many to drop. */
  private static Expr kept(Site site) {
    Expr count = site.as(1, INT64);
    Expr rest =
        site.in(BIGQUERY) || site.in(REDSHIFT)
            ? negativeLength(site)
            : atLeast(apply("+", StringFunctions.length(site.get(0)), count), 0);
    return when(compare(count, "<", 0), rest, count);
  }

  /** A negative count is an error in BigQuery, and zero elsewhere. */
  static Expr nonNegative(Site site, Expr count) {
    return site.in(BIGQUERY)
        ? when(compare(count, "<", 0), negativeLength(site), cast(count, INT64))
        : atLeast(cast(count, INT64), 0);
  }

  private static Expr negativeLength(Site site) {
    return when(
        not(isNull(site.get(0))), fail("'" + site.name() + "' got a negative length", INT64));
  }

  /** The entry takes neither an empty separator nor part 0, on which the engines differ. */
  private static Expr bindSplitPart(Site site) {
    Expr text = site.get(0);
    Expr index = site.get(2);
    Expr none = call("substr", STRING, text, Literal.of(1), Literal.of(0));
    Expr unsplit =
        site.in(DUCKDB)
            ? site.bind("substr", text, index, Literal.of(1))
            : when(compare(apply("abs", index), "=", 1), text, when(not(isNull(index)), none));
    Expr zeroth =
        site.in(DUCKDB)
            ? none
            : when(not(isNull(text)), fail("'split_part' counts from 1", STRING));
    return when(
        compare(index, "=", 0),
        when(not(isNull(site.get(1))), zeroth),
        when(
            equal(site.get(1), Literal.of("")),
            cast(unsplit, STRING),
            call("split_part", STRING, site.arguments())));
  }

  private static Expr atLeast(Expr value, long lowest) {
    return when(compare(value, "<", lowest), Literal.of(lowest), value);
  }
}
