package dev.accrue.schemas;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.rollup.StreamedSource.AvroSchema;
import dev.accrue.compiler.type.Column;
import dev.accrue.schemas.avro.AvroTypes;
import dev.accrue.schemas.registry.SchemaRegistry;
import dev.accrue.schemas.registry.SchemaText;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.apache.avro.SchemaParseException;
import org.jspecify.annotations.Nullable;

/** The Avro schema that gives a source its columns: its file, or else the topic's latest. */
public final class SourceSchemas {
  private SourceSchemas() {}

  public static AvroSchema of(
      @Nullable Path schemaFile, String topic, Supplier<SchemaRegistry> registry) {
    if (schemaFile == null) {
      return of(registry.get().latest(topic).orElseThrow(() -> noSchema(topic, registry)).schema());
    }
    try {
      return of(read(schemaFile));
    } catch (AccrueException e) {
      throw e.at(Location.of(schemaFile.toString()));
    }
  }

  static AvroSchema of(Schema schema) {
    List<Column> columns = AvroTypes.columns(schema);
    try {
      return new AvroSchema(
          withoutDocs(new ObjectMapper().readTree(schema.toString())).toString(), columns);
    } catch (JsonProcessingException e) {
      throw new AccrueException("the schema can't be stored: " + e.getOriginalMessage(), e);
    }
  }

  /** Whether each event that was valid under the old definition is read as before under the new. */
  public static boolean onlyAddsOptionalFields(StreamedSource old, StreamedSource next) {
    if (Objects.equals(old.avroSchema(), next.avroSchema())) {
      return true;
    }
    if (old.avroSchema() == null || next.avroSchema() == null) {
      return false;
    }
    Schema before = schemaOf(old);
    Schema after = schemaOf(next);
    return AvroTypes.isRecord(before)
        && AvroTypes.isRecord(after)
        && before.getName().equals(after.getName())
        && before.getAliases().equals(after.getAliases())
        && after.getFields().stream()
            .allMatch(field -> continues(before.getField(field.name()), field));
  }

  private static boolean continues(Schema.@Nullable Field before, Schema.Field after) {
    if (before == null) {
      return after.hasDefaultValue() || after.schema().isNullable();
    }
    // A schema's equals leaves out aliases, and its text doesn't.
    return before.equals(after)
        && before.aliases().equals(after.aliases())
        && before.schema().toString().equals(after.schema().toString());
  }

  static Schema schemaOf(StreamedSource source) {
    return new SchemaText().parse(Objects.requireNonNull(source.avroSchema()));
  }

  /** Rewording a description must not look like another schema. */
  private static JsonNode withoutDocs(JsonNode node) {
    if (node instanceof ObjectNode object) {
      object.remove("doc");
      List.of("type", "fields", "items", "values").forEach(key -> withoutDocs(object.path(key)));
    } else {
      node.forEach(SourceSchemas::withoutDocs);
    }
    return node;
  }

  static Schema read(Path file) {
    Location location = Location.of(file.toString());
    try {
      return new SchemaText().parse(Files.readString(file).replaceFirst("^\uFEFF", ""));
    } catch (NoSuchFileException e) {
      throw new AccrueException(location, "the schema file doesn't exist");
    } catch (CharacterCodingException e) {
      throw new AccrueException(location, "the schema file is not UTF-8 text");
    } catch (IOException e) {
      throw new AccrueException(location, "can't read the schema file: " + e.getMessage());
    } catch (SchemaParseException e) {
      if (e.getCause() instanceof JsonProcessingException json && json.getLocation() != null) {
        throw new AccrueException(
            Location.of(file.toString(), json.getLocation().getLineNr()),
            "the schema is not valid JSON: " + json.getOriginalMessage());
      }
      throw new AccrueException(location, "the schema is not valid Avro: " + e.getMessage());
    }
  }

  private static AccrueException noSchema(String topic, Supplier<SchemaRegistry> registry) {
    return new AccrueException(registry.get() + " has no schema for topic '" + topic + "'")
        .withHelp("give the source a schema_file, or 'format: json' and typed columns");
  }
}
