package dev.accrue.schemas.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.schemas.value.ConnectType;
import dev.accrue.schemas.value.SchemaLimits;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The columns that a JSON Schema gives. What it doesn't pin to one type is JSON. */
public final class JsonSchemas {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int MAX_NESTED_SCHEMAS = 200;

  /**
   * A schema's type.
   *
   * @param logicalTypes where Kafka Connect's types are in it, as Connect writes a schema; empty if
   *     there are none
   */
  public record Typed(SqlType type, ObjectNode logicalTypes) {
    Typed(SqlType type) {
      this(type, JSON.createObjectNode());
    }
  }

  private static final Typed NULL = new Typed(SqlType.NULL);

  private final Function<String, @Nullable String> references;
  private final Map<String, JsonNode> documents = new HashMap<>();
  private final Set<JsonNode> enclosing = Collections.newSetFromMap(new IdentityHashMap<>());
  private final SchemaLimits limits = new SchemaLimits();

  private JsonSchemas(Function<String, @Nullable String> references) {
    this.references = references;
  }

  /**
   * The struct of an event's fields.
   *
   * @param references gives the text of another document by the name in a {@code $ref}
   */
  public static Typed read(String text, Function<String, @Nullable String> references) {
    JsonNode root = parse(text);
    Typed typed = new JsonSchemas(references).type(root, root, 0);
    if (typed.type.kind() != Kind.STRUCT) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA, "the JSON Schema doesn't describe an object with properties");
    }
    return typed;
  }

  /** Whether JSON text is a JSON Schema rather than Avro's kind of schema. */
  public static boolean isJsonSchema(JsonNode root) {
    return !root.has("fields")
        && List.of("$schema", "$ref", "properties", "oneOf", "anyOf", "allOf").stream()
            .anyMatch(root::has);
  }

  /** The names of the other documents that a schema refers to. */
  public static List<String> references(String text) {
    return parse(text).findValuesAsText("$ref").stream()
        .map(reference -> reference.split("#", 2)[0])
        .filter(name -> !name.isEmpty())
        .distinct()
        .toList();
  }

  /** Whether each field that had one of Connect's types still has it; null is for no schema. */
  public static boolean keepsLogicalTypes(@Nullable String before, @Nullable String after) {
    List<JsonNode> kept = parse(after == null ? "{}" : after).path("fields").valueStream().toList();
    return parse(before == null ? "{}" : before)
        .path("fields")
        .valueStream()
        .allMatch(kept::contains);
  }

  private static JsonNode parse(String text) {
    try {
      return JSON.readTree(text);
    } catch (JsonProcessingException e) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA, "the JSON Schema is not valid JSON: " + e.getOriginalMessage());
    }
  }

  private Typed type(JsonNode schema, JsonNode document, int depth) {
    limits.addField();
    // No struct can hold itself.
    if (enclosing.size() == MAX_NESTED_SCHEMAS || !schema.isObject() || !enclosing.add(schema)) {
      return new Typed(SqlType.JSON);
    }
    Typed typed = own(schema, document, depth);
    if (schema.has("$ref")) {
      typed = merge(typed, referred(schema.get("$ref").asText(), document, depth));
    }
    for (String keyword : List.of("allOf", "oneOf", "anyOf")) {
      for (JsonNode part : schema.path(keyword)) {
        // A part may say only what is required, and nothing about types.
        if (!saysNothing(part)) {
          typed = merge(typed, type(part, document, depth));
        }
      }
    }
    enclosing.remove(schema);
    return typed.type.kind() == Kind.NULL && !schema.path("type").asText().equals("null")
        ? new Typed(SqlType.JSON)
        : typed;
  }

  private static boolean saysNothing(JsonNode schema) {
    return List.of(
            "type", "properties", "items", "enum", "const", "$ref", "allOf", "oneOf", "anyOf")
        .stream()
        .noneMatch(schema::has);
  }

  private Typed referred(String reference, JsonNode document, int depth) {
    String[] parts = reference.split("#", 2);
    JsonNode holder = document;
    if (!parts[0].isEmpty() && !parts[0].equals(document.path("$id").asText())) {
      holder =
          documents.computeIfAbsent(
              parts[0],
              name -> {
                String text = references.apply(name);
                return text == null ? JSON.missingNode() : parse(text);
              });
    }
    String pointer = parts.length == 1 ? "" : parts[1];
    JsonNode target = JSON.missingNode();
    if (pointer.matches("(/([^%]|%\\p{XDigit}{2})*+)?")) {
      target = holder.at(URLDecoder.decode(pointer.replace("+", "%2B"), UTF_8));
    }
    if (target.isMissingNode()) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA,
          "the JSON Schema refers to '" + reference + "', which can't be found");
    }
    return type(target, holder, depth);
  }

  private Typed own(JsonNode schema, JsonNode document, int depth) {
    String title = schema.path("title").asText();
    ConnectType named = ConnectType.of(title);
    if (named != null) {
      JsonNode parameters = schema.path("connect.parameters");
      int scale = parameters.path("scale").asInt();
      int precision = Math.max(scale, parameters.path("connect.decimal.precision").asInt(38));
      Typed typed =
          new Typed(
              title.equals(ConnectType.DECIMAL) ? SqlType.decimal(precision, scale) : named.type());
      typed.logicalTypes.put("name", title).putObject("parameters").put("scale", scale);
      return typed;
    }
    Typed typed = NULL;
    for (String name : typeNames(schema)) {
      typed = merge(typed, named(name, schema, document, depth));
    }
    return typed;
  }

  private static List<String> typeNames(JsonNode schema) {
    JsonNode declared = schema.path("type");
    if (declared.isTextual() || declared.isArray()) {
      return declared.isArray()
          ? declared.valueStream().map(JsonNode::asText).toList()
          : List.of(declared.asText());
    }
    if (schema.has("properties") || schema.has("items")) {
      return List.of(schema.has("items") ? "array" : "object");
    }
    List<String> names = new ArrayList<>();
    for (JsonNode value :
        schema.has("const") ? List.of(schema.get("const")) : schema.path("enum")) {
      names.add(
          value.isIntegralNumber()
              ? "integer"
              : value.getNodeType().name().toLowerCase(Locale.ROOT));
    }
    return names;
  }

  private Typed named(String name, JsonNode schema, JsonNode document, int depth) {
    String connect = schema.path("connect.type").asText();
    return switch (name) {
      case "null" -> NULL;
      case "boolean" -> new Typed(SqlType.BOOLEAN);
      case "integer" -> new Typed(connect.matches("int(8|16|32)") ? SqlType.INT32 : SqlType.INT64);
      case "number" -> new Typed(SqlType.FLOAT64);
      case "string" ->
          new Typed(
              connect.equals("bytes") || schema.path("contentEncoding").asText().equals("base64")
                  ? SqlType.BYTES
                  : switch (schema.path("format").asText()) {
                    case "date-time" -> SqlType.TIMESTAMP;
                    case "date" -> SqlType.DATE;
                    default -> SqlType.STRING;
                  });
      case "array" -> container(schema.path("items"), true, document, depth);
      case "object" -> {
        if (!schema.path("properties").isEmpty()) {
          yield struct(schema, document, depth);
        }
        boolean isMap = !saysNothing(schema.path("additionalProperties"));
        yield isMap ? container(schema.get("additionalProperties"), false, document, depth) : NULL;
      }
      default ->
          throw new AccrueException(
              ErrorCode.SOURCE_SCHEMA, "the JSON Schema has the unknown type '" + name + "'");
    };
  }

  private Typed container(JsonNode items, boolean array, JsonNode document, int depth) {
    if (depth >= SchemaLimits.MAX_DEPTH || saysNothing(items)) {
      return new Typed(SqlType.JSON);
    }
    Typed item = type(items, document, depth + 1);
    SqlType element = column(item.type);
    Typed typed = new Typed(array ? SqlType.array(element) : SqlType.map(SqlType.STRING, element));
    if (!item.logicalTypes.isEmpty()) {
      typed.logicalTypes.set("items", item.logicalTypes);
    }
    return typed;
  }

  private Typed struct(JsonNode schema, JsonNode document, int depth) {
    if (depth >= SchemaLimits.MAX_DEPTH) {
      return new Typed(SqlType.JSON);
    }
    List<Column> fields = new ArrayList<>();
    ObjectNode logical = JSON.createObjectNode();
    for (Map.Entry<String, JsonNode> property : schema.get("properties").properties()) {
      Typed field = type(property.getValue(), document, depth + 1);
      fields.add(new Column(property.getKey(), column(field.type)));
      if (!field.logicalTypes.isEmpty()) {
        logical
            .withArrayProperty("fields")
            .add(field.logicalTypes.deepCopy().put("field", property.getKey()));
      }
    }
    return new Typed(
        SchemaLimits.struct(schema.path("title").asText("an object"), fields), logical);
  }

  private static SqlType column(SqlType type) {
    return type.kind() == Kind.NULL ? SqlType.STRING : type;
  }

  /** What holds the values of both. Objects pool their fields. */
  private static Typed merge(Typed one, Typed other) {
    if (one.type.kind() == Kind.NULL || other.type.kind() == Kind.NULL) {
      return one.type.kind() == Kind.NULL ? other : one;
    }
    Typed both = new Typed(merge(one.type, other.type));
    if (both.type.kind() != Kind.STRUCT) {
      return one.equals(other) ? one : both;
    }
    for (Typed part : List.of(one, other)) {
      part.logicalTypes
          .path("fields")
          .forEach(field -> both.logicalTypes.withArrayProperty("fields").add(field));
    }
    return both;
  }

  private static SqlType merge(SqlType one, SqlType other) {
    if (one.kind() == Kind.STRUCT && other.kind() == Kind.STRUCT) {
      Map<String, SqlType> fields = new LinkedHashMap<>();
      for (SqlType struct : List.of(one, other)) {
        struct
            .fields()
            .forEach(field -> fields.merge(field.name(), field.type(), JsonSchemas::merge));
      }
      return SchemaLimits.struct(
          "an object",
          fields.entrySet().stream()
              .map(field -> new Column(field.getKey(), field.getValue()))
              .toList());
    }
    if (one.equals(other)) {
      return one;
    }
    if (one.isNumeric() && other.isNumeric()) {
      return one.isInteger() && other.isInteger() ? SqlType.INT64 : SqlType.FLOAT64;
    }
    return SqlType.JSON;
  }
}
