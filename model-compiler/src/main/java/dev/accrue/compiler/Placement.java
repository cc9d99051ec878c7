package dev.accrue.compiler;

import dev.accrue.compiler.diagnostic.Location;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Where a model runs, and why.
 *
 * @param location what keeps the model out of the stream, if a line does
 * @param job {@code merge}, {@code insert_overwrite}, {@code append}, {@code rebuild}, {@code
 *     as_written}, {@code refresh} or {@code view}; {@code run} where the stream leaves the model
 *     to that command, and {@code none} for an ephemeral model
 * @param reads what one update reads, in words
 * @param notes what else a user should know, such as a dependence on the clock
 */
public record Placement(
    String model,
    RunsIn runsIn,
    String reason,
    @Nullable Location location,
    String job,
    String reads,
    List<String> notes) {
  public Placement {
    notes = List.copyOf(notes);
  }

  /** What computes a model's rows. */
  public enum RunsIn {
    STREAM,
    WAREHOUSE,
    /** An ephemeral model: it is part of each model that reads it. */
    INLINE;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
