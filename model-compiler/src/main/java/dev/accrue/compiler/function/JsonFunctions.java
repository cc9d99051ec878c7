package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.coalesce;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.equal;
import static dev.accrue.compiler.function.Exprs.fail;
import static dev.accrue.compiler.function.Exprs.isNull;
import static dev.accrue.compiler.function.Exprs.not;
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

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.google.common.base.Splitter;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** JSON. A call carries its path as a constant. On Redshift a document is text. */
final class JsonFunctions {
  static final SqlType ELEMENTS = SqlType.array(JSON);

  /**
   * PostgreSQL before 16 can't try a cast, so text is screened: JSON's tokens, in one value's
   * marks.
   */
  private static final String POSTGRES_SCREEN =
      "case when {0} ~ '^\\s*(\\[.*\\]|[{](\\s*\".*)?\\s*[}]|\".*\"|[^][{}:,\"\\s]+)\\s*$'"
          + " and {0} ~ '^([][{}:,\\s]|\"([^\"\\\\]|\\\\.)*\"|true|false|null|-?\\d+([.]\\d+)?([eE][-+]?\\d+)?)*$'"
          + " then cast({0} as jsonb) end";

  /**
   * DuckDB respells 1.50 as 1.5, so such a number is read from a copy in which numbers are quoted.
   */
  private static final String DUCKDB_TEXT =
      "case when json_type({0}, {1}) = 'DOUBLE' then json_extract_string(replace(replace(regexp_replace({0},"
          + " '(\"(?:[^\"\\\\]|\\\\.)*\")|(-?[0-9][-+.0-9eE]*)', '\\1' || chr(1) || '\\2' || chr(1), 'g'),"
          + " chr(1) || chr(1), ''), chr(1), '\"'), {1}) else json_extract_string({0}, {1}) end";

  private static final long WIDEST_EXACT = 1L << 53;

  private JsonFunctions() {}

  static void define(FunctionTable table) {
    table
        .define("parse_json")
        .spelt("bq: parse_json(json)", s -> s.as(0, JSON))
        .spelt("rs: json_parse(json)", s -> s.as(0, JSON))
        .spelt("duck: json(json)", s -> s.as(0, JSON))
        .sql(
            w ->
                w.pick(
                    "parse_json({0}, wide_number_mode => 'round')",
                    "{0}", "cast({0} as jsonb)", "cast({0} as json)"))
        .values(r -> JsonValues.validated(r.text(0)));
    table
        .define("try_parse_json")
        .sql(
            w ->
                w.pick(
                    "safe.parse_json({0}, wide_number_mode => 'round')",
                    "case when is_valid_json({0}) or is_valid_json_array({0}) then {0} end",
                    POSTGRES_SCREEN,
                    "try_cast({0} as json)"))
        .jvm(call -> Kernels.orNull(Kernels.values(r -> JsonValues.validated(r.text(0)))));
    table.spell(
        "duck: json_valid(json)", s -> when(not(isNull(s.get(0))), not(isNull(tried(s.get(0))))));
    table.spell(
        "rs: is_valid_json, is_valid_json_array(json)",
        s ->
            when(
                not(isNull(s.get(0))),
                coalesce(
                    equal(
                        typeOf(tried(s.get(0))),
                        Literal.of(s.name().endsWith("array") ? "array" : "object")),
                    Exprs.FALSE)));
    table
        .define("to_json")
        .spelt("duck: to_json(any)", JSON)
        .spelt(
            "bq: to_json(any)",
            s -> coalesce(call("to_json", JSON, s.get(0)), new Literal("null", JSON)))
        .spelt("pg: to_json(any)", JSON)
        .sql(
            w ->
                spellsAlike(w.type(0)) && !w.on(REDSHIFT)
                    ? w.pick(
                        "if({0} is null, null, to_json({0}))",
                        "",
                        "to_jsonb(cast({0} as {a}))",
                        "to_json({0})",
                        TypeNames.write(POSTGRES, w.type(0)))
                    : null)
        .jvm(
            call -> {
              SqlType type = call.arguments().get(0).type();
              return spellsAlike(type) && !type.isNested()
                  ? Kernels.values(r -> JsonValues.format(type, r.boxed(0)))
                  : null;
            });
    table
        .define("to_json_string")
        .spelt(
            "bq: to_json_string(any)",
            s ->
                s.type(0).isInteger() || s.type(0).isNested() || !spellsAlike(s.type(0))
                    ? call("to_json_string", STRING, s.get(0))
                    : jsonString(s.get(0)))
        .sql("to_json_string({0})", BIGQUERY)
        .means(c -> jsonString(c.arguments().get(0)));
    FloatsInJson.define(table);
    JsonScalars.define(table);
    defineReaders(table);
  }

  /** BigQuery quotes an integer that a double can't hold. */
  private static Expr jsonString(Expr value) {
    Expr json = value.type().equals(JSON) ? value : FloatsInJson.toJson(value);
    if (value.type().equals(INT64)) {
      Expr isWide = or(compare(value, ">", WIDEST_EXACT), compare(value, "<", -WIDEST_EXACT));
      json = when(isWide, call("to_json", JSON, Printing.print(BIGQUERY, value)), json);
    }
    return coalesce(Printing.print(BIGQUERY, json), Literal.of("null"));
  }

  private static void defineReaders(FunctionTable table) {
    table
        .define("json_extract")
        .sql("json_query({0}, {1})", BIGQUERY)
        .sql(w -> postgresPath(w, "->"), POSTGRES)
        .sql("json_extract({0}, {1})", DUCKDB)
        .jvm(call -> reader(call, JsonValues::copy));
    text(table, "json_text", JsonParser::getText)
        .sql(
            "coalesce(json_value({0}, {1}), nullif(to_json_string(json_query({0}, {1})), 'null'))",
            BIGQUERY)
        .sql(DUCKDB_TEXT, DUCKDB);
    text(
            table,
            "json_text_respelt",
            parser ->
                parser.currentToken() == JsonToken.VALUE_NUMBER_FLOAT
                    ? respelt(parser.getDoubleValue())
                    : parser.getText())
        .sql("json_extract_string({0}, {1})", DUCKDB)
        .means(c -> call("json_text", STRING, c.arguments()));
    table
        .define("json_scalar")
        .sql(w -> w.fill("json_value({a}, {1})", unparsed(w.get(0))), BIGQUERY)
        .sql(JsonFunctions::redshiftPath, REDSHIFT)
        .jvm(
            call ->
                reader(
                    call,
                    parser ->
                        parser.currentToken().isStructStart()
                                || parser.currentToken() == JsonToken.VALUE_NULL
                            ? null
                            : parser.getText()))
        .means(
            c ->
                when(
                    not(
                        test(
                            "in",
                            typeOf(call("json_extract", JSON, c.arguments())),
                            Literal.of("object"),
                            Literal.of("array"))),
                    call("json_text", STRING, c.arguments())));
    table
        .define("json_type")
        .spelt("bq: json_type(json)", s -> typeOf(document(s)))
        .spelt("pg: json_typeof, jsonb_typeof(json)", s -> typeOf(document(s)))
        .sql(
            w ->
                w.pick(
                    "json_type({0})",
                    "case when is_valid_json_array({0}) then 'array' when is_valid_json({0}) then 'object' end",
                    "jsonb_typeof(cast({0} as jsonb))",
                    "regexp_replace(replace(lower(json_type({0})), 'varchar', 'string'), 'u?bigint|double', 'number')"))
        .values(r -> JsonValues.at(r.text(0), JsonPath.ROOT, JsonFunctions::typeName));
    table
        .define("json_elements")
        .sql("json_query_array({0})", BIGQUERY)
        .sql("case when json_type({0}) = 'ARRAY' then json_extract({0}, '$[*]') end", DUCKDB)
        .sql(
            "case when jsonb_typeof(cast({0} as jsonb)) = 'array' then array(select jsonb_array_elements(cast({0} as jsonb))) end",
            POSTGRES)
        .values(r -> JsonValues.at(r.text(0), JsonPath.ROOT, JsonFunctions::elements));
    table
        .define("json_array_length")
        .spelt(
            "rs pg: json_array_length, jsonb_array_length(json)",
            s ->
                when(
                    equal(typeOf(document(s)), Literal.of("array")),
                    call("json_array_length", INT64, document(s)),
                    when(not(isNull(s.get(0))), fail("the JSON value is not an array", INT64))))
        .spelt(
            "duck: json_array_length(json, path?)",
            s -> {
              Expr value = at(s, "json_extract", path(s, 1));
              return coalesce(
                  call("json_array_length", INT64, value), when(not(isNull(value)), Literal.of(0)));
            })
        .sql("cast(json_array_length({0}) as bigint)", REDSHIFT)
        .means(c -> call("array_length", INT64, call("json_elements", ELEMENTS, c.arguments())));
  }

  /** An entry that gives a scalar without its quotes, and an object or array as JSON. */
  private static Entry text(FunctionTable table, String name, JsonValues.Reader scalar) {
    return table
        .define(name)
        .sql(JsonFunctions::redshiftPath, REDSHIFT)
        .sql(w -> postgresPath(w, "->>"), POSTGRES)
        .jvm(
            call ->
                reader(
                    call,
                    parser ->
                        parser.currentToken().isStructStart()
                            ? JsonValues.copy(parser)
                            : parser.currentToken() == JsonToken.VALUE_NULL
                                ? null
                                : scalar.read(parser)));
  }

  /** As DuckDB's JSON writer spells a double. */
  static String respelt(double value) {
    String text = Printing.printFloat(DUCKDB, value);
    if (!text.contains("e") || Math.abs(value) < 1e-6 || Math.abs(value) >= 1e21) {
      return text.replaceFirst("e[+]?(-?)0?", "e$1");
    }
    return new BigDecimal(text).toPlainString() + (Math.abs(value) > 1 ? ".0" : "");
  }

  /** Engines write floats, decimals, moments and bytes into JSON each in their own way. */
  static boolean spellsAlike(SqlType type) {
    return type.isNested()
        ? type.fields().stream().allMatch(field -> spellsAlike(field.type()))
        : type.isInteger()
            || Set.of(Kind.STRING, Kind.BOOLEAN, Kind.DATE, Kind.JSON).contains(type.kind());
  }

  static Expr scalarText(Expr json) {
    return at("json_scalar", cast(json, JSON), JsonPath.ROOT);
  }

  /** BigQuery reads text in place, and takes what isn't JSON for NULL. */
  private static Expr unparsed(Expr json) {
    return Exprs.isCall(json, "try_parse_json") ? json.children().get(0) : json;
  }

  static Expr tried(Expr value) {
    return Casts.cast(POSTGRES, value, JSON, true);
  }

  /** BigQuery takes text that isn't JSON for NULL; the others fail. */
  private static Expr document(Site site) {
    return site.in(BIGQUERY) ? tried(site.get(0)) : site.as(0, JSON);
  }

  private static Expr typeOf(Expr json) {
    return call("json_type", STRING, json);
  }

  static Expr at(Site site, String function, JsonPath path) {
    return at(
        site.in(DUCKDB) && function.equals("json_text") ? "json_text_respelt" : function,
        document(site),
        path);
  }

  static Expr at(String function, Expr json, JsonPath path) {
    if (Exprs.isCall(json, "json_extract")) {
      return at(function, json.children().get(0), path(json).then(path));
    }
    Optional<Expr> field =
        function.equals("json_text") ? NestedAsJson.text(json, path) : Optional.empty();
    if (field.isPresent()) {
      return field.get();
    }
    boolean gives = function.equals("json_extract");
    return gives && path.steps().isEmpty()
        ? json
        : call(function, gives ? JSON : STRING, json, Literal.of(path.toString()));
  }

  static JsonPath path(Site site, int position) {
    if (!site.has(position)) {
      return JsonPath.ROOT;
    }
    String text = site.type(position).isInteger() ? "" : site.constantText(position);
    if (site.in(BIGQUERY) || (site.in(DUCKDB) && text.startsWith("$"))) {
      return JsonPath.parse(text);
    }
    return site.in(DUCKDB) && text.startsWith("/")
        ? JsonSpellings.keys(
            Splitter.on('/').splitToStream(text.substring(1)).<Expr>map(Literal::of).toList(), true)
        : JsonSpellings.keys(List.of(site.get(position)), false);
  }

  static JsonPath path(Expr call) {
    return JsonPath.parse(Exprs.textArgument(call, 1));
  }

  private static Kernel reader(Call call, JsonValues.Reader reader) {
    JsonPath path = path(call);
    return Kernels.values(r -> JsonValues.at(r.text(0), path, reader));
  }

  private static String typeName(JsonParser parser) {
    return switch (parser.currentToken()) {
      case START_OBJECT -> "object";
      case START_ARRAY -> "array";
      case VALUE_STRING -> "string";
      case VALUE_TRUE, VALUE_FALSE -> "boolean";
      case VALUE_NULL -> "null";
      default -> "number";
    };
  }

  private static @Nullable List<String> elements(JsonParser parser) throws IOException {
    if (parser.currentToken() != JsonToken.START_ARRAY) {
      return null;
    }
    List<String> elements = new ArrayList<>();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      elements.add(JsonValues.copy(parser));
    }
    return elements;
  }

  /** The operator {@code ->} takes a scalar for an array of one, and {@code #>} doesn't. */
  private static String postgresPath(CallWriter w, String arrow) {
    String steps =
        path(w.expr()).steps().stream()
            .map(step -> '"' + step.toString() + '"')
            .collect(joining(",", "{", "}"));
    return w.fill("cast({0} as jsonb) {a} {b}", arrow.replace('-', '#'), w.string(steps));
  }

  private static @Nullable String redshiftPath(CallWriter w) {
    List<Object> steps = path(w.expr()).steps();
    String sql = w.sql(w.get(0));
    for (int i = 0; i < steps.size(); i++) {
      // A step that ends on a scalar leaves no JSON for the next, which must then give NULL.
      String lenient = i > 0 ? ", true)" : ")";
      sql =
          steps.get(i) instanceof String name
              ? "json_extract_path_text(" + sql + ", " + w.string(name) + lenient
              : "json_extract_array_element_text(" + sql + ", " + steps.get(i) + lenient;
    }
    return steps.isEmpty() ? null : sql;
  }
}
