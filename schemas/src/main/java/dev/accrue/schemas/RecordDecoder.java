package dev.accrue.schemas;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.source.Decoding.Tombstones;
import dev.accrue.compiler.source.Narrowing;
import dev.accrue.compiler.source.Origin;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.avro.AvroResolver;
import dev.accrue.schemas.protobuf.ProtoResolver;
import dev.accrue.schemas.registry.SchemaRegistry;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import dev.accrue.schemas.value.Narrowings;
import dev.accrue.schemas.value.RowBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * What is the same for every format: finding the events in a record, and making a row of each. For
 * Avro and Protobuf a row is the schema's columns, and then each column that has an origin.
 */
public final class RecordDecoder implements EventDecoder {
  private record Narrowed(String name, int position, Narrowing narrowing) {}

  private final Tombstones tombstones;
  private final Limits limits;
  private final RowBuffer rows;
  private final ValueFormat format;
  private final PathColumn[] paths;
  private final RecordColumns recordColumns;
  private final int[] valuePositions;
  private final List<Narrowed> narrowed = new ArrayList<>();
  private long events;

  RecordDecoder(
      StreamedSource source,
      List<Column> kept,
      Limits limits,
      Supplier<SchemaRegistry> registry,
      UnknownSchemas unknown) {
    this.limits = limits;
    tombstones = source.decoding().tombstones();
    boolean json = source.format() == StreamedSource.Format.JSON;
    List<Column> schema = json ? List.of() : SourceSchemas.valueColumns(source);
    List<Column> row = new ArrayList<>(schema);
    source.columns().stream()
        .filter(column -> json || source.decoding().origins().containsKey(column.name()))
        .forEach(row::add);
    rows = new RowBuffer(row, kept, limits);
    valuePositions =
        IntStream.range(0, row.size())
            .filter(
                at ->
                    at < schema.size()
                        || source.decoding().origin(row.get(at).name()).part() == Origin.Part.VALUE)
            .toArray();
    paths =
        Arrays.stream(valuePositions)
            .filter(at -> !json && at >= schema.size())
            .mapToObj(
                at ->
                    new PathColumn(
                        row.get(at),
                        at,
                        source.decoding().origin(row.get(at).name()),
                        schema,
                        limits))
            .toArray(PathColumn[]::new);
    for (int at = schema.size(); at < row.size(); at++) {
      Narrowing narrowing = source.decoding().origin(row.get(at).name()).narrowing();
      if (narrowing != null) {
        narrowed.add(new Narrowed(row.get(at).name(), at, narrowing));
      }
    }
    recordColumns =
        new RecordColumns(
            source, row, schema.size(), limits, new WriterSchemas.Lookup(true, registry, unknown));
    format = format(source, schema, new WriterSchemas.Lookup(false, registry, unknown));
  }

  private ValueFormat format(
      StreamedSource source, List<Column> schema, WriterSchemas.Lookup lookup) {
    IntPredicate needed =
        at -> rows.keeps(at) || Arrays.stream(paths).anyMatch(path -> path.input() == at);
    return switch (source.format()) {
      case JSON -> new JsonFormat(source, limits);
      case AVRO -> {
        var own = SourceSchemas.schemaOf(source);
        yield AvroFormat.ofValues(
            lookup, own, writer -> new AvroResolver(limits).rows(writer, own, schema, needed));
      }
      case PROTOBUF -> {
        var own = SourceSchemas.messageOf(source);
        yield ProtobufFormat.ofValues(
            lookup,
            own,
            source.decoding().framed(),
            writer -> new ProtoResolver(limits).rows(writer, own, needed));
      }
    };
  }

  @Override
  public void add(ConsumerRecord<byte[], byte[]> record, Listener listener) {
    addPart(record, 0, listener);
  }

  /** As {@link #add}, for a record that has only the part of a value from this event on. */
  public void addPart(ConsumerRecord<byte[], byte[]> record, int first, Listener listener) {
    byte[] value = record.value();
    InvalidValue problem = add(record, value, first, listener);
    if (problem == null) {
      return;
    }
    List<byte[]> parts = null;
    try {
      if (value != null) {
        limits.checkEventSize(value.length);
        parts = format.split(value);
      }
    } catch (InvalidValue e) {
      problem = e;
    }
    if (parts == null) {
      listener.invalid(first, problem.reason(), value);
      return;
    }
    for (int index = 0; index < parts.size(); index++) {
      InvalidValue own = add(record, parts.get(index), first + index, listener);
      if (own != null) {
        listener.invalid(first + index, own.reason(), parts.get(index));
      }
    }
  }

  /** Adds one event's row, if it makes one, or else returns what is wrong with it. */
  private @Nullable InvalidValue add(
      ConsumerRecord<byte[], byte[]> record,
      byte @Nullable [] event,
      int index,
      Listener listener) {
    boolean committed = false;
    try {
      if (fill(record, event, rows.vectors())) {
        narrow(rows.vectors());
        rows.commit();
        committed = true;
      }
    } catch (InvalidValue e) {
      return e;
    } finally {
      if (!committed) {
        rows.rollBack();
      }
    }
    if (committed) {
      events++;
      rows.place(record.partition(), record.offset(), index);
      listener.valid(index);
    }
    return null;
  }

  private boolean fill(
      ConsumerRecord<byte[], byte[]> record, byte @Nullable [] event, Vector[] row) {
    // The key comes first: if its schema can't be had, no event of the record has been added yet.
    if (!recordColumns.isEmpty() && (event != null || tombstones == Tombstones.EVENT)) {
      recordColumns.fill(record, row);
    }
    if (event != null) {
      limits.checkEventSize(event.length);
      if (format.read(record, event, row)) {
        fillPaths(row);
        return true;
      }
    }
    if (tombstones == Tombstones.DEAD_LETTER) {
      throw new InvalidValue(TOMBSTONE);
    }
    for (int position : valuePositions) {
      row[position].addNull();
    }
    return tombstones == Tombstones.EVENT;
  }

  private void narrow(Vector[] row) {
    for (int i = 0; i < narrowed.size(); i++) {
      Narrowed column = narrowed.get(i);
      try {
        // A body that is only being checked has no key and no headers.
        if (row[column.position].size() > 0) {
          Narrowings.apply(column.narrowing, row[column.position]);
        }
      } catch (InvalidValue e) {
        throw e.forColumn(column.name);
      }
    }
  }

  private void fillPaths(Vector[] row) {
    for (PathColumn path : paths) {
      path.fill(row);
    }
  }

  /** Throws {@link InvalidValue} unless an unframed body in the source's own schema is valid. */
  void check(byte[] body) {
    try {
      format.readOwn(body, rows.vectors());
      fillPaths(rows.vectors());
      narrow(rows.vectors());
      rows.checkRow();
    } finally {
      rows.rollBack();
    }
  }

  @Override
  public Batch take() {
    return rows.take();
  }

  @Override
  public Coverage coverage() {
    Coverage ofValue = format instanceof JsonFormat json ? json.coverage(events) : Coverage.NONE;
    return new Coverage(
        events,
        ofValue.emptyEvents(),
        Stream.concat(ofValue.unfilledColumns().stream(), recordColumns.unfilled().stream())
            .toList(),
        ofValue.unknownFields());
  }
}
