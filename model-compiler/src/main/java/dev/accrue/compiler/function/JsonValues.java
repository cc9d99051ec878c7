package dev.accrue.compiler.function;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Typed values to and from JSON, with every digit of a number kept. */
final class JsonValues {
  private static final JsonMapper MAPPER =
      JsonMapper.builder()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  private JsonValues() {}

  /** Reads a value from the parser's current token on. */
  interface Reader {
    @Nullable Object read(JsonParser parser) throws IOException;
  }

  /** What {@code reader} makes of the value at the path; null if there is none. */
  static @Nullable Object at(String json, JsonPath path, Reader reader) {
    try (JsonParser parser = MAPPER.createParser(json)) {
      if (parser.nextToken() == null) {
        throw ValueText.invalid(json, "JSON document");
      }
      return path.seek(parser) ? reader.read(parser) : null;
    } catch (IOException e) {
      throw ValueText.invalid(json, "JSON document");
    }
  }

  /** The value as compact JSON, with its numbers as they were written. */
  static String copy(JsonParser parser) throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = MAPPER.createGenerator(text)) {
      do {
        if (parser.currentToken().isNumeric()) {
          out.writeNumber(parser.getText());
        } else {
          out.copyCurrentEvent(parser);
        }
      } while (!out.getOutputContext().inRoot() && parser.nextToken() != null);
    }
    return text.toString();
  }

  /** The text itself, if it is one JSON value. */
  static String validated(String json) {
    if (at(json, JsonPath.ROOT, parser -> parser.skipChildren().nextToken()) != null) {
      throw ValueText.invalid(json, "JSON document");
    }
    return json;
  }

  static JsonNode read(String text) {
    try {
      return MAPPER.readValue(text, JsonNode.class);
    } catch (JsonProcessingException e) {
      throw ValueText.invalid(text, "JSON document");
    }
  }

  static Object parse(SqlType type, String text) {
    Object value = convert(type, read(text));
    if (value == null) {
      throw ValueText.invalid(text, type.toString());
    }
    return value;
  }

  private static @Nullable Object convert(SqlType type, JsonNode node) {
    if (node.isNull() || node.isMissingNode()) {
      return null;
    }
    if (type.kind() == SqlType.Kind.JSON) {
      return node.toString();
    }
    if (!type.isNested() && node.isValueNode()) {
      return ValueText.parse(type, node.asText());
    }
    List<@Nullable Object> values = new ArrayList<>();
    if (type.kind() == SqlType.Kind.ARRAY && node.isArray()) {
      node.forEach(element -> values.add(convert(type.element(), element)));
      return values;
    }
    if (type.kind() == SqlType.Kind.STRUCT && node.isObject()) {
      type.fields().forEach(field -> values.add(convert(field.type(), node.path(field.name()))));
      return values;
    }
    if (type.kind() == SqlType.Kind.MAP && node.isObject()) {
      Map<Object, @Nullable Object> map = new LinkedHashMap<>();
      for (Map.Entry<String, JsonNode> entry : node.properties()) {
        map.put(
            ValueText.parse(type.fields().get(0).type(), entry.getKey()),
            convert(type.element(), entry.getValue()));
      }
      return map;
    }
    throw ValueText.invalid(node.toString(), type.toString());
  }

  static String format(SqlType type, @Nullable Object value) {
    if (value == null) {
      return "null";
    }
    if (!type.isNested()) {
      boolean bare =
          type.kind() == SqlType.Kind.JSON
              || value instanceof Boolean
              || (type.isNumeric() && !(value instanceof Double real && !Double.isFinite(real)));
      return bare ? ValueText.format(type, value) : quote(ValueText.format(type, value));
    }
    boolean array = type.kind() == SqlType.Kind.ARRAY;
    StringJoiner json = array ? new StringJoiner(",", "[", "]") : new StringJoiner(",", "{", "}");
    if (value instanceof Map<?, ?> map) {
      SqlType keyType = type.fields().get(0).type();
      map.forEach(
          (key, item) ->
              json.add(quote(ValueText.format(keyType, key)) + ":" + format(type.element(), item)));
      return json.toString();
    }
    List<?> values = (List<?>) value;
    for (int i = 0; i < values.size(); i++) {
      Column field = type.fields().get(array ? 0 : i);
      json.add((array ? "" : quote(field.name()) + ":") + format(field.type(), values.get(i)));
    }
    return json.toString();
  }

  static String quote(String text) {
    return TextNode.valueOf(text).toString();
  }
}
