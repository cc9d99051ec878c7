package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.and;
import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.coalesce;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.fail;
import static dev.accrue.compiler.function.Exprs.isNull;
import static dev.accrue.compiler.function.Exprs.not;
import static dev.accrue.compiler.function.Exprs.nullOf;
import static dev.accrue.compiler.function.Exprs.or;
import static dev.accrue.compiler.function.Exprs.test;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.JSON;
import static dev.accrue.compiler.type.SqlType.STRING;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.compiler.type.Vector;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Arrays. The entry {@code element} counts from 1 and gives NULL outside the array. */
final class ArrayFunctions {
  private ArrayFunctions() {}

  static void define(FunctionTable table) {
    table
        .define("array")
        .spelt("array, list_value(value?...)", s -> array(s, s.arguments()))
        .sql(
            w ->
                w.pick(
                    "{type}[{*}]",
                    "array({*})",
                    NestedFunctions.isJsonb(w.type())
                        ? "jsonb_build_array({*})"
                        : "cast(array[{*}] as {type})",
                    "cast([{*}] as {type})"))
        .jvm(call -> NestedFunctions::collect);
    table
        .define("element")
        .spelt("[](array, count)", s -> element(s, s.in(BIGQUERY) || s.in(REDSHIFT) ? 1 : 0))
        .spelt("duck: list_extract, list_element, array_extract(array, count)", s -> element(s, 0))
        .spelt("bq: [offset], [safe_offset](array, count)", s -> element(s, 1))
        .spelt("bq: [ordinal], [safe_ordinal](array, count)", s -> element(s, 0))
        .sql(
            w -> {
              if (w.on(POSTGRES) && NestedFunctions.isJsonb(w.type(0))) {
                return w.fill(
                    "case when {1} > 0 then {a} end",
                    NestedFunctions.fromJsonb(w, w.fill("({#1} - 1)")));
              }
              if (w.on(REDSHIFT) && Exprs.isCall(w.get(0), "split")) {
                return w.sql(Substrings.part(w.get(0), w.get(1)));
              }
              boolean positive = compare(w.get(1), ">", 0).equals(Literal.TRUE);
              return w.pick(
                  "{0}[safe_ordinal({1})]",
                  "cast({0}[{#1} - 1] as {type})",
                  "({0})[{#1}]",
                  positive ? "{0}[{1}]" : "{0}[greatest({1}, 0)]");
            })
        .values(
            r ->
                r.integer(1) >= 1 && r.integer(1) <= r.list(0).size()
                    ? r.list(0).get((int) r.integer(1) - 1)
                    : null);
    table.spell("bq: array_first(array)", s -> s.bind("[ordinal]", s.get(0), Literal.of(1)));
    table.spell("bq: array_last(array)", s -> s.bind("[ordinal]", s.get(0), length(s.get(0))));
    table
        .define("array_reverse")
        .spelt("bq duck: array_reverse(array)", s -> apply("array_reverse", s.get(0)))
        .sql("array_reverse({0})", BIGQUERY, DUCKDB)
        .sql(
            w ->
                NestedFunctions.isJsonb(w.type())
                    ? null
                    : w.fill(
                        "case when {0} is not null then array(select e from unnest({0}) with ordinality as elements(e, i) order by i desc) end"),
            POSTGRES)
        .values(r -> Lists.reverse(r.list(0)));
    table
        .define("array_length")
        .spelt("bq duck: array_length(array)", INT64)
        .spelt("duck: len, length(array)", INT64)
        .spelt("pg: cardinality(array)", INT64)
        .spelt("rs: get_array_length(array)", INT64)
        .spelt(
            "pg duck: array_length(array, count)",
            s -> {
              if (s.constantNumber(1).longValue() != 1) {
                throw s.unsupported("for a dimension other than 1");
              }
              return s.in(POSTGRES) ? Conditionals.nullIfZero(length(s.get(0))) : length(s.get(0));
            })
        .sql(
            w ->
                w.pick(
                    "array_length({0})",
                    "get_array_length({0})",
                    NestedFunctions.isJsonb(w.type(0))
                        ? "jsonb_array_length({0})"
                        : "cardinality({0})",
                    "len({0})"))
        .typed()
        .longs(r -> r.list(0).size());
    table
        .define("in_array")
        .spelt(
            "in array(value, array)",
            s ->
                s.in(BIGQUERY)
                    ? and(not(isNull(s.get(1))), inArray(s, s.get(0), s.get(1)))
                    : inArray(s, s.get(0), s.get(1)))
        .spelt(
            "duck: list_contains, array_contains, list_has, array_has(array, value)",
            s ->
                when(
                    and(not(isNull(s.get(0))), not(isNull(s.get(1)))),
                    coalesce(inArray(s, s.get(1), s.get(0)), Exprs.FALSE)))
        .sql("if({1} is null, null, {0} in unnest({1}))", BIGQUERY)
        .sql(w -> NestedFunctions.isJsonb(w.type(1)) ? null : w.fill("{0} = any({1})"), POSTGRES)
        .sql(
            "case when len({1}) = 0 then false when list_contains({1}, {0}) then true when {0} is not null and list_count({1}) = len({1}) then false end",
            DUCKDB)
        .jvm(
            call -> {
              SqlType type = call.arguments().get(0).type();
              return type.kind() == Kind.STRING || Vector.Storage.of(type) == Vector.Storage.LONG
                  ? (row, out) -> out.add(contains(row))
                  : null;
            });
    table
        .define("array_to_string")
        .spelt(
            "bq pg duck: array_to_string(array, chars)",
            s -> {
              if (s.type(0).element().kind() != Kind.STRING && !s.type(0).element().isInteger()) {
                throw s.unsupported("for " + s.type(0));
              }
              return call(
                  "array_to_string", STRING, cast(s.get(0), SqlType.array(STRING)), s.get(1));
            })
        .sql("array_to_string({0}, {1})", BIGQUERY, POSTGRES)
        .sql(
            "case when {0} is not null and {1} is not null then coalesce(list_reduce(list_filter({0}, lambda e: e is not null) || [null], lambda _all, _next: coalesce(_all || {1} || _next, _all)), '') end",
            DUCKDB)
        .values(
            r ->
                r.list(0).stream()
                    .filter(Objects::nonNull)
                    .map(Object::toString)
                    .collect(joining(r.text(1))));
    table
        .define("array_concat")
        .spelt("bq: array_concat(array, array...)", s -> concat(s, true))
        .spelt("pg duck: array_cat, array_concat, list_concat(array, array)", s -> concat(s, false))
        .sql("array_concat({0}, {1})", BIGQUERY)
        .sql("case when {0} is not null and {1} is not null then {0} || {1} end", POSTGRES, DUCKDB)
        .values(r -> Stream.concat(r.list(0).stream(), r.list(1).stream()).toList());
  }

  private static Expr array(Site site, List<Expr> elements) {
    return call(
        "array", SqlType.array(Types.ofAnyOf(site.dialect(), elements)), site.unify(elements));
  }

  private static Expr length(Expr array) {
    return call("array_length", INT64, array);
  }

  private static Expr element(Site site, long shift) {
    Expr array = site.get(0);
    Expr index = apply("+", site.get(1), shift);
    if (site.in(DUCKDB)) {
      index = when(compare(index, "<", 0), apply("+", length(array), apply("+", index, 1)), index);
    }
    Expr element = call("element", array.type().element(), array, index);
    if (!site.in(BIGQUERY) || site.name().contains("safe")) {
      return element;
    }
    Expr outside =
        or(and(compare(index, "<", 1), not(isNull(array))), test(">", index, length(array)));
    return when(outside, fail("the array index is out of bounds", element.type()), element);
  }

  private static Expr inArray(Site site, Expr value, Expr array) {
    SqlType type = Types.common(site.dialect(), List.of(value, nullOf(array.type().element())));
    return test("in_array", site.coerce(value, type), site.cast(array, SqlType.array(type)));
  }

  private static @Nullable Boolean contains(Row row) {
    if (row.isNull(1) || (row.isNull(0) && !row.list(1).isEmpty())) {
      return null;
    }
    if (!row.isNull(0) && row.list(1).contains(row.boxed(0))) {
      return true;
    }
    return row.list(1).stream().anyMatch(Objects::isNull) ? null : false;
  }

  /** Unless {@code strict}, and always in PostgreSQL, a NULL array counts as empty. */
  static Expr concat(Site site, boolean strict) {
    List<Expr> arrays =
        site.unify(
            site.arguments().stream()
                .map(a -> a.type().kind() == Kind.ARRAY ? a : array(site, List.of(a)))
                .toList());
    Expr whole = arrays.stream().reduce((a, b) -> apply("array_concat", a, b)).orElseThrow();
    if (strict && !site.in(POSTGRES)) {
      return whole;
    }
    Expr either = coalesce(whole, coalesce(arrays.get(0), arrays.get(1)));
    return site.in(DUCKDB) ? coalesce(either, new Literal(List.of(), whole.type())) : either;
  }

  /** A constant such as PostgreSQL's {@code '{a,b}'}, with no quotes or nesting. */
  static Expr ofText(Dialect dialect, Expr text, SqlType type) {
    if (type.kind() == Kind.ARRAY
        && text instanceof Literal literal
        && literal.value() instanceof String list
        && list.matches("[{\\[][^\"'{}\\[\\]\\\\]*[}\\]]")) {
      List<Expr> items =
          Splitter.on(',')
              .trimResults()
              .omitEmptyStrings()
              .splitToStream(list.substring(1, list.length() - 1))
              .map(
                  item ->
                      item.equalsIgnoreCase("null")
                          ? nullOf(type.element())
                          : Types.coerce(
                              dialect, SessionZone.UTC, Literal.of(item), type.element()))
              .toList();
      return call("array", type, items);
    }
    throw new AccrueException(
        ErrorCode.UNSUPPORTED, "a cast of text to " + type + " is not supported");
  }

  /** BigQuery casts no array, so its elements are cast one by one. */
  static String writeBigQueryCast(CallWriter w) {
    SqlType element = w.type().element();
    String converted =
        w.type(0).element().equals(JSON)
            ? "to_json_string(e)"
            : Literals.cast(BIGQUERY, "e", element);
    return w.fill(
        "if({0} is null, null, array(select {a} from unnest({0}) as e with offset as i order by i))",
        converted);
  }
}
