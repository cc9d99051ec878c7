package dev.accrue.schemas;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.rollup.StreamedSource;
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
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.apache.avro.SchemaParseException;
import org.jspecify.annotations.Nullable;

/** The Avro schema that gives a source its columns: its file, or else the topic's latest. */
public final class SourceSchemas {
  private SourceSchemas() {}

  public static List<Column> columns(
      @Nullable Path schemaFile, String topic, Supplier<SchemaRegistry> registry) {
    if (schemaFile == null) {
      return AvroTypes.columns(
          registry.get().latest(topic).orElseThrow(() -> noSchema(topic, registry)).schema());
    }
    try {
      return AvroTypes.columns(read(schemaFile));
    } catch (AccrueException e) {
      throw e.at(Location.of(schemaFile.toString()));
    }
  }

  public static Schema read(Path file) {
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

  /**
   * The schema that gave a source its columns. A running stream keeps its columns while the file or
   * the subject moves on, and must go on judging events as it did.
   */
  static Optional<Schema> readerOf(StreamedSource source, Supplier<SchemaRegistry> registry) {
    Path file = source.schemaFile();
    if (file != null && Files.exists(file)) {
      Schema schema = read(file);
      if (gives(schema, source)) {
        return Optional.of(schema);
      }
    }
    return registered(source, registry).map(SchemaRegistry.Version::schema);
  }

  static Optional<SchemaRegistry.Version> registered(
      StreamedSource source, Supplier<SchemaRegistry> registry) {
    return registry.get().latest(source.topic(), schema -> gives(schema, source));
  }

  private static boolean gives(Schema schema, StreamedSource source) {
    try {
      return AvroTypes.columns(schema).equals(source.columns());
    } catch (AccrueException givesNoColumns) {
      return false;
    }
  }

  private static AccrueException noSchema(String topic, Supplier<SchemaRegistry> registry) {
    return new AccrueException(registry.get() + " has no schema for topic '" + topic + "'")
        .withHelp("give the source a schema_file, or 'format: json' and typed columns");
  }
}
