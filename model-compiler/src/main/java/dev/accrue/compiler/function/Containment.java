package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.test;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.SqlType.JSON;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.util.List;

/** PostgreSQL's operators that ask whether one document or array holds another. */
final class Containment {
  private Containment() {}

  static void defineForJson(FunctionTable table) {
    table
        .define("json_contains")
        .spelt("pg: @>(json, json)", s -> test("json_contains", s.as(0, JSON), s.as(1, JSON)))
        .spelt("pg: <@(json, json)", s -> test("json_contains", s.as(1, JSON), s.as(0, JSON)))
        .sql("cast({0} as jsonb) @> cast({1} as jsonb)", POSTGRES)
        .booleans(r -> containsAtTop(JsonValues.read(r.text(0)), JsonValues.read(r.text(1))));
  }

  static void defineForArrays(FunctionTable table) {
    table
        .define("array_contains_all")
        .spelt("pg: @>(array, array)", s -> containsAll(s, 0, 1))
        .spelt("pg: <@(array, array)", s -> containsAll(s, 1, 0))
        .sql("{0} @> {1}", POSTGRES)
        .sql(
            "case when {0} is not null then list_has_all({0}, {1}) and list_count({1}) = len({1}) end",
            DUCKDB)
        .booleans(
            r -> r.list(1).stream().allMatch(each -> each != null && r.list(0).contains(each)));
  }

  private static Expr containsAll(Site site, int whole, int part) {
    SqlType type = site.type(0);
    if (type.element().kind() != Kind.STRING && !type.element().isInteger()) {
      throw site.unsupported("for " + type);
    }
    List<Expr> arrays = site.unify(site.arguments());
    return test("array_contains_all", arrays.get(whole), arrays.get(part));
  }

  /** Only at the top does an array contain a bare scalar. */
  private static boolean containsAtTop(JsonNode whole, JsonNode part) {
    return (whole.isArray() && part.isValueNode())
        ? hasElement(whole, part)
        : contains(whole, part);
  }

  private static boolean contains(JsonNode whole, JsonNode part) {
    if (whole.getNodeType() != part.getNodeType()) {
      return false;
    }
    return switch (part.getNodeType()) {
      case OBJECT ->
          part.properties().stream()
              .allMatch(member -> contains(whole.path(member.getKey()), member.getValue()));
      case ARRAY -> Streams.stream(part).allMatch(element -> hasElement(whole, element));
      case NUMBER -> whole.decimalValue().compareTo(part.decimalValue()) == 0;
      default -> whole.equals(part);
    };
  }

  private static boolean hasElement(JsonNode array, JsonNode part) {
    return Streams.stream(array).anyMatch(element -> contains(element, part));
  }
}
