package dev.accrue.schemas.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.rollup.StreamedSource.Format;
import dev.accrue.schemas.json.JsonSchemas;
import dev.accrue.schemas.protobuf.ProtoFiles;
import dev.accrue.schemas.registry.RegistryConnection.Reply;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.avro.Schema;
import org.apache.avro.SchemaParseException;
import org.slf4j.LoggerFactory;

/**
 * A client of a Confluent-compatible schema registry, for any number of threads. Each call throws
 * {@link OutageException} within seconds if no registry answers; the caller decides how long to go
 * on trying.
 */
public final class SchemaRegistry {
  /** A subject's version. */
  public record Version(int id, RegisteredSchema schema) {}

  private final RegistrySettings settings;
  private final RegistryConnection connection;
  private final Consumer<String> warnings;
  private final Map<String, RegisteredSchema> byPath = new ConcurrentHashMap<>();

  /** Takes the {@code schema_registry} settings of accrue.yml, and connects to nothing yet. */
  public SchemaRegistry(Map<String, ?> settings, Consumer<String> warnings) {
    this.settings = new RegistrySettings(settings);
    this.connection = new RegistryConnection(this.settings);
    this.warnings = warnings;
  }

  /** As the other constructor, with warnings sent to the log. */
  public SchemaRegistry(Map<String, ?> settings) {
    this(settings, LoggerFactory.getLogger(SchemaRegistry.class)::warn);
  }

  public static SchemaRegistry at(String url) {
    return new SchemaRegistry(Map.of("url", url));
  }

  /** Throws unless the registry answers and takes the credentials. */
  public void check() {
    require(connection.send("/subjects", null), "list its subjects");
  }

  /**
   * The schema that an event names by id; empty if there is none. The subject gives the context.
   */
  public Optional<RegisteredSchema> byId(String subject, int id) {
    return cached("/schemas/ids/" + id + "?subject=" + encode(settings.qualified(subject)));
  }

  public Optional<RegisteredSchema> byGuid(UUID guid) {
    return cached("/schemas/guids/" + guid);
  }

  /** The newest schema of a subject, such as {@code orders-value}; empty if none is registered. */
  public Optional<Version> latest(String name) {
    String subject = settings.qualified(name);
    Reply reply = connection.send("/subjects/" + encode(subject) + "/versions/latest", null);
    if (reply.notFound()) {
      return Optional.empty();
    }
    JsonNode document = require(reply, "give the schema of " + subject);
    RegisteredSchema found = parse(document);
    if (found instanceof RegisteredSchema.Unusable unusable) {
      throw new AccrueException(
          ErrorCode.REGISTRY, "the schema of " + subject + " " + unusable.reason());
    }
    return Optional.of(new Version(id(document), found));
  }

  /** The id of a schema under a subject, where it is registered if it is new. */
  public int register(String subject, Schema schema) {
    return id(
        register(
            subject, RegistryConnection.JSON.createObjectNode().put("schema", schema.toString())));
  }

  /** As the other. Each schema that it refers to is registered under its own name first. */
  public int register(String subject, SchemaDocument schema) {
    return id(register(subject, request(schema, schema.text(), new HashMap<>())));
  }

  private JsonNode request(SchemaDocument schema, String text, Map<String, Integer> versions) {
    ObjectNode body =
        RegistryConnection.JSON
            .createObjectNode()
            .put("schemaType", schema.format().name())
            .put("schema", text);
    List<String> names =
        schema.format() == Format.PROTOBUF
            ? ProtoFiles.imports(text)
            : JsonSchemas.references(text);
    for (String name : names) {
      String referred = schema.reference(name);
      if (referred == null) {
        continue;
      }
      if (versions.putIfAbsent(name, 0) == null) {
        JsonNode request = request(schema, referred, versions);
        register(name, request);
        // Only a look-up is sure to give the version.
        versions.put(name, register(name, request).path("version").asInt());
      }
      if (versions.getOrDefault(name, 0) == 0) {
        throw new AccrueException(
            ErrorCode.REGISTRY,
            "the schema " + name + " refers to itself through another, so it can't be registered");
      }
      body.withArrayProperty("references")
          .addObject()
          .put("name", name)
          .put("subject", settings.qualified(name))
          .put("version", versions.get(name));
    }
    return body;
  }

  private JsonNode register(String name, JsonNode body) {
    String subject = settings.qualified(name);
    String path = "/subjects/" + encode(subject);
    // Looking it up first needs no right to write.
    Reply reply = connection.send(path, body);
    if (reply.notFound()) {
      reply = connection.send(path + "/versions", body);
    }
    return require(reply, "register the schema under " + subject);
  }

  /** Whether an event that names a schema unknown to the registry is set aside or stops all. */
  public boolean deadLettersUnknownIds() {
    return settings.deadLettersUnknownIds();
  }

  /** Its URLs, without any password. */
  public String address() {
    return String.join(",", settings.urls());
  }

  @Override
  public String toString() {
    return connection.name();
  }

  private Optional<RegisteredSchema> cached(String path) {
    RegisteredSchema found = byPath.get(path);
    if (found == null) {
      Reply reply = connection.send(path, null);
      if (reply.notFound()) {
        return Optional.empty();
      }
      found = parse(require(reply, "give " + path));
      byPath.put(path, found);
    }
    return Optional.of(found);
  }

  private RegisteredSchema parse(JsonNode document) {
    if (!document.path("schema").isTextual()) {
      throw new OutageException(this + " answered without a schema", null);
    }
    String type = SchemaText.type(document);
    if (!document.path("ruleSet").isEmpty()) {
      warnings.accept(
          "a schema"
              + (document.has("subject") ? " of " + document.path("subject").asText() : "")
              + " has rules, which Accrue doesn't run: fields are read as they were written");
    }
    if (type.equals("PROTOBUF") || type.equals("JSON")) {
      return SchemaDocument.of(Format.valueOf(type), document, this::reference).parse();
    }
    if (!type.equals("AVRO")) {
      return new RegisteredSchema.Unusable("is of the unknown type " + type);
    }
    try {
      return new RegisteredSchema.Avro(new SchemaText().parse(document, this::reference));
    } catch (SchemaParseException e) {
      return new RegisteredSchema.Unusable("is not valid Avro: " + e.getMessage());
    }
  }

  private JsonNode reference(String subject, String version) {
    String path = "/subjects/" + encode(subject) + "/versions/" + version + "?deleted=true";
    return require(
        connection.send(path, null), "give the referenced schema " + subject + " v" + version);
  }

  private int id(JsonNode document) {
    if (!document.path("id").isInt()) {
      throw new OutageException(this + " answered without a schema id", null);
    }
    return document.path("id").asInt();
  }

  private JsonNode require(Reply reply, String action) {
    if (!reply.ok()) {
      throw new AccrueException(
          ErrorCode.REGISTRY, this + " refused to " + action + ": " + reply.message());
    }
    return reply.body();
  }

  private static String encode(String subject) {
    return URLEncoder.encode(subject, UTF_8).replace("+", "%20");
  }
}
