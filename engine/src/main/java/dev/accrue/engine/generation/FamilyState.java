package dev.accrue.engine.generation;

import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.TableName;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One family of a generation, and where it stood when the ledger was read. */
public record FamilyState(GenerationState state, int position) {
  public Generation generation() {
    return state.generation();
  }

  public PlannedFamily planned() {
    return generation().families().get(position);
  }

  public List<Rollup> rollups() {
    return planned().family().rollups();
  }

  public Rollup rollupOf(TableName table) {
    return rollups().get(planned().tables().indexOf(table));
  }

  /** What its set-aside events are filed under. */
  public String id() {
    return generation().idOf(position);
  }

  public long setAside() {
    return state.published().setAside().getOrDefault(position, 0L);
  }

  public boolean isReleased() {
    return release().isPresent();
  }

  public Optional<Published.Release> release() {
    return Optional.ofNullable(state.published().released().get(position));
  }

  public Phase phase() {
    return isReleased() ? Phase.RETIRED : state.phase();
  }

  /** Its phase, or the one in which it was released. */
  public Phase lastPhase() {
    return release().map(Published.Release::phase).orElse(state.phase());
  }

  public Optional<Published.Hold> hold(Rollup rollup) {
    Map<Integer, Published.Hold> held = state.published().held();
    return held.isEmpty()
        ? Optional.empty()
        : Optional.ofNullable(held.get(generation().positionOf(rollup)));
  }

  public Optional<Trouble> refusal() {
    return Optional.ofNullable(state.published().refusals().get(position));
  }

  /** No event from these offsets on is in any of its tables. */
  public Offsets highest() {
    return release().map(Published.Release::highest).orElseGet(state.published()::highest);
  }

  /** No event from these offsets on is in the rollup's table. */
  public Offsets highest(Rollup rollup) {
    return hold(rollup).map(Published.Hold::highest).orElseGet(this::highest);
  }

  /** Every event before these offsets is in the rollup's table. */
  public Offsets lowest(Rollup rollup) {
    return Offsets.lowest(hold(rollup).map(Published.Hold::reducers).orElse(reducers()));
  }

  public Instant publishedAt(Rollup rollup) {
    return hold(rollup)
        .map(Published.Hold::at)
        .or(() -> release().map(Published.Release::at))
        .orElse(state.published().at());
  }

  private List<Offsets> reducers() {
    return release().map(Published.Release::reducers).orElse(state.published().reducers());
  }
}
