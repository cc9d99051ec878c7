package dev.accrue.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.model.StreamedSources;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.ProjectOptions;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.rollup.StreamedSource.Format;
import dev.accrue.compiler.rollup.ValueSchema;
import dev.accrue.compiler.source.Decoding;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.schemas.registry.SchemaRegistry;
import dev.accrue.schemas.registry.SchemaText;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.apache.kafka.clients.consumer.ConsumerRecord;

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
    ValueSchema own = SourceSchemas.of(schema);
    return of(Format.AVRO, own.text(), own.columns());
  }

  public static TestSource json(Column... columns) {
    return of(Format.JSON, null, List.of(columns));
  }

  /**
   * The source that a project declares with these settings and columns, in YAML's flow style.
   *
   * @param files names and texts in turn
   */
  public static TestSource declared(String settings, String columns, String... files) {
    return declared(Dialect.DUCKDB, settings, columns, files);
  }

  public static TestSource declared(
      Dialect dialect, String settings, String columns, String... files) {
    Path project = TestDirectories.create("accrue-source");
    TestDirectories.write(project.resolve("dbt_project.yml"), "name: test\nprofile: test");
    TestDirectories.write(project.resolve("accrue.yml"), "dialect: " + dialect.adapterType());
    TestDirectories.write(
        project.resolve("models/sources.yml"),
        "sources: [{name: raw, tables: [{name: events, meta: {accrue: {%s}}, columns: [%s]}]}]"
            .formatted(
                settings.contains("topic")
                    ? settings
                    : "topic: t" + NAMES.incrementAndGet() + ", " + settings,
                columns));
    for (int i = 0; i < files.length; i += 2) {
      TestDirectories.write(project.resolve(files[i]), files[i + 1]);
    }
    Supplier<SchemaRegistry> registry = () -> TestRegistry.shared().client();
    StreamedSources sources =
        new StreamedSources(
            Project.load(ProjectOptions.of(project)),
            request -> SourceSchemas.of(request, registry));
    return new TestSource(sources.of(sources.nodes().get(0)), Dialect.DUCKDB, registry);
  }

  /** A column's declaration, with its {@code meta.accrue}; an empty type is left out. */
  public static String column(String name, String type, String settings) {
    return "{name: %s, %s meta: {accrue: {%s}}},"
        .formatted(name, type.isEmpty() ? "" : "data_type: '" + type + "',", settings);
  }

  private static TestSource of(Format format, String schema, List<Column> columns) {
    TableName table = TableName.of("raw", "events");
    return new TestSource(
        new StreamedSource(
            "raw.events",
            table,
            "events",
            format,
            null,
            schema,
            columns,
            null,
            true,
            false,
            Decoding.FIRST),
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

  /** The rows of a record, all of whose events must be valid, as the text of each value. */
  public List<String> rows(ConsumerRecord<byte[], byte[]> record) {
    EventDecoder decoder = decoder();
    assertThat(TestRecords.add(decoder, record)).isNull();
    return decoder.take().rows().stream().map(List::toString).toList();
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
