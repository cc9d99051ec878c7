package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.equal;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.SqlType.JSON;
import static dev.accrue.compiler.type.SqlType.STRING;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * BigQuery's JSON_VALUE. Text is read only as far as the value, so what follows may be broken, and
 * a number keeps its spelling. A value of the type JSON has been parsed, and 1.50 has become 1.5.
 */
final class JsonScalars {
  private static final String IN_TEXT = "json_value of text";
  private static final String IN_JSON = "json_value of json";

  private JsonScalars() {}

  static void define(FunctionTable table) {
    table
        .define(IN_TEXT)
        .sql("json_value({0}, {1})", BIGQUERY)
        .jvm(call -> Kernels.orNull(reader(call, false)))
        .means(
            c ->
                JsonFunctions.at(
                    "json_scalar",
                    JsonFunctions.tried(c.arguments().get(0)),
                    JsonFunctions.path(c)));
    table
        .define(IN_JSON)
        .sql("json_value({0}, {1})", BIGQUERY)
        .sql(
            "case when json_type({0}, {1}) not in ('OBJECT', 'ARRAY') then json_extract_string({0}, {1}) end",
            DUCKDB)
        .jvm(call -> reader(call, true))
        .means(JsonScalars::withoutTrailingZeros);
  }

  static Expr at(Expr document, JsonPath path) {
    if (Exprs.isCall(document, "json_extract")) {
      return at(document.children().get(0), JsonFunctions.path(document).then(path));
    }
    return call(
        document.type().equals(JSON) ? IN_JSON : IN_TEXT,
        STRING,
        document,
        Literal.of(path.toString()));
  }

  private static Expr withoutTrailingZeros(Call call) {
    Expr text = call("json_scalar", STRING, call.arguments());
    Expr type = call("json_type", STRING, call("json_extract", JSON, call.arguments()));
    return when(
        equal(type, Literal.of("number")),
        Regexes.replace(text, "([.][0-9]*[1-9]|[.]0)0+$", "\\1"),
        text);
  }

  private static Kernel reader(Call call, boolean isParsed) {
    JsonPath path = JsonFunctions.path(call);
    return Kernels.values(r -> JsonValues.at(r.text(0), path, parser -> scalar(parser, isParsed)));
  }

  private static @Nullable String scalar(JsonParser parser, boolean isParsed) throws IOException {
    JsonToken token = parser.currentToken();
    if (token.isStructStart() || token == JsonToken.VALUE_NULL) {
      return null;
    }
    return isParsed && token == JsonToken.VALUE_NUMBER_FLOAT
        ? JsonFunctions.respelt(parser.getDoubleValue())
        : parser.getText();
  }
}
