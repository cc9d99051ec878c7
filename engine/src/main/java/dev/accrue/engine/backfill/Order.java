package dev.accrue.engine.backfill;

import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.generation.Roster;
import java.util.List;
import java.util.UUID;

/**
 * Families of one source that have been admitted to a new generation.
 *
 * @param refreshed those whose rebuilding someone asked for, and which may so lose history
 * @param cut the events before these offsets come from the raw table, the others from the topic
 * @param guarded as in {@link Generation}, and so is {@code mustReach}
 */
public record Order(
    List<PlannedFamily> families,
    List<PlannedFamily> refreshed,
    LedgerState.Source source,
    Offsets cut,
    List<String> guarded,
    Offsets mustReach,
    int reducers,
    String reason) {

  /** Whether there are raw events before the cut. */
  static boolean hasHistory(LedgerState.Source source) {
    return source.state().definition().land()
        && (source.state().imported() || source.landed().hasKeptEvents());
  }

  /** A generation with a new id, for a process to build. */
  public Generation newGeneration(Roster roster, String builder) {
    String id =
        families.get(0).fingerprint().substring(0, 8)
            + "_"
            + UUID.randomUUID().toString().substring(0, 6);

    return new Generation(
        id,
        roster.applicationId(id),
        families,
        source.state().definition().topic(),
        source.landed().topicId(),
        source.state().history(),
        reducers,
        guarded,
        builder,
        !refreshed.isEmpty(),
        mustReach);
  }
}
