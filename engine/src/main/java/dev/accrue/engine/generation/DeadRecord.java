package dev.accrue.engine.generation;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.source.Origin;
import dev.accrue.schemas.EventDecoder;
import java.time.Instant;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * An invalid event, with all that it takes to read it again.
 *
 * @param record has the event's own bytes as its value
 * @param index the event's place in the record that the topic had
 * @param isWhole false if the record's headers and time weren't kept
 */
public record DeadRecord(
    ConsumerRecord<byte[], byte[]> record,
    int index,
    String reason,
    Instant recordedAt,
    boolean isWhole) {

  /** One of this record's events, as it has just been found invalid. */
  public static DeadRecord of(
      ConsumerRecord<byte[], byte[]> record, int index, String reason, byte @Nullable [] event) {
    return new DeadRecord(record, index, reason, Instant.now(), true)
        .judgedAnew(index, reason, event);
  }

  public DeadRecord judgedAnew(int newIndex, String newReason, byte @Nullable [] event) {
    ConsumerRecord<byte[], byte[]> own =
        new ConsumerRecord<>(
            record.topic(),
            record.partition(),
            record.offset(),
            record.timestamp(),
            record.timestampType(),
            ConsumerRecord.NULL_SIZE,
            ConsumerRecord.NULL_SIZE,
            record.key(),
            event,
            record.headers(),
            Optional.empty());
    return new DeadRecord(own, newIndex, newReason, recordedAt, isWhole);
  }

  /**
   * A letter without bytes may also stand for events that the topic lost, and a negative partition
   * is a former topic's.
   */
  public boolean canBeReadBy(StreamedSource source) {
    boolean needsWhole =
        source.decoding().origins().values().stream()
            .anyMatch(
                origin -> origin.part() != Origin.Part.VALUE && origin.part() != Origin.Part.KEY);
    return !reason.startsWith(DeadLetters.CUT)
        && (record.value() != null || reason.equals(EventDecoder.TOMBSTONE))
        && ((isWhole && record.partition() >= 0) || !needsWhole);
  }
}
