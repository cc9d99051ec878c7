package dev.accrue.engine.backfill;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.SourceState;
import java.util.List;

/**
 * A family that is to get a new generation.
 *
 * @param cut the events before these offsets come from the raw table, the others from the topic
 * @param guarded as in {@link dev.accrue.engine.generation.Generation}, and so is {@code mustReach}
 */
public record Order(
    Family family,
    SourceState source,
    Landed landed,
    Offsets cut,
    List<String> guarded,
    Offsets mustReach,
    String reason) {
  /** Whether there are raw events before the cut. */
  public boolean hasHistory() {
    return source.definition().land() && (source.imported() || landed.hasKeptEvents());
  }

  /** The same order, with all that has been landed since taken from the raw table too. */
  public Order after(Landed latest) {
    return source.definition().land()
        ? new Order(family, source, latest, latest.kept(), guarded, mustReach, reason)
        : this;
  }
}
