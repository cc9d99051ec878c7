package dev.accrue.schemas;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.source.Origin;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.json.JsonBatches;
import dev.accrue.schemas.json.JsonField;
import dev.accrue.schemas.json.JsonRows;
import dev.accrue.schemas.value.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** JSON objects, bare or behind the prefix that Confluent's JSON Schema serializer writes. */
final class JsonFormat implements ValueFormat {
  private static final int MAX_UNKNOWN_FIELDS = 50;

  private final List<Column> columns;
  private final List<JsonField> fields;
  private final JsonRows json;
  private final Set<String> unknownFields = new TreeSet<>();
  private long emptyEvents;

  JsonFormat(StreamedSource source, Limits limits) {
    columns = source.columns();
    fields = fields(source, columns, Origin.Part.VALUE);
    json =
        new JsonRows(
            fields,
            limits,
            source.decoding().schema(),
            name -> {
              if (unknownFields.size() < MAX_UNKNOWN_FIELDS) {
                unknownFields.add(name);
              }
            });
  }

  /** What those of the columns take that come from one part of the record. */
  static List<JsonField> fields(StreamedSource source, List<Column> columns, Origin.Part part) {
    List<JsonField> fields = new ArrayList<>();
    for (int position = 0; position < columns.size(); position++) {
      Origin origin = source.decoding().origin(columns.get(position).name());
      if (origin.part() == part) {
        fields.add(new JsonField(position, origin.path(), origin.unit()));
      }
    }
    return fields;
  }

  /** How many bytes stand before the JSON. */
  static int prefix(byte[] bytes) {
    return bytes.length > Framing.ID_LENGTH && bytes[0] == Framing.ID_MAGIC ? Framing.ID_LENGTH : 0;
  }

  @Override
  public boolean read(ConsumerRecord<byte[], byte[]> record, byte[] event, Vector[] out) {
    int prefix = prefix(event);
    boolean hasValue = json.read(event, prefix, event.length - prefix, out);
    if (hasValue && !json.lastHadAny() && !fields.isEmpty()) {
      emptyEvents++;
    }
    return hasValue;
  }

  @Override
  public void readOwn(byte[] body, Vector[] out) {
    json.read(body, 0, body.length, out);
  }

  @Override
  public @Nullable List<byte[]> split(byte[] value) {
    return JsonBatches.split(value, prefix(value));
  }

  Coverage coverage(long events) {
    return new Coverage(
        events,
        emptyEvents,
        IntStream.range(0, fields.size())
            .filter(field -> !json.everHad(field))
            .mapToObj(field -> columns.get(fields.get(field).vector()).name())
            .toList(),
        List.copyOf(unknownFields));
  }
}
