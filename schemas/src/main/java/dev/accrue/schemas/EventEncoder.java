package dev.accrue.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.avro.AvroInput;
import dev.accrue.schemas.avro.AvroResolver;
import dev.accrue.schemas.avro.AvroWriter;
import dev.accrue.schemas.avro.RowReader;
import dev.accrue.schemas.json.JsonRows;
import dev.accrue.schemas.registry.SchemaRegistry;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import dev.accrue.schemas.value.RowBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Turns rows into the bodies of a source's events, and lets none pass that the stream would set
 * aside. For one thread.
 */
public final class EventEncoder {
  private final List<Column> columns;
  private final Limits limits;
  private final RowBuffer checked;
  private final @Nullable Schema schema;
  private final @Nullable AvroWriter avro;
  private final Consumer<byte[]> readBack;
  private final Supplier<byte[]> prefix;

  public EventEncoder(StreamedSource source, Supplier<SchemaRegistry> registry, Dialect target) {
    columns = source.columns();
    limits = new Limits(target);
    checked = new RowBuffer(columns, List.of(), limits);
    if (source.format() == StreamedSource.Format.JSON) {
      JsonRows json = new JsonRows(columns, limits);
      schema = null;
      avro = null;
      readBack = body -> json.read(body, 0, body.length, checked.vectors());
      prefix = () -> new byte[0];
      return;
    }
    Schema own = SourceSchemas.schemaOf(source);
    prefix = () -> Framing.prefix(schemaId(source, registry.get()));
    schema = own;
    avro = new AvroWriter(own);
    RowReader reader = new AvroResolver(limits).rows(own, own, checked);
    AvroInput input = new AvroInput();
    readBack =
        body -> {
          input.reset(body, 0, body.length);
          reader.read(input, checked.vectors());
        };
  }

  /** The file's schema is registered with its documentation, as its other producers would. */
  private static int schemaId(StreamedSource source, SchemaRegistry registry) {
    Path file = source.schemaFile();
    Optional<SchemaRegistry.Version> latest =
        file == null ? registry.latest(source.topic()) : Optional.empty();
    Schema current =
        file == null
            ? latest.map(SchemaRegistry.Version::schema).orElse(null)
            : SourceSchemas.read(file);
    if (current == null || !SourceSchemas.of(current).text().equals(source.avroSchema())) {
      throw new AccrueException("the schema of " + source.name() + " has just changed; try again");
    }
    return latest
        .map(SchemaRegistry.Version::id)
        .orElseGet(() -> registry.register(source.topic(), current));
  }

  public List<Column> columns() {
    return columns;
  }

  public Limits limits() {
    return limits;
  }

  /** Null for JSON events. */
  public @Nullable Schema schema() {
    return schema;
  }

  /** What goes before each body. For Avro this registers the schema, if it is new. */
  public byte[] prefix() {
    return prefix.get();
  }

  /**
   * The body of one row, given a vector for each of the source's columns.
   *
   * @param present false for a column that the input lacks, which then gets its default
   * @throws InvalidValue if the row makes no valid event
   */
  public byte[] encode(List<Vector> vectors, int row, IntPredicate present) {
    if (avro != null) {
      return check(avro.write(columns, vectors, row, present));
    }
    List<@Nullable Object> values = new ArrayList<>(vectors.size());
    vectors.forEach(vector -> values.add(vector.get(row)));
    return check(ValueText.format(SqlType.struct(columns), values).getBytes(UTF_8));
  }

  /** Returns a body that is already encoded, or throws {@link InvalidValue}. */
  public byte[] check(byte[] body) {
    limits.checkEventSize(body.length + (avro == null ? 0 : Framing.ID_LENGTH));
    checked.rollBack();
    readBack.accept(body);
    checked.commit();
    return body;
  }
}
