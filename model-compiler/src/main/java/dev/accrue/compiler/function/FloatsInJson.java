package dev.accrue.compiler.function;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;

/** BigQuery's JSON of a value with floats in it: {@code 1} for 1.0, and NaN as a string. */
final class FloatsInJson {
  private static final String NAME = "to_json with floats";

  private FloatsInJson() {}

  static void define(FunctionTable table) {
    table
        .define(NAME)
        .sql("if({0} is null, null, to_json({0}))", Dialect.BIGQUERY)
        .sql(
            w ->
                "to_json("
                    + respelt(CallWriter.enclose(Dialect.DUCKDB, w.sql(w.get(0))), w.type(0), 0)
                    + ")",
            Dialect.DUCKDB);
  }

  static Expr toJson(Expr value) {
    boolean differsByFloats = !JsonFunctions.spellsAlike(value.type()) && isCovered(value.type());
    return Exprs.call(differsByFloats ? NAME : "to_json", SqlType.JSON, value);
  }

  private static boolean isCovered(SqlType type) {
    return switch (type.kind()) {
      case ARRAY, STRUCT -> type.fields().stream().allMatch(field -> isCovered(field.type()));
      case FLOAT64 -> true;
      default -> JsonFunctions.spellsAlike(type);
    };
  }

  /** DuckDB's SQL for the value with each float replaced by its JSON. */
  private static String respelt(String value, SqlType type, int depth) {
    if (JsonFunctions.spellsAlike(type)) {
      return value;
    } else if (type.kind() == SqlType.Kind.ARRAY) {
      String element = "_accrue_element_" + depth;
      return "list_transform(%s, lambda %s: %s)"
          .formatted(value, element, respelt(element, type.element(), depth + 1));
    } else if (type.kind() == SqlType.Kind.STRUCT) {
      String fields =
          type.fields().stream()
              .map(
                  field ->
                      Dialect.DUCKDB.quote(field.name())
                          + " := "
                          + respelt(
                              "struct_extract("
                                  + value
                                  + ", "
                                  + Literals.string(Dialect.DUCKDB, field.name())
                                  + ")",
                              field.type(),
                              depth))
              .collect(joining(", "));
      return "case when " + value + " is not null then struct_pack(" + fields + ") end";
    }
    return ("cast(case when isnan({0}) then '\"NaN\"' when isinf({0}) then if({0} > 0, '\"Infinity\"', '\"-Infinity\"') else "
            + Printing.BIGQUERY_FLOAT_ON_DUCKDB
            + " end as json)")
        .replace("{0}", value);
  }
}
