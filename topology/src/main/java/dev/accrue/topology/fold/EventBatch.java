package dev.accrue.topology.fold;

import dev.accrue.schemas.EventDecoder;
import dev.accrue.topology.change.SetAside;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;

/** The records that one poll gave for one source partition. */
public record EventBatch(
    int partition, List<ConsumerRecord<byte[], byte[]>> records, long nextOffset) {
  /** The offset of the event at this position, or just past the end the next offset. */
  long offset(int event) {
    return event == records.size() ? nextOffset : records.get(event).offset();
  }

  /** Hands an event to the decoder, and tells whether that made a row. */
  boolean decode(int event, EventDecoder decoder) {
    ConsumerRecord<byte[], byte[]> record = records.get(event);
    byte[] value = record.value();
    if (value == null) {
      return false;
    }
    Header schema = record.headers().lastHeader(EventDecoder.SCHEMA_HEADER);
    return decoder.add(value, 0, value.length, schema == null ? null : schema.value()) == null;
  }

  SetAside setAside(int event, String reason) {
    ConsumerRecord<byte[], byte[]> record = records.get(event);
    return new SetAside(partition, record.offset(), reason, record.key(), record.value());
  }
}
