package dev.accrue.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.rollup.StreamedSource.AvroSchema;
import dev.accrue.compiler.rollup.StreamedSource.Format;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.schemas.registry.SchemaRegistry;
import dev.accrue.schemas.registry.SchemaText;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.avro.Schema;

/** A source with its decoders, and schemas written with single quotes. */
public record TestSource(StreamedSource source, Dialect target, Supplier<SchemaRegistry> registry) {
  private static final AtomicInteger NAMES = new AtomicInteger();

  public static Schema schema(String json) {
    return new SchemaText().parse(json.replace('\'', '"'));
  }

  /** A record called Event with these fields. */
  public static Schema event(String fields) {
    return schema("{'type':'record','name':'Event','fields':[" + fields + "]}");
  }

  /** A record called Event with one field, v. */
  public static Schema holding(String type) {
    return event("{'name':'v','type':" + type + "}");
  }

  public static String logical(String type, String name) {
    return "{'type':'" + type + "','logicalType':'" + name + "'}";
  }

  public static TestSource avro(Schema schema) {
    AvroSchema own = SourceSchemas.of(schema);
    return of(Format.AVRO, own.text(), own.columns());
  }

  public static TestSource json(Column... columns) {
    return of(Format.JSON, null, List.of(columns));
  }

  private static TestSource of(Format format, String schema, List<Column> columns) {
    TableName table = TableName.of("raw", "events");
    return new TestSource(
        new StreamedSource(
            "raw.events", table, "events", format, null, schema, columns, null, true, false),
        Dialect.DUCKDB,
        () -> TestRegistry.shared().client());
  }

  /** An event from Avro's own writer, its schema registered with no regard to compatibility. */
  public static byte[] written(Schema schema, Object datum) {
    return TestRegistry.frame(register(schema), TestRegistry.body(schema, datum));
  }

  public static byte[] writtenRecord(Schema schema, Object... values) {
    return written(schema, TestRegistry.record(schema, values));
  }

  public static int register(Schema schema) {
    return TestRegistry.shared().client().register("writer-" + NAMES.incrementAndGet(), schema);
  }

  public TestSource on(Dialect other) {
    return new TestSource(source, other, registry);
  }

  public TestSource with(SchemaRegistry other) {
    return new TestSource(source, target, () -> other);
  }

  public EventDecoder decoder() {
    return EventDecoders.create(source, source.columns(), registry, target);
  }

  public EventEncoder encoder() {
    return new EventEncoder(source, registry, target);
  }

  public List<Object> read(String json) {
    return read(json.replace('\'', '"').getBytes(UTF_8));
  }

  public List<Object> read(byte[] event) {
    assertThat(refusal(event)).isNull();
    EventDecoder decoder = decoder();
    TestRecords.add(decoder, event);
    return decoder.take().row(0);
  }

  public String refusal(String json) {
    return refusal(json.replace('\'', '"').getBytes(UTF_8));
  }

  /** Why an event is invalid, which must not depend on the columns that are kept. */
  public String refusal(byte[] event) {
    EventDecoder decoder = decoder();
    String reason = TestRecords.add(decoder, event);
    assertThat(decoder.take().size()).isEqualTo(reason == null ? 1 : 0);
    EventDecoder counter = EventDecoders.create(source, List.of(), registry, target);
    assertThat(TestRecords.add(counter, event)).isEqualTo(reason);
    return reason;
  }
}
