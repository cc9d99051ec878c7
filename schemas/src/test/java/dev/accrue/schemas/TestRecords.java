package dev.accrue.schemas;

import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Hands records to a decoder. */
public final class TestRecords {
  private TestRecords() {}

  public static ConsumerRecord<byte[], byte[]> record(byte[] value) {
    return new ConsumerRecord<>("events", 0, 0, null, value);
  }

  /** Adds a record with this value, and returns why it is invalid, or null. */
  public static String add(EventDecoder decoder, byte[] value) {
    return add(decoder, record(value));
  }

  /** Adds a record, and returns a line for each of its invalid events, or null if it has none. */
  public static String add(EventDecoder decoder, ConsumerRecord<byte[], byte[]> record) {
    List<String> reasons = new ArrayList<>();
    decoder.add(
        record,
        new EventDecoder.Listener() {
          @Override
          public void invalid(int index, String reason, byte[] event) {
            reasons.add(reason);
          }
        });
    return reasons.isEmpty() ? null : String.join("\n", reasons);
  }
}
