package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.SqlType.JSON;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.util.Optional;

/**
 * PostgreSQL's {@code to_jsonb}, and its JSON operators on a struct, which it holds as {@code
 * jsonb}. Where they only reach a field, they are bound as that field, which any target and the
 * stream read.
 */
final class NestedAsJson {
  private NestedAsJson() {}

  static void define(FunctionTable table) {
    table
        .define("to_jsonb")
        .spelt("pg: to_jsonb(any)", s -> toJsonb(s.get(0)))
        .sql(
            w -> w.fill("to_jsonb(cast({0} as {a}))", TypeNames.write(POSTGRES, w.type(0))),
            POSTGRES);
    table.spell("pg: ->, ->>(struct, key)", s -> s.bind(s.name(), toJsonb(s.get(0)), s.get(1)));
  }

  private static Expr toJsonb(Expr value) {
    return call(JsonFunctions.spellsAlike(value.type()) ? "to_json" : "to_jsonb", JSON, value);
  }

  /** The text at a path, if it is that of a field which JSON and SQL print alike. */
  static Optional<Expr> text(Expr json, JsonPath path) {
    return field(json, path)
        .filter(
            field ->
                field.type().isInteger()
                    || field.type().kind() == Kind.STRING
                    || field.type().equals(SqlType.BOOLEAN))
        .map(field -> Exprs.cast(Printing.print(POSTGRES, field), SqlType.STRING));
  }

  /** What a cast has to convert: the field itself, where its text would only be read back. */
  static Expr beforePrinting(Expr text, SqlType type) {
    if (!Exprs.isCall(text, "json_text")) {
      return text;
    }
    return field(text.children().get(0), JsonFunctions.path(text))
        .filter(field -> field.type().kind() == type.kind() && (type.isNumeric() || type.hasDate()))
        .orElse(text);
  }

  private static Optional<Expr> field(Expr json, JsonPath path) {
    if (path.steps().isEmpty()
        || !(Exprs.isCall(json, "to_json") || Exprs.isCall(json, "to_jsonb"))) {
      return Optional.empty();
    }
    Optional<Expr> value = Optional.of(json.children().get(0));
    for (Object step : path.steps()) {
      value = value.flatMap(struct -> member(struct, step));
    }
    return value;
  }

  private static Optional<Expr> member(Expr struct, Object name) {
    Optional<Column> found =
        struct.type().fields().stream()
            .filter(field -> struct.type().kind() == Kind.STRUCT && field.name().equals(name))
            .findFirst();
    return found.map(
        field ->
            Exprs.isCall(struct, "struct")
                ? struct.children().get(struct.type().fields().indexOf(field))
                : call("field", field.type(), struct, Literal.of(field.name())));
  }
}
