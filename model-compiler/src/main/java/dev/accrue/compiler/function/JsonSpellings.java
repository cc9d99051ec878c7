package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.SqlType.BOOLEAN;
import static dev.accrue.compiler.type.SqlType.INT32;
import static dev.accrue.compiler.type.SqlType.JSON;
import static dev.accrue.compiler.type.SqlType.STRING;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;

/** Each dialect's functions and operators that take a value out of a JSON document. */
final class JsonSpellings {
  private JsonSpellings() {}

  static void define(FunctionTable table) {
    table.spell(
        "bq: json_value, json_extract_scalar(json, path?)",
        s -> JsonScalars.at(s.get(0), JsonFunctions.path(s, 1)));
    table.spell(
        "bq: json_query, json_extract(json, path)",
        s -> {
          Expr value = JsonFunctions.at(s, "json_extract", JsonFunctions.path(s, 1));
          return s.type(0).equals(JSON)
              ? value
              : apply("nullif", Printing.print(BIGQUERY, value), Literal.of("null"));
        });
    table.spell(
        "bq: json_query_array, json_extract_array(json, path?)",
        s ->
            cast(
                call(
                    "json_elements",
                    JsonFunctions.ELEMENTS,
                    JsonFunctions.at(s, "json_extract", JsonFunctions.path(s, 1))),
                SqlType.array(s.type(0).equals(JSON) ? JSON : STRING)));
    table.spell(
        "bq: json_value_array, json_extract_string_array(json, path?)",
        s ->
            call(
                "json_strings",
                SqlType.array(STRING),
                call(
                    "json_elements",
                    JsonFunctions.ELEMENTS,
                    JsonFunctions.at(s, "json_extract", JsonFunctions.path(s, 1)))));
    table
        .define("json_strings")
        .sql(
            "if({0} is null, null, array(select json_value(e) from unnest({0}) as e with offset as i order by i))",
            BIGQUERY)
        .sql(
            "case when {0} is not null then array(select e #>> '{}' from unnest({0}) as elements(e)) end",
            POSTGRES)
        .sql("list_transform({0}, lambda e: json_extract_string(e, '$'))", DUCKDB);
    table.spell(
        "bq: int64, float64, bool, string(json)",
        s ->
            Casts.cast(
                BIGQUERY,
                JsonFunctions.scalarText(s.get(0)),
                TypeNames.parse(BIGQUERY, s.name()),
                false));
    table.spell("bq: lax_string(json)", s -> JsonScalars.at(s.as(0, JSON), JsonPath.ROOT));
    table.spell(
        "duck: json_extract, json_extract_path(json, path)",
        s -> JsonFunctions.at(s, "json_extract", JsonFunctions.path(s, 1)));
    table.spell(
        "duck: json_extract_string, json_extract_path_text(json, path)",
        s -> JsonFunctions.at(s, "json_text", JsonFunctions.path(s, 1)));
    for (String step : List.of("key", "count")) {
      table.spell(
          "pg duck: ->(json, " + step + ")",
          s -> JsonFunctions.at(s, "json_extract", JsonFunctions.path(s, 1)));
      table.spell(
          "pg duck: ->>(json, " + step + ")",
          s -> JsonFunctions.at(s, "json_text", JsonFunctions.path(s, 1)));
      table.spell(
          "., [](json, " + step + ")",
          s ->
              s.type(0).equals(JSON) || !s.name().equals("[]")
                  ? JsonFunctions.at(s, "json_extract", keys(s.arguments().subList(1, 2), false))
                  : s.bind("substr", s.get(0), s.get(1), Literal.of(1)));
    }
    table.spell(
        "pg: #>, #>>(json, path)",
        s -> {
          String list = CharMatcher.anyOf("{}").trimFrom(s.constantText(1).strip());
          List<Expr> keys =
              Splitter.on(',')
                  .trimResults()
                  .omitEmptyStrings()
                  .splitToStream(list)
                  .<Expr>map(Literal::of)
                  .toList();
          return JsonFunctions.at(
              s, s.name().equals("#>") ? "json_extract" : "json_text", keys(keys, true));
        });
    table.spell(
        "pg: json_extract_path, jsonb_extract_path(json, key...)",
        s ->
            JsonFunctions.at(
                s, "json_extract", keys(s.arguments().subList(1, s.arguments().size()), true)));
    table.spell(
        "pg: json_extract_path_text, jsonb_extract_path_text(json, key...)",
        s ->
            JsonFunctions.at(
                s, "json_text", keys(s.arguments().subList(1, s.arguments().size()), true)));
    table.spell(
        "rs: json_extract_path_text, json_extract_array_element_text(json, key, any?...)",
        JsonSpellings::bindRedshiftPath);
    table.spell(
        "rs: json_extract_array_element_text(json, count, boolean?)",
        JsonSpellings::bindRedshiftPath);
  }

  private static Expr bindRedshiftPath(Site site) {
    int last = site.arguments().size() - 1;
    boolean flagged = site.type(last).equals(BOOLEAN);
    Expr text =
        site.type(0).equals(JSON) ? site.get(0) : apply("nullif", site.get(0), Literal.of(""));
    Expr json = site.get(last).equals(Literal.TRUE) ? JsonFunctions.tried(text) : cast(text, JSON);
    return JsonFunctions.at(
        "json_text",
        json,
        keys(
            site.arguments().subList(1, flagged ? last : last + 1), site.name().contains("array")));
  }

  static JsonPath keys(List<Expr> keys, boolean digitsAreIndexes) {
    List<Object> steps = new ArrayList<>();
    for (Expr key : keys) {
      if (key instanceof Literal literal && literal.value() instanceof Long index) {
        steps.add((int) Casts.checked(INT32, index));
      } else {
        String name = Exprs.constantText(key, "a step of a JSON path");
        steps.add(digitsAreIndexes && name.matches("\\d{1,9}") ? Integer.valueOf(name) : name);
      }
    }
    return new JsonPath(steps);
  }
}
