package dev.accrue.schemas;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.rollup.StreamedSource.Format;
import dev.accrue.schemas.json.JsonSchemas;
import dev.accrue.schemas.protobuf.ProtoFiles;
import dev.accrue.schemas.registry.RegisteredSchema;
import dev.accrue.schemas.registry.SchemaDocument;
import dev.accrue.schemas.registry.SchemaText;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.apache.avro.SchemaParseException;
import org.jspecify.annotations.Nullable;

/** Reads a source's {@code schema_file}, in the format that its name or content shows. */
final class SchemaFiles {
  /** A file's schema, and unless it is Avro's, its text and that of the files it refers to. */
  record SchemaFile(RegisteredSchema schema, @Nullable SchemaDocument document) {}

  private SchemaFiles() {}

  static SchemaFile read(Path file) {
    Location location = Location.of(file.toString());
    String text = text(file);
    try {
      if (file.toString().toLowerCase(Locale.ROOT).endsWith(".proto")) {
        return withReferences(Format.PROTOBUF, file, text);
      }
      JsonNode json = new ObjectMapper().readTree(text);
      return JsonSchemas.isJsonSchema(json)
          ? withReferences(Format.JSON, file, text)
          : new SchemaFile(new RegisteredSchema.Avro(new SchemaText().parse(text)), null);
    } catch (JsonProcessingException e) {
      return avroWithComments(file, text);
    } catch (SchemaParseException e) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA, location, "the schema is not valid Avro: " + e.getMessage());
    } catch (AccrueException e) {
      throw e.at(location);
    }
  }

  /** Avro's parser takes comments, which JSON doesn't have. */
  private static SchemaFile avroWithComments(Path file, String text) {
    try {
      return new SchemaFile(new RegisteredSchema.Avro(new SchemaText().parse(text)), null);
    } catch (SchemaParseException e) {
      if (e.getCause() instanceof JsonProcessingException json && json.getLocation() != null) {
        throw new AccrueException(
            ErrorCode.SOURCE_SCHEMA,
            Location.of(file.toString(), json.getLocation().getLineNr()),
            "the schema is not valid JSON: " + json.getOriginalMessage());
      }
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA,
          Location.of(file.toString()),
          "the schema is not valid Avro: " + e.getMessage());
    }
  }

  private static SchemaFile withReferences(Format format, Path file, String text) {
    Map<String, String> references = new HashMap<>();
    Function<String, @Nullable String> beside =
        name -> references.computeIfAbsent(name, key -> referred(file, key));
    SchemaDocument document = new SchemaDocument(format, text, references);
    if (format == Format.JSON) {
      JsonSchemas.read(text, beside);
      return new SchemaFile(new RegisteredSchema.Json(document), document);
    }
    try {
      return new SchemaFile(new RegisteredSchema.Protobuf(ProtoFiles.link(text, beside)), document);
    } catch (AccrueException e) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA, "the schema is not valid Protobuf: " + e.diagnostic().reason());
    }
  }

  /** An import's path starts at the root of the .proto files, which may be any folder above. */
  private static @Nullable String referred(Path file, String name) {
    if (!name.matches("[\\w.-][\\w./ -]*")) {
      return null;
    }
    for (Path root = file.toAbsolutePath().getParent(); root != null; root = root.getParent()) {
      if (Files.isRegularFile(root.resolve(name))) {
        return text(root.resolve(name));
      }
      if (Files.exists(root.resolve("dbt_project.yml"))) {
        break;
      }
    }
    return null;
  }

  private static String text(Path file) {
    Location location = Location.of(file.toString());
    try {
      return Files.readString(file).replaceFirst("^\uFEFF", "");
    } catch (NoSuchFileException e) {
      throw new AccrueException(ErrorCode.SOURCE_SCHEMA, location, "the schema file doesn't exist");
    } catch (CharacterCodingException e) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA, location, "the schema file is not UTF-8 text");
    } catch (IOException e) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA, location, "can't read the schema file: " + e.getMessage());
    }
  }
}
