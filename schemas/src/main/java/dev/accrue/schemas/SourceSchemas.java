package dev.accrue.schemas;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.Descriptors.Descriptor;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.rollup.StreamedSource.Format;
import dev.accrue.compiler.rollup.ValueSchema;
import dev.accrue.compiler.source.Decoding;
import dev.accrue.compiler.source.Decoding.Tombstones;
import dev.accrue.compiler.source.Origin;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.schemas.avro.AvroTypes;
import dev.accrue.schemas.json.JsonSchemas;
import dev.accrue.schemas.protobuf.ProtoChanges;
import dev.accrue.schemas.protobuf.ProtoFiles;
import dev.accrue.schemas.protobuf.ProtoTypes;
import dev.accrue.schemas.registry.RegisteredSchema;
import dev.accrue.schemas.registry.SchemaRegistry;
import dev.accrue.schemas.registry.SchemaText;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The schema that gives a source its columns: its file, or else its subject's latest version. */
public final class SourceSchemas {
  private SourceSchemas() {}

  public static ValueSchema of(ValueSchema.Request request, Supplier<SchemaRegistry> registry) {
    Path file = request.file();
    if (file == null) {
      RegisteredSchema latest =
          registry
              .get()
              .latest(request.subject())
              .orElseThrow(() -> noSchema(request, registry))
              .schema();
      return of(request, latest, "the schema of " + request.subject());
    }
    try {
      return of(request, SchemaFiles.read(file).schema(), "the schema");
    } catch (AccrueException e) {
      throw e.at(Location.of(file.toString()));
    }
  }

  private static ValueSchema of(ValueSchema.Request request, RegisteredSchema found, String name) {
    ValueSchema schema = of(found, request.message());
    Format wanted = request.format();
    if (wanted == null || wanted == schema.format()) {
      return schema;
    }
    if (wanted == Format.JSON && request.file() != null) {
      return new ValueSchema(Format.JSON, "", schema.columns());
    }
    throw new AccrueException(
            ErrorCode.SOURCE_SCHEMA,
            name
                + " "
                + found.whyNot("the source's format " + wanted.name().toLowerCase(Locale.ROOT)))
        .withHelp("leave out 'format', and the source takes the schema's");
  }

  private static ValueSchema of(RegisteredSchema found, @Nullable String message) {
    if (found instanceof RegisteredSchema.Protobuf protobuf) {
      Descriptor chosen = ProtoFiles.message(protobuf.file(), message);
      return new ValueSchema(Format.PROTOBUF, ProtoFiles.store(chosen), ProtoTypes.columns(chosen));
    }
    if (found instanceof RegisteredSchema.Json json) {
      JsonSchemas.Typed typed =
          JsonSchemas.read(json.document().text(), json.document()::reference);
      return new ValueSchema(Format.JSON, typed.logicalTypes().toString(), typed.type().fields());
    }
    return of(((RegisteredSchema.Avro) found).schema());
  }

  static ValueSchema of(Schema schema) {
    List<Column> columns = AvroTypes.columns(schema);
    try {
      return new ValueSchema(
          Format.AVRO,
          withoutDocs(new ObjectMapper().readTree(schema.toString())).toString(),
          columns);
    } catch (JsonProcessingException e) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA, "the schema can't be stored: " + e.getOriginalMessage(), e);
    }
  }

  /** Whether this is still the schema that the source was read with. */
  static boolean isSchemaOf(StreamedSource source, RegisteredSchema current) {
    String message = source.format() == Format.PROTOBUF ? messageOf(source).getFullName() : null;
    String stored =
        source.format() == Format.AVRO ? source.avroSchema() : source.decoding().schema();
    return of(current, message).text().equals(stored);
  }

  /** The columns that make a value: the schema's, or for JSON those that come from the value. */
  static List<Column> valueColumns(StreamedSource source) {
    Decoding decoding = source.decoding();
    if (source.format() == Format.JSON || decoding.origins().isEmpty()) {
      return source.columns().stream()
          .filter(column -> decoding.origin(column.name()).part() == Origin.Part.VALUE)
          .toList();
    }
    return source.format() == Format.AVRO
        ? AvroTypes.columns(schemaOf(source))
        : ProtoTypes.columns(messageOf(source));
  }

  /** Whether each event that was valid under the old definition is read as before under the new. */
  public static boolean onlyAddsOptionalFields(StreamedSource old, StreamedSource next) {
    Decoding before = old.decoding();
    Decoding after = next.decoding();
    boolean sameRules =
        before.keyFormat() == after.keyFormat()
            && before.framed() == after.framed()
            && (before.tombstones() == Tombstones.EVENT) == (after.tombstones() == Tombstones.EVENT)
            && old.columns().stream()
                .allMatch(
                    column -> before.origin(column.name()).equals(after.origin(column.name())));
    if (!sameRules || old.format() != next.format() || wasMisread(old, next)) {
      return false;
    }
    return switch (old.format()) {
      case AVRO ->
          Objects.equals(old.avroSchema(), next.avroSchema())
              || continues(schemaOf(old), schemaOf(next));
      case PROTOBUF -> ProtoChanges.onlyAddFields(messageOf(old), messageOf(next));
      case JSON -> JsonSchemas.keepsLogicalTypes(before.schema(), after.schema());
    };
  }

  /** Release 0.1 aggregated JSON as it was spelt, while the raw table held PostgreSQL's form. */
  private static boolean wasMisread(StreamedSource old, StreamedSource next) {
    return old.decoding().revision() == 1
        && next.decoding().jsonb()
        && next.land()
        && old.columns().stream().anyMatch(column -> holdsJson(column.type()));
  }

  private static boolean holdsJson(SqlType type) {
    return type.kind() == SqlType.Kind.JSON
        || type.fields().stream().anyMatch(field -> holdsJson(field.type()));
  }

  private static boolean continues(Schema before, Schema after) {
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

  static Descriptor messageOf(StreamedSource source) {
    return ProtoFiles.load(Objects.requireNonNull(source.decoding().schema()));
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

  private static AccrueException noSchema(
      ValueSchema.Request request, Supplier<SchemaRegistry> registry) {
    String missing =
        registry.get() + " has no schema under the subject '" + request.subject() + "'";
    return request.format() == Format.JSON
        ? new AccrueException(
                ErrorCode.SOURCE_SCHEMA, "the JSON source has no typed columns, and " + missing)
            .withHelp("list them under 'columns', each with a name and a data_type")
        : new AccrueException(ErrorCode.SOURCE_SCHEMA, missing)
            .withHelp("give the source a schema_file, or 'format: json' and typed columns");
  }
}
