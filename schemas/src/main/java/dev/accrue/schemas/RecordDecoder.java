package dev.accrue.schemas;

import dev.accrue.compiler.type.Batch;
import dev.accrue.schemas.value.RowBuffer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** What is the same for every format: finding the events in a record, and where they stood. */
abstract class RecordDecoder implements EventDecoder {
  private final RowBuffer rows;

  RecordDecoder(RowBuffer rows) {
    this.rows = rows;
  }

  abstract @Nullable String add(ConsumerRecord<byte[], byte[]> record, byte[] bytes);

  @Override
  public void add(ConsumerRecord<byte[], byte[]> record, Listener listener) {
    byte[] value = record.value();
    if (value == null) {
      listener.invalid(0, "the record has no value (a tombstone)", null);
      return;
    }
    String reason = add(record, value);
    if (reason == null) {
      rows.place(record.partition(), record.offset(), 0);
      listener.valid(0);
    } else {
      listener.invalid(0, reason, value);
    }
  }

  @Override
  public Batch take() {
    return rows.take();
  }
}
