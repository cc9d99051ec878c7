package dev.accrue.schemas.json;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.source.EpochUnit;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.value.ConnectType;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Moments;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The parts of a Kafka Connect schema whose values don't mean what their JSON seems to say. */
final class ConnectSchema {
  static final ConnectSchema PLAIN = new ConnectSchema("", 0, Map.of(), null);

  private static final int MAX_DECIMAL_LENGTH = 700;
  private static final int MAX_SCALE = 1000;

  private final String name;
  private final @Nullable ConnectType type;
  private final int scale;
  private final Map<String, ConnectSchema> fields;

  /** An array's elements, or a map's values. */
  private final @Nullable ConnectSchema items;

  private ConnectSchema(
      String name, int scale, Map<String, ConnectSchema> fields, @Nullable ConnectSchema items) {
    this.name = name;
    this.type = ConnectType.of(name);
    this.scale = scale;
    this.fields = fields;
    this.items = items;
  }

  /** Reads a schema as Connect's JsonConverter writes it. */
  static ConnectSchema of(JsonNode schema) {
    String name = schema.path("name").asText();
    if (ConnectType.of(name) != null) {
      return new ConnectSchema(
          name, schema.path("parameters").path("scale").asInt(), Map.of(), null);
    }
    Map<String, ConnectSchema> fields = new HashMap<>();
    schema.path("fields").forEach(field -> fields.put(field.path("field").asText(), of(field)));
    fields.values().removeIf(ConnectSchema::isPlain);
    JsonNode inner = schema.has("items") ? schema.get("items") : schema.get("values");
    ConnectSchema items = inner == null ? PLAIN : of(inner);
    return new ConnectSchema("", 0, fields, items.isPlain() ? null : items);
  }

  boolean isPlain() {
    return type == null && fields.isEmpty() && items == null;
  }

  /** Copies the value at the parser's token, with times as ISO text and decimals as numbers. */
  void spellOut(JsonParser parser, JsonGenerator out) throws IOException {
    JsonToken token = parser.currentToken();
    if (type != null) {
      spellOutNamed(type, parser, out);
    } else if (isPlain() || !token.isStructStart()) {
      JsonSyntax.copy(parser, out);
    } else if (token == JsonToken.START_ARRAY) {
      out.writeStartArray();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        (items == null ? PLAIN : items).spellOut(parser, out);
      }
      out.writeEndArray();
    } else {
      out.writeStartObject();
      for (String field; (field = parser.nextFieldName()) != null; ) {
        out.writeFieldName(field);
        parser.nextToken();
        fields.getOrDefault(field, items == null ? PLAIN : items).spellOut(parser, out);
      }
      out.writeEndObject();
    }
  }

  /** A value that makes no sense stays as it is: it spoils the event only if a column takes it. */
  private void spellOutNamed(ConnectType named, JsonParser parser, JsonGenerator out)
      throws IOException {
    JsonToken token = parser.currentToken();
    EpochUnit unit = named.unit();
    if (unit != null && token == JsonToken.VALUE_NUMBER_INT) {
      out.writeString(time(parser.getDecimalValue(), unit, named.type()));
    } else if (token == JsonToken.VALUE_STRING && name.equals(ConnectType.DECIMAL)) {
      writeDecimal(parser.getText(), scale, out);
    } else if (token == JsonToken.START_OBJECT && name.equals(ConnectType.VARIABLE_DECIMAL)) {
      int ownScale = 0;
      String value = "";
      for (String field; (field = parser.nextFieldName()) != null; parser.skipChildren()) {
        if (parser.nextToken() == JsonToken.VALUE_NUMBER_INT && field.equals("scale")) {
          ownScale = parser.getIntValue();
        } else if (field.equals("value")) {
          value = parser.getText();
        }
      }
      writeDecimal(value, ownScale, out);
    } else if (token == JsonToken.VALUE_STRING && named.type().equals(SqlType.JSON)) {
      writeDocument(parser.getText(), out);
    } else {
      JsonSyntax.copy(parser, out);
    }
  }

  private static String time(BigDecimal count, EpochUnit unit, SqlType type) {
    try {
      Vector value = new Vector(type, 1);
      value.addLong(Moments.ofCount(count, unit, type));
      return ValueText.format(type, Objects.requireNonNull(value.get(0)));
    } catch (InvalidValue e) {
      return count + " " + unit;
    }
  }

  private static void writeDecimal(String base64, int scale, JsonGenerator out) throws IOException {
    try {
      if (base64.length() <= MAX_DECIMAL_LENGTH && Math.abs((long) scale) <= MAX_SCALE) {
        out.writeNumber(
            new BigDecimal(new BigInteger(Base64.getDecoder().decode(base64)), scale)
                .toPlainString());
        return;
      }
    } catch (IllegalArgumentException e) {
      // It is no Base64.
    }
    out.writeString(base64);
  }

  private static void writeDocument(String text, JsonGenerator out) throws IOException {
    boolean isDocument;
    try (JsonParser parser = JsonSyntax.open(text)) {
      isDocument = parser.hasCurrentToken() && parser.skipChildren().nextToken() == null;
    } catch (IOException e) {
      isDocument = false;
    }
    if (!isDocument) {
      out.writeString(text);
      return;
    }
    try (JsonParser parser = JsonSyntax.open(text)) {
      JsonSyntax.copy(parser, out);
    }
  }
}
