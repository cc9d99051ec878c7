package dev.accrue.schemas.registry;

import com.fasterxml.jackson.databind.JsonNode;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.rollup.StreamedSource.Format;
import dev.accrue.schemas.protobuf.ProtoFiles;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The text of a Protobuf or JSON Schema.
 *
 * @param references by name, the text of each that it refers to, directly or not
 */
public record SchemaDocument(Format format, String text, Map<String, String> references) {
  static final int MAX_REFERENCES = 500;

  /** Follows a registry's document to its references, which are found by subject and version. */
  static SchemaDocument of(
      Format format, JsonNode document, BiFunction<String, String, JsonNode> versions) {
    Map<String, String> references = new HashMap<>();
    collect(document, versions, references);
    return new SchemaDocument(format, document.path("schema").asText(), references);
  }

  private static void collect(
      JsonNode document,
      BiFunction<String, String, JsonNode> versions,
      Map<String, String> references) {
    for (JsonNode reference : document.path("references")) {
      String name = reference.path("name").asText();
      if (!references.containsKey(name) && references.size() < MAX_REFERENCES) {
        int version = reference.path("version").asInt(-1);
        JsonNode referred =
            versions.apply(
                reference.path("subject").asText(), version < 0 ? "latest" : "" + version);
        references.put(name, referred.path("schema").asText());
        collect(referred, versions, references);
      }
    }
  }

  public @Nullable String reference(String name) {
    return references.get(name);
  }

  /** A Protobuf schema is linked here, and is unusable if that fails. */
  public RegisteredSchema parse() {
    if (format == Format.JSON) {
      return new RegisteredSchema.Json(this);
    }
    try {
      return new RegisteredSchema.Protobuf(ProtoFiles.link(text, this::reference));
    } catch (AccrueException e) {
      return new RegisteredSchema.Unusable("is not valid Protobuf: " + e.diagnostic().reason());
    }
  }
}
