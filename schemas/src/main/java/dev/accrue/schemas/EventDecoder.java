package dev.accrue.schemas;

import dev.accrue.compiler.type.Batch;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Collects a source's events into a batch, and is the one test of what a valid event is: it checks
 * every field, whichever columns it keeps. For one thread.
 */
public interface EventDecoder {
  /** Why a record without a value is invalid, where it is. */
  String TOMBSTONE = "the record has no value (a tombstone)";

  /**
   * Hears of a record's events in their order. Most records hold one, whose index is 0. A tombstone
   * holds none, and a JSON array one for each element.
   */
  interface Listener {
    /** The event is the batch's next row. */
    default void valid(int index) {}

    /** The event made no row. Its bytes are the record's value, or its own part of that. */
    default void invalid(int index, String reason, byte @Nullable [] event) {}
  }

  /**
   * Adds a row for each valid event of the record. A registry that can't answer is never an event's
   * fault: that throws, and adds nothing.
   */
  void add(ConsumerRecord<byte[], byte[]> record, Listener listener);

  /** The rows added since the last call. */
  Batch take();

  /** Of all events so far. */
  default Coverage coverage() {
    return Coverage.NONE;
  }
}
