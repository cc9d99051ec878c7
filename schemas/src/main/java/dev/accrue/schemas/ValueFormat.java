package dev.accrue.schemas;

import dev.accrue.compiler.type.Vector;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Reads the values of one format. A bad one is an {@link dev.accrue.schemas.value.InvalidValue}.
 */
interface ValueFormat {
  /**
   * Adds a value to the vector of each column that the format fills.
   *
   * @param event the record's value, or a part of it that {@link #split} gave
   * @return false, having added nothing, if the bytes say that there is no value
   */
  boolean read(ConsumerRecord<byte[], byte[]> record, byte[] event, Vector[] out);

  /** As {@link #read}, for an unframed body in the source's own schema. */
  void readOwn(byte[] body, Vector[] out);

  /** The events in a value that {@link #read} has refused; null if it is just one. */
  default @Nullable List<byte[]> split(byte[] value) {
    return null;
  }
}
