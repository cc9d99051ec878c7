package dev.accrue.engine.land;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.rollup.StreamedSource;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells a wrong schema, which would turn a whole topic into dead letters, from some bad events. */
final class SchemaWatch {
  private static final int FEWEST_TO_JUDGE = 100;
  private static final double MOST_INVALID = 0.95;

  private final StreamedSource source;
  private final boolean allowInvalid;
  private long seen;
  private long invalid;
  private String example = "";

  SchemaWatch(StreamedSource source, boolean allowInvalid) {
    this.source = source;
    this.allowInvalid = allowInvalid;
  }

  void saw(@Nullable String whyInvalid) {
    seen++;
    if (whyInvalid != null) {
      invalid++;
      example = whyInvalid;
    }
  }

  /** Judges the events since the last judgement, once there are enough of them. */
  Optional<AccrueException> judge() {
    if (allowInvalid || seen < FEWEST_TO_JUDGE) {
      return Optional.empty();
    }
    if (invalid >= seen * MOST_INVALID) {
      return Optional.of(
          new AccrueException(
                  invalid
                      + " of the last "
                      + seen
                      + " events of "
                      + source.name()
                      + " are invalid, so its schema is probably wrong: "
                      + example)
              .withHelp(
                  "correct the source, and these events are read again; or make them dead letters with `accrue stream --allow-invalid`"));
    }
    seen = 0;
    invalid = 0;
    return Optional.empty();
  }
}
