package dev.accrue.schemas.registry;

import static dev.accrue.schemas.registry.RegistryConnection.JSON;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.Descriptors.FileDescriptor;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.rollup.StreamedSource.Format;
import dev.accrue.schemas.protobuf.ProtoFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.avro.SchemaParseException;
import org.apache.kafka.common.utils.Utils;

/**
 * The embedded registry's schemas, subjects and settings, in one file that is replaced whole and
 * synced before a change is acknowledged. Arguments and results are the protocol's documents.
 */
final class SchemaStore {
  /** The subject under which the registry's own compatibility level is kept. */
  static final String GLOBAL = "";

  private static final int FORMAT = 1;

  private final Path file;

  /** Never changed in place. A schema's id is its position in "schemas", from 1. */
  private ObjectNode state;

  SchemaStore(Path file) throws IOException {
    this.file = file;
    this.state = Files.exists(file) ? load(file) : JSON.createObjectNode().put("format", FORMAT);
  }

  private static ObjectNode load(Path file) throws IOException {
    Location location = Location.of(file.toString());
    try {
      if (JSON.readTree(file.toFile()) instanceof ObjectNode stored
          && stored.path("format").asInt() == FORMAT) {
        return stored;
      }
      throw new AccrueException(
          ErrorCode.STORED_FORMAT,
          location,
          "this version of Accrue can't read the registry's file");
    } catch (JacksonException e) {
      throw new AccrueException(ErrorCode.STORED_FORMAT, "the registry's file is damaged", e)
          .at(location);
    }
  }

  ObjectNode byId(int id) {
    if (state.path("schemas").path(id - 1) instanceof ObjectNode schema) {
      return schema.deepCopy();
    }
    throw new Refusal(Refusal.NO_SCHEMA, "Schema " + id + " not found");
  }

  JsonNode byGuid(String guid) {
    for (JsonNode schema : state.path("schemas")) {
      if (schema.path("guid").asText().equalsIgnoreCase(guid)) {
        return schema;
      }
    }
    throw new Refusal(Refusal.NO_SCHEMA, "Schema " + guid + " not found");
  }

  JsonNode subjects() {
    ArrayNode names = JSON.createArrayNode();
    state.path("subjects").fieldNames().forEachRemaining(names::add);
    return names;
  }

  JsonNode versions(String subject) {
    ArrayNode numbers = JSON.createArrayNode();
    ids(subject).forEach(id -> numbers.add(numbers.size() + 1));
    return numbers;
  }

  JsonNode version(String subject, String version) {
    JsonNode ids = ids(subject);
    boolean latest = version.equals("latest") || version.equals("-1");
    if (!latest && !version.matches("[1-9][0-9]{0,8}")) {
      throw new Refusal(Refusal.INVALID_VERSION, "'" + version + "' is not a valid version");
    }
    int number = latest ? ids.size() : Integer.parseInt(version);
    if (number > ids.size()) {
      throw new Refusal(Refusal.NO_VERSION, "Version " + number + " not found.");
    }
    return byId(ids.path(number - 1).asInt()).put("subject", subject).put("version", number);
  }

  JsonNode lookUp(String subject, JsonNode request) {
    JsonNode ids = ids(subject);
    int id = idOf(normalize(request));
    for (int index = 0; index < ids.size(); index++) {
      if (ids.path(index).asInt() == id) {
        return version(subject, Integer.toString(index + 1));
      }
    }
    throw new Refusal(Refusal.NO_SCHEMA, "Schema not found");
  }

  JsonNode register(String subject, JsonNode request) {
    ObjectNode schema = normalize(request);
    int id = idOf(schema);
    if (state.path("subjects").path(subject).valueStream().noneMatch(old -> old.asInt() == id)) {
      List<String> objections = objections(subject, request, everyVersion(subject));
      if (!objections.isEmpty()) {
        throw new Refusal(
            Refusal.INCOMPATIBLE,
            "The schema is incompatible with an earlier one: " + String.join("; ", objections));
      }
      ObjectNode next = state.deepCopy();
      if (id > state.path("schemas").size()) {
        next.withArrayProperty("schemas").add(schema.put("id", id));
      }
      next.withObjectProperty("subjects").withArrayProperty(subject).add(id);
      save(next);
    }
    return lookUp(subject, request);
  }

  /** Whether a schema could follow the given versions of a subject. */
  JsonNode compatibility(String subject, JsonNode request, List<JsonNode> earlier) {
    List<String> objections = objections(subject, request, earlier);
    ObjectNode reply = JSON.createObjectNode().put("is_compatible", objections.isEmpty());
    objections.forEach(reply.putArray("messages")::add);
    return reply;
  }

  List<JsonNode> everyVersion(String subject) {
    List<JsonNode> schemas = new ArrayList<>();
    state.path("subjects").path(subject).forEach(id -> schemas.add(byId(id.asInt())));
    return schemas;
  }

  Compatibility level(String subject) {
    JsonNode levels = state.path("compatibility");
    return Compatibility.named(levels.path(subject).asText(levels.path(GLOBAL).asText("BACKWARD")));
  }

  void setLevel(String subject, Compatibility level) {
    ObjectNode next = state.deepCopy();
    next.withObjectProperty("compatibility").put(subject, level.name());
    save(next);
  }

  private List<String> objections(String subject, JsonNode request, List<JsonNode> earlier) {
    if (!isAvro(request)) {
      return List.of();
    }
    List<Schema> schemas = earlier.stream().filter(SchemaStore::isAvro).map(this::parse).toList();
    return level(subject).objections(parse(request), schemas);
  }

  /** Equal schemas get equal documents, whatever their white space. */
  private ObjectNode normalize(JsonNode request) {
    String text = request.path("schema").asText();
    if (text.isBlank()) {
      throw new Refusal(Refusal.INVALID_SCHEMA, "Empty schema");
    }
    boolean hasReferences = !request.path("references").isEmpty();
    ObjectNode schema = JSON.createObjectNode().put("schemaType", SchemaText.type(request));
    if (isAvro(request)) {
      Schema parsed = parse(request);
      // Written out again, a schema would repeat the types that it refers to.
      text = hasReferences ? text : parsed.toString();
    } else if (isProtobuf(request)) {
      link(request);
    }
    schema.put("schema", text);
    if (hasReferences) {
      schema.set("references", request.path("references"));
    }
    return schema.put("guid", UUID.nameUUIDFromBytes(schema.toString().getBytes(UTF_8)).toString());
  }

  /** The id that a schema has, or would get. */
  private int idOf(JsonNode schema) {
    int id = 1;
    for (JsonNode known : state.path("schemas")) {
      if (known.path("guid").equals(schema.path("guid"))) {
        break;
      }
      id++;
    }
    return id;
  }

  private Schema parse(JsonNode document) {
    try {
      return new SchemaText().parse(document, this::version);
    } catch (SchemaParseException | Refusal e) {
      throw new Refusal(Refusal.INVALID_SCHEMA, "Invalid schema: " + e.getMessage());
    }
  }

  /** A document with its Protobuf schema as a descriptor in Base64, which most clients ask for. */
  JsonNode serialized(JsonNode document) {
    return document instanceof ObjectNode schema && isProtobuf(schema)
        ? schema.deepCopy().put("schema", ProtoFiles.serialize(link(schema)))
        : document;
  }

  private FileDescriptor link(JsonNode document) {
    try {
      RegisteredSchema schema = SchemaDocument.of(Format.PROTOBUF, document, this::version).parse();
      if (schema instanceof RegisteredSchema.Protobuf protobuf) {
        return protobuf.file();
      }
      throw new Refusal(Refusal.INVALID_SCHEMA, "it " + schema.whyNot("Protobuf"));
    } catch (Refusal e) {
      throw new Refusal(Refusal.INVALID_SCHEMA, "Invalid schema: " + e.getMessage());
    }
  }

  private static boolean isProtobuf(JsonNode document) {
    return SchemaText.type(document).equals("PROTOBUF");
  }

  private static boolean isAvro(JsonNode document) {
    return SchemaText.type(document).equals("AVRO");
  }

  private JsonNode ids(String subject) {
    JsonNode ids = state.path("subjects").path(subject);
    if (ids.isEmpty()) {
      throw new Refusal(Refusal.NO_SUBJECT, "Subject '" + subject + "' not found.");
    }
    return ids;
  }

  private void save(ObjectNode next) {
    Path draft = file.resolveSibling(file.getFileName() + ".new");
    try {
      Files.write(
          draft,
          JSON.writeValueAsBytes(next),
          StandardOpenOption.CREATE,
          StandardOpenOption.TRUNCATE_EXISTING,
          StandardOpenOption.WRITE,
          StandardOpenOption.SYNC);
      Utils.atomicMoveWithFallback(draft, file);
    } catch (IOException e) {
      throw new Refusal(Refusal.STORE_FAILED, "Can't write " + file + ": " + e.getMessage());
    }
    state = next;
  }
}
