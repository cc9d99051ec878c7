package dev.accrue.schemas;

import dev.accrue.schemas.json.JsonRows;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import dev.accrue.schemas.value.RowBuffer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** JSON objects, bare or behind the prefix that Confluent's JSON Schema serializer writes. */
final class JsonEventDecoder extends RecordDecoder {
  private final RowBuffer rows;
  private final Limits limits;
  private final JsonRows json;

  JsonEventDecoder(RowBuffer rows, Limits limits) {
    super(rows);
    this.rows = rows;
    this.limits = limits;
    this.json = new JsonRows(rows.columns(), limits);
  }

  @Override
  @Nullable String add(ConsumerRecord<byte[], byte[]> record, byte[] bytes) {
    int length = bytes.length;
    int prefix = length > Framing.ID_LENGTH && bytes[0] == Framing.ID_MAGIC ? Framing.ID_LENGTH : 0;
    try {
      limits.checkEventSize(length);
      json.read(bytes, prefix, length - prefix, rows.vectors());
      rows.commit();
      return null;
    } catch (InvalidValue e) {
      rows.rollBack();
      return e.reason();
    }
  }
}
