package dev.accrue.schemas.registry;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashSet;
import java.util.Set;
import java.util.function.BiFunction;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.SchemaParseException;

/** Parses Avro schemas as leniently as Confluent's clients, whose events we must read. */
public final class SchemaText {
  private final Schema.Parser parser =
      new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
  private final Set<String> loaded = new HashSet<>();

  /**
   * Parses a schema, which may use the named types of those parsed before it.
   *
   * @throws SchemaParseException whatever is wrong with the text
   */
  public Schema parse(String text) {
    try {
      return parser.parse(text);
    } catch (SchemaParseException e) {
      throw e;
    } catch (RuntimeException e) {
      // An undefined name, for one, comes as a NullPointerException or an AvroTypeException.
      throw new SchemaParseException(String.valueOf(e.getMessage()));
    }
  }

  /** Parses a registry's document after its references, found by subject and version. */
  Schema parse(JsonNode document, BiFunction<String, String, JsonNode> versions) {
    for (JsonNode reference : document.path("references")) {
      String subject = reference.path("subject").asText();
      int version = reference.path("version").asInt(-1);
      if (loaded.add(reference.path("name").asText(subject))) {
        if (loaded.size() > SchemaDocument.MAX_REFERENCES) {
          throw new SchemaParseException(
              "more than " + SchemaDocument.MAX_REFERENCES + " references");
        }
        parse(versions.apply(subject, version < 0 ? "latest" : "" + version), versions);
      }
    }
    return parse(document.path("schema").asText());
  }

  static String type(JsonNode document) {
    return document.path("schemaType").asText("AVRO");
  }
}
