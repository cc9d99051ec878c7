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
import static dev.accrue.compiler.type.SqlType.BYTES;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.DATETIME;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.INTERVAL;
import static dev.accrue.compiler.type.SqlType.JSON;
import static dev.accrue.compiler.type.SqlType.STRING;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.compiler.type.Vector;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Arrays, structs and maps. The entry {@code element} counts from 1 and gives NULL outside the
 * array. {@link TypeNames#write} says how each warehouse holds these types.
 */
final class NestedFunctions {
  private NestedFunctions() {}

  static void define(FunctionTable table) {
    table
        .define("field")
        .spelt("., [](struct, key)", NestedFunctions::field)
        .spelt("duck: struct_extract(struct, key)", NestedFunctions::field)
        .sql(NestedFunctions::writeField)
        .jvm(
            call -> {
              int index = indexOf(call.arguments().get(0).type(), Exprs.textArgument(call, 1));
              return Kernels.values(r -> r.list(0).get(index));
            });
    table
        .define("struct")
        .spelt("struct(key, any, any?...)", NestedFunctions::struct)
        .sql(NestedFunctions::writeStruct)
        .jvm(call -> NestedFunctions::collect);
    table
        .define("map_element")
        .spelt("[](map, any)", s -> mapElement(s, s.as(1, s.type(0).fields().get(0).type())))
        .spelt(".(map, key)", s -> mapElement(s, s.as(1, s.type(0).fields().get(0).type())))
        .sql(
            w ->
                w.on(POSTGRES)
                    ? fromJsonb(w, w.fill("cast({1} as text)"))
                    : w.pick(
                        "(select _value from (select key as _key, value as _value from unnest({0})) where _key = {1})",
                        "cast({0}[{1}] as {type})", "", "{0}[{1}]"))
        .values(r -> ((Map<?, ?>) r.object(0)).get(r.boxed(1)));
    defineArrays(table);
    defineSeries(table);
  }

  private static void defineArrays(FunctionTable table) {
    table
        .define("array")
        .spelt("array, list_value(value?...)", s -> array(s.dialect(), s.arguments()))
        .sql(
            w ->
                w.pick(
                    "{type}[{*}]",
                    "array({*})",
                    isJsonb(w.type()) ? "jsonb_build_array({*})" : "cast(array[{*}] as {type})",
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
              if (w.on(POSTGRES) && isJsonb(w.type(0))) {
                return w.fill("case when {1} > 0 then {a} end", fromJsonb(w, w.fill("({#1} - 1)")));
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
                isJsonb(w.type())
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
                    isJsonb(w.type(0)) ? "jsonb_array_length({0})" : "cardinality({0})",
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
        .sql(w -> isJsonb(w.type(1)) ? null : w.fill("{0} = any({1})"), POSTGRES)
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

  /** Series feed UNNEST, so only warehouses make them. */
  private static void defineSeries(FunctionTable table) {
    table
        .define("series")
        .spelt("bq: generate_array(count, count, count?)", NestedFunctions::integerSeries)
        .spelt("pg duck: generate_series(count, count, count?)", NestedFunctions::integerSeries)
        .spelt(
            "duck: range(count, count?)",
            s ->
                call(
                    "series",
                    SqlType.array(INT64),
                    s.has(1) ? s.as(0, INT64) : Literal.of(0),
                    apply("-", s.get(1, s.get(0)), 1),
                    Literal.of(1)))
        .spelt(
            "bq: generate_date_array(date, date, interval?)",
            s -> cast(momentSeries(s, DATETIME), SqlType.array(DATE)))
        .spelt(
            "bq: generate_timestamp_array(moment, moment, interval)",
            s -> momentSeries(s, TIMESTAMP))
        .spelt(
            "pg duck: generate_series(moment, moment, interval)",
            s -> {
              SqlType common = Types.common(s.dialect(), s.type(0), s.type(1));
              return momentSeries(
                  s, !common.equals(DATE) ? common : s.in(POSTGRES) ? TIMESTAMP : DATETIME);
            })
        .sql(
            w -> {
              if (w.type(0).isInteger()) {
                return w.fill("generate_array({*})");
              }
              boolean daily =
                  w.get(2) instanceof Literal literal
                      && literal.value() instanceof Interval step
                      && step.months() == 0;
              return daily
                  ? w.fill(
                      "array(select {a}(t) from unnest(generate_timestamp_array(timestamp({0}), timestamp({1}), interval {b} microsecond)) as t order by t)",
                      w.type(0).toString(),
                      Intervals.nominalMicros(
                          (Interval) requireNonNull(((Literal) w.get(2)).value())))
                  : null;
            },
            BIGQUERY)
        .sql(
            "case when {0} is not null and {1} is not null and {2} is not null then array(select generate_series({0}, {1}, {2})) end",
            POSTGRES)
        .sql("generate_series({*})", DUCKDB);
  }

  private static Expr integerSeries(Site site) {
    return call(
        "series",
        SqlType.array(INT64),
        site.as(0, INT64),
        site.as(1, INT64),
        cast(site.get(2, Literal.of(1)), INT64));
  }

  private static Expr momentSeries(Site site, SqlType type) {
    return call(
        "series",
        SqlType.array(type),
        site.as(0, type),
        site.as(1, type),
        site.get(2, new Literal(new Interval(0, 1, 0), INTERVAL)));
  }

  private static Expr field(Site site) {
    Column field = site.type(0).fields().get(indexOf(site.type(0), site.constantText(1)));
    return call("field", field.type(), site.get(0), Literal.of(field.name()));
  }

  private static int indexOf(SqlType struct, String name) {
    List<String> names = struct.fields().stream().map(Column::name).toList();
    return names.contains(name)
        ? names.indexOf(name)
        : IntStream.range(0, names.size())
            .filter(i -> names.get(i).equalsIgnoreCase(name))
            .findFirst()
            .orElseThrow(
                () ->
                    new AccrueException(struct + " has no field '" + name + "'")
                        .withHelp(Suggestions.didYouMean(name, names)));
  }

  private static Expr struct(Site site) {
    List<Column> fields = new ArrayList<>();
    List<Expr> values = new ArrayList<>();
    for (int i = 0; site.has(i + 1); i += 2) {
      fields.add(new Column(site.constantText(i), site.type(i + 1)));
      values.add(site.get(i + 1));
    }
    return call("struct", SqlType.struct(fields), values);
  }

  private static Expr mapElement(Site site, Expr key) {
    return call("map_element", site.type(0).element(), site.get(0), key);
  }

  private static Expr array(Dialect dialect, List<Expr> elements) {
    return call(
        "array", SqlType.array(Types.common(dialect, elements)), Types.unify(dialect, elements));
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
    return test(
        "in_array", Types.coerce(site.dialect(), value, type), cast(array, SqlType.array(type)));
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
        Types.unify(
            site.dialect(),
            site.arguments().stream()
                .map(a -> a.type().kind() == Kind.ARRAY ? a : array(site.dialect(), List.of(a)))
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
                          : Types.coerce(dialect, Literal.of(item), type.element()))
              .toList();
      return call("array", type, items);
    }
    throw new AccrueException("a cast of text to " + type + " is not supported");
  }

  /** Only a cast that leaves the values as they are runs on the JVM. */
  static @Nullable Kernel castKernel(SqlType from, SqlType to) {
    return keepsValues(from, to) ? (row, out) -> row.copy(0, out) : null;
  }

  private static boolean keepsValues(SqlType from, SqlType to) {
    if (from.isNested()) {
      return from.kind() == to.kind()
          && from.fields().size() == to.fields().size()
          && IntStream.range(0, from.fields().size())
              .allMatch(i -> keepsValues(from.fields().get(i).type(), to.fields().get(i).type()));
    }
    return from.equals(to)
        || from.kind() == Kind.NULL
        || (to.isInteger() && Casts.widens(from, to))
        || (to.equals(STRING) && (from.kind() == Kind.STRING || from.equals(JSON)));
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

  private static void collect(Row row, Vector out) {
    out.addObject(IntStream.range(0, row.size()).mapToObj(row::boxed).toList());
  }

  private static boolean isJsonb(SqlType type) {
    return TypeNames.write(POSTGRES, type).equals("jsonb");
  }

  private static String writeField(CallWriter w) {
    String name = Exprs.textArgument(w.expr(), 1);
    if (w.on(POSTGRES)) {
      return fromJsonb(w, w.string(name));
    }
    String path =
        w.fill(w.on(DUCKDB) ? "struct_extract({0}, {1})" : "{0}.{a}", w.target().quote(name));
    return w.on(REDSHIFT) && !w.type().isNested() ? w.typed(path) : path;
  }

  /** A member of the first argument, which PostgreSQL holds as jsonb, in the call's type. */
  private static String fromJsonb(CallWriter w, String key) {
    SqlType type = w.type();
    if (isJsonb(type)) {
      return w.fill("nullif({0} -> {a}, 'null')", key);
    }
    return w.fill(
        switch (type.kind()) {
          case ARRAY ->
              "case when jsonb_typeof({0} -> {a}) = 'array' then cast(array(select jsonb_array_elements_text({0} -> {a})) as {type}) end";
          case BYTES -> "decode({0} ->> {a}, 'base64')";
          default -> "cast({0} ->> {a} as {type})";
        },
        key);
  }

  private static String writeStruct(CallWriter w) {
    StringJoiner items = new StringJoiner(", ");
    for (int i = 0; i < w.arguments().size(); i++) {
      String name = w.type().fields().get(i).name();
      items.add(
          w.pick(
              "{a} as {b}",
              "{c}, {a}",
              w.type(i).equals(BYTES) ? "{c}, encode({a}, 'base64')" : "{c}, {a}",
              "{b} := {a}",
              w.get(i),
              w.target().quote(name),
              w.string(name)));
    }
    return w.pick(
        "struct({a})", "object({a})", "jsonb_build_object({a})", "struct_pack({a})", items);
  }
}
