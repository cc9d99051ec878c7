package dev.accrue.topology.fold;

import dev.accrue.schemas.EventDecoder;
import dev.accrue.topology.change.SetAside;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * The records that one poll gave for one source partition.
 *
 * @param fromOffset where the poll began. Transaction markers, aborted events and compaction leave
 *     offsets without a record, so that may be before the first one
 */
public record EventBatch(
    int partition, long fromOffset, List<ConsumerRecord<byte[], byte[]>> records, long nextOffset) {
  /** Where a range that starts with the event at this position begins. */
  long start(int event) {
    return event == 0 ? fromOffset : end(event);
  }

  /** Where a range that stops before the event at this position ends. */
  long end(int event) {
    return event == records.size() ? nextOffset : records.get(event).offset();
  }

  /** Hands a range of the records to the decoder, and tells where each of its rows came from. */
  RowOrigins decode(int from, int to, EventDecoder decoder) {
    RowOrigins origins = new RowOrigins(to - from);
    for (int record = from; record < to; record++) {
      origins.startRecord(record);
      decoder.add(records.get(record), origins);
    }
    return origins;
  }

  SetAside setAside(int family, int position, int index, String reason) {
    ConsumerRecord<byte[], byte[]> record = records.get(position);
    return new SetAside(
        family, partition, record.offset(), index, reason, record.key(), record.value());
  }
}
