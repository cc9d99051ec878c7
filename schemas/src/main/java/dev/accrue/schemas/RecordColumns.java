package dev.accrue.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.source.Decoding.KeyFormat;
import dev.accrue.compiler.source.EpochUnit;
import dev.accrue.compiler.source.Origin;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.avro.AvroResolver;
import dev.accrue.schemas.json.JsonField;
import dev.accrue.schemas.json.JsonRows;
import dev.accrue.schemas.protobuf.ProtoResolver;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import dev.accrue.schemas.value.Moments;
import dev.accrue.schemas.value.Scalars;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** The columns that come from a record's key, its headers, and what Kafka knows of it. */
final class RecordColumns {
  private static final class Filled {
    final String name;
    final int position;
    final Origin origin;
    boolean everFilled;

    Filled(String name, int position, Origin origin) {
      this.name = name;
      this.position = position;
      this.origin = origin;
    }
  }

  private final TopicList topics;
  private final Limits limits;
  private final Scalars scalars;
  private final KeyFormat keyFormat;
  private final List<Filled> columns = new ArrayList<>();

  /** Of a key that has fields, which is first turned into JSON. */
  private final List<JsonField> keyFields = new ArrayList<>();

  private final JsonRows keys;
  private final AvroFormat avro;
  private final ProtobufFormat protobuf;
  private final Vector[] keyAsJson = {new Vector(SqlType.JSON, 1)};

  /** Fills those of {@code row}, from position {@code first} on, that don't come from the value. */
  RecordColumns(
      StreamedSource source,
      List<Column> row,
      int first,
      Limits limits,
      WriterSchemas.Lookup keySchemas) {
    this.limits = limits;
    topics = TopicList.of(source.topic());
    scalars = new Scalars(limits);
    for (int position = first; position < row.size(); position++) {
      Origin origin = source.decoding().origin(row.get(position).name());
      if (origin.part() != Origin.Part.VALUE) {
        columns.add(new Filled(row.get(position).name(), position, origin));
      }
    }
    List<Filled> fromKey =
        columns.stream().filter(column -> column.origin.part() == Origin.Part.KEY).toList();
    KeyFormat given = source.decoding().keyFormat();
    boolean whole = fromKey.stream().allMatch(column -> column.origin.path().isEmpty());
    keyFormat =
        given != null ? given : whole ? KeyFormat.TEXT : KeyFormat.valueOf(source.format().name());
    if (keyFormat != KeyFormat.TEXT && keyFormat != KeyFormat.BINARY) {
      fromKey.forEach(
          column ->
              keyFields.add(
                  new JsonField(column.position, column.origin.path(), column.origin.unit())));
    }
    keys = JsonRows.ofKeys(keyFields, limits);
    avro = new AvroFormat(keySchemas, new AvroResolver(limits)::json);
    ProtoResolver resolver = new ProtoResolver(limits);
    protobuf =
        new ProtobufFormat(
            keySchemas, message -> (in, out) -> out[0].addObject(resolver.json(message, in)));
  }

  boolean isEmpty() {
    return columns.isEmpty();
  }

  List<String> unfilled() {
    return columns.stream()
        .filter(column -> !column.everFilled)
        .map(column -> column.name)
        .toList();
  }

  /** Adds a value to each of its columns' vectors. */
  void fill(ConsumerRecord<byte[], byte[]> record, Vector[] row) {
    if (!keyFields.isEmpty()) {
      fillKeyFields(record, row);
    }
    for (Filled column : columns) {
      Vector out = row[column.position];
      try {
        fill(record, column.origin, out);
      } catch (InvalidValue e) {
        throw e.forColumn(column.name);
      }
      column.everFilled |= !out.isNull(out.size() - 1);
    }
  }

  private void fill(ConsumerRecord<byte[], byte[]> record, Origin origin, Vector out) {
    switch (origin.part()) {
      case KEY -> {
        if (keyFields.isEmpty()) {
          addBytes(record.key(), keyFormat == KeyFormat.BINARY, origin.unit(), out);
        }
      }
      case HEADER -> {
        Header header = record.headers().lastHeader(origin.path().get(0));
        addBytes(header == null ? null : header.value(), false, origin.unit(), out);
      }
      case TIMESTAMP -> {
        if (record.timestamp() < 0) {
          out.addNull();
        } else {
          addNumber(record.timestamp(), EpochUnit.MILLISECONDS, out);
        }
      }
      case TOPIC -> scalars.add(record.topic(), null, out);
      case PARTITION -> addNumber(topics.partition(record.partition()).partition(), null, out);
      case OFFSET -> addNumber(record.offset(), null, out);
      case VALUE -> throw new IllegalStateException();
    }
  }

  private void addNumber(long number, @Nullable EpochUnit unit, Vector out) {
    if (out.type().kind() == Kind.INT64) {
      out.addLong(number);
    } else if (Scalars.isTemporal(out.type())) {
      out.addLong(Moments.ofCount(number, unit, out.type()));
    } else {
      scalars.add(Long.toString(number), null, out);
    }
  }

  private void addBytes(
      byte @Nullable [] bytes, boolean binary, @Nullable EpochUnit unit, Vector out) {
    if (bytes == null) {
      out.addNull();
      return;
    }
    limits.checkEventSize(bytes.length);
    if (out.type().kind() == Kind.BYTES) {
      out.addObject(bytes);
    } else if (binary) {
      addBinary(bytes, unit, out);
    } else if (bytes.length > 0 && bytes[0] == 0) {
      throw new InvalidValue("it is not text; for a key, give the source a 'key_format'");
    } else if (out.type().isNested()) {
      // The checks of nested values are those of JSON events.
      new JsonRows(List.of(new JsonField(0, List.of(), unit)), limits)
          .read(bytes, 0, bytes.length, new Vector[] {out});
    } else {
      scalars.add(limits.text(bytes, 0, bytes.length), unit, out);
    }
  }

  private void addBinary(byte[] bytes, @Nullable EpochUnit unit, Vector out) {
    if (out.type().isFloat() && (bytes.length == Float.BYTES || bytes.length == Double.BYTES)) {
      ByteBuffer buffer = ByteBuffer.wrap(bytes);
      scalars.add(
          Double.toString(bytes.length == Float.BYTES ? buffer.getFloat() : buffer.getDouble()),
          null,
          out);
    } else if (bytes.length == Short.BYTES
        || bytes.length == Integer.BYTES
        || bytes.length == Long.BYTES) {
      addNumber(new BigInteger(bytes).longValue(), unit, out);
    } else {
      throw new InvalidValue("a binary number has 2, 4 or 8 bytes, not " + bytes.length);
    }
  }

  private void fillKeyFields(ConsumerRecord<byte[], byte[]> record, Vector[] row) {
    try {
      byte[] json = keyAsJson(record);
      int prefix = json == null ? 0 : JsonFormat.prefix(json);
      if (json == null || !keys.read(json, prefix, json.length - prefix, row)) {
        keyFields.forEach(field -> row[field.vector()].addNull());
      }
    } catch (InvalidValue e) {
      throw new InvalidValue("the key: " + e.reason());
    }
  }

  private byte @Nullable [] keyAsJson(ConsumerRecord<byte[], byte[]> record) {
    byte[] key = record.key();
    if (key == null) {
      return null;
    }
    limits.checkEventSize(key.length);
    if (keyFormat == KeyFormat.JSON) {
      return key;
    }
    keyAsJson[0].truncate(0);
    if (keyFormat == KeyFormat.AVRO) {
      avro.read(record, key, keyAsJson);
    } else {
      protobuf.read(record, key, keyAsJson);
    }
    return ((String) keyAsJson[0].getObject(0)).getBytes(UTF_8);
  }
}
