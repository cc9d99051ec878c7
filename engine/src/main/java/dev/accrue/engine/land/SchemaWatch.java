package dev.accrue.engine.land;

import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Trouble;
import dev.accrue.schemas.EventDecoder;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Tells a wrong schema, which would turn a whole topic into dead letters, from some bad events. */
final class SchemaWatch implements EventDecoder.Listener {
  private static final int FEWEST_TO_JUDGE = 100;
  private static final double MOST_INVALID = 0.95;

  private final String source;
  private final Offsets accepted;
  private long seen;
  private long invalid;
  private String example = "";

  /** Events before the accepted offsets have been judged already. */
  SchemaWatch(String source, Offsets accepted) {
    this.source = source;
    this.accepted = accepted;
  }

  /** Whether it is to be told of this record's events. */
  boolean watches(ConsumerRecord<?, ?> record) {
    return accepted.byPartition().isEmpty() || record.offset() >= accepted.get(record.partition());
  }

  @Override
  public void valid(int index) {
    seen++;
  }

  /** A tombstone says nothing about the schema. */
  @Override
  public void invalid(int index, String reason, byte @Nullable [] event) {
    if (event != null) {
      seen++;
      invalid++;
      example = reason;
    }
  }

  /** Judges the events since the last time that it found nothing, once there are enough of them. */
  Optional<Trouble> judge() {
    if (seen < FEWEST_TO_JUDGE) {
      return Optional.empty();
    }
    if (invalid >= seen * MOST_INVALID) {
      return Optional.of(
          new Trouble(
              "%s is held, as %d of its last %d events are invalid and its schema is probably wrong: %s"
                  .formatted(source, invalid, seen, example),
              "correct the source, and these events are read again; or make them dead letters with `accrue stream --allow-invalid`"));
    }
    seen = 0;
    invalid = 0;
    return Optional.empty();
  }
}
