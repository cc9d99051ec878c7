package dev.accrue.schemas;

import com.google.common.primitives.Bytes;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.rollup.StreamedSource.Format;
import dev.accrue.compiler.source.Origin;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.avro.AvroTypes;
import dev.accrue.schemas.avro.AvroWriter;
import dev.accrue.schemas.json.JsonField;
import dev.accrue.schemas.json.JsonRows;
import dev.accrue.schemas.json.JsonWriter;
import dev.accrue.schemas.protobuf.MessageIndexes;
import dev.accrue.schemas.protobuf.ProtoWriter;
import dev.accrue.schemas.registry.RegisteredSchema;
import dev.accrue.schemas.registry.SchemaRegistry;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Turns rows into the bodies of a source's events, and lets none pass that the stream would set
 * aside. For one thread.
 */
public final class EventEncoder {
  private interface BodyWriter {
    byte[] write(List<Vector> vectors, int row, IntPredicate present);
  }

  private final StreamedSource source;
  private final Supplier<SchemaRegistry> registry;
  private final List<Column> columns;
  private final Limits limits;
  private final @Nullable Schema schema;
  private final boolean narrows;
  private final BodyWriter writer;
  private final RecordDecoder readBack;
  private final byte[] messageIndexes;

  public EventEncoder(StreamedSource source, Supplier<SchemaRegistry> registry, Dialect target) {
    this.source = source;
    this.registry = registry;
    columns = SourceSchemas.valueColumns(source);
    limits = new Limits(target, source.decoding().jsonb());
    schema = source.format() == Format.AVRO ? SourceSchemas.schemaOf(source) : null;
    readBack =
        new RecordDecoder(source, List.of(), limits, registry, UnknownSchemas.AS_THE_REGISTRY_SAYS);
    narrows =
        source.decoding().origins().values().stream()
            .anyMatch(origin -> origin.narrowing() != null);
    writer = writer(source, columns);
    messageIndexes =
        source.format() == Format.PROTOBUF
            ? MessageIndexes.of(SourceSchemas.messageOf(source))
            : new byte[0];
  }

  private static BodyWriter writer(StreamedSource source, List<Column> columns) {
    return switch (source.format()) {
      case AVRO -> {
        AvroWriter avro = new AvroWriter(SourceSchemas.schemaOf(source));
        yield (vectors, row, present) -> avro.write(columns, vectors, row, present);
      }
      case PROTOBUF -> {
        ProtoWriter protobuf = new ProtoWriter(SourceSchemas.messageOf(source));
        yield (vectors, row, present) -> protobuf.write(values(vectors, row));
      }
      case JSON -> {
        // A JSON Schema may allow a field to be missing, and not allow it to be null.
        JsonWriter json =
            new JsonWriter(
                columns,
                JsonFormat.fields(source, columns, Origin.Part.VALUE),
                source.decoding().schema() == null);
        yield (vectors, row, present) -> json.write(values(vectors, row));
      }
    };
  }

  private static List<@Nullable Object> values(List<Vector> vectors, int row) {
    List<@Nullable Object> values = new ArrayList<>(vectors.size());
    vectors.forEach(vector -> values.add(vector.get(row)));
    return values;
  }

  /** Those that make a value. For Avro and Protobuf they are the schema's own. */
  public List<Column> columns() {
    return columns;
  }

  public Limits limits() {
    return limits;
  }

  /** Null unless the events are Avro. */
  public @Nullable Schema schema() {
    return schema;
  }

  /** Whether a JSON object is a body as it is. */
  public boolean writesJson() {
    return source.format() == Format.JSON;
  }

  /** A reader of a file's JSON objects into {@link #columns}. */
  public JsonRows jsonReader(Consumer<String> unknownFields) {
    if (writesJson()) {
      return new JsonRows(
          JsonFormat.fields(source, columns, Origin.Part.VALUE),
          limits,
          source.decoding().schema(),
          unknownFields);
    }
    List<JsonField> fields =
        IntStream.range(0, columns.size())
            .mapToObj(
                at ->
                    new JsonField(
                        at,
                        List.of(columns.get(at).name()),
                        AvroTypes.epochUnit(AvroTypes.field(schema, columns.get(at).name())),
                        true))
            .toList();
    return new JsonRows(fields, limits, null, unknownFields);
  }

  /** What goes before each body. This registers the schema, if it is new. */
  public byte[] prefix() {
    return isFramed() ? Bytes.concat(Framing.prefix(schemaId()), messageIndexes) : new byte[0];
  }

  private boolean isFramed() {
    return writesJson() ? source.decoding().schema() != null : source.decoding().framed();
  }

  /** The file's schema is registered with its documentation, as its other producers would. */
  private int schemaId() {
    Path path = source.schemaFile();
    if (path == null) {
      SchemaRegistry.Version latest =
          registry.get().latest(source.subject()).orElseThrow(this::schemaChanged);
      requireUnchanged(latest.schema());
      return latest.id();
    }
    SchemaFiles.SchemaFile file = SchemaFiles.read(path);
    requireUnchanged(file.schema());
    return file.schema() instanceof RegisteredSchema.Avro avro
        ? registry.get().register(source.subject(), avro.schema())
        : registry.get().register(source.subject(), Objects.requireNonNull(file.document()));
  }

  private void requireUnchanged(RegisteredSchema current) {
    if (!SourceSchemas.isSchemaOf(source, current)) {
      throw schemaChanged();
    }
  }

  private AccrueException schemaChanged() {
    return new AccrueException(
        ErrorCode.REGISTRY, "the schema of " + source.name() + " has just changed; try again");
  }

  /**
   * The body of one row, given a vector for each of {@link #columns}.
   *
   * @param present false for a column that the input lacks, which then gets its default
   * @throws InvalidValue if the row makes no valid event
   */
  public byte[] encode(List<Vector> vectors, int row, IntPredicate present) {
    return check(writer.write(vectors, row, present));
  }

  /** Returns an object that {@link #jsonReader} has read, if it fits the declared types too. */
  public byte[] checkRead(byte[] object) {
    return narrows ? check(object) : object;
  }

  /** Returns a body that is already encoded, or throws {@link InvalidValue}. */
  public byte[] check(byte[] body) {
    limits.checkEventSize(
        body.length + (isFramed() ? Framing.ID_LENGTH + messageIndexes.length : 0));
    readBack.check(body);
    return body;
  }
}
