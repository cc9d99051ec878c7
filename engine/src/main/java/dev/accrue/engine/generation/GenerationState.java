package dev.accrue.engine.generation;

import dev.accrue.compiler.rollup.Rollup;
import java.util.List;
import java.util.stream.IntStream;

/** A generation, and where it stood when the ledger was read. */
public record GenerationState(Generation generation, Published published) {
  public String id() {
    return generation.id();
  }

  public Phase phase() {
    return published.phase();
  }

  /** How far it has to read before the next step towards its swap. */
  public Offsets goal() {
    return generation.mustReach().max(published.catchUp().goal());
  }

  public List<FamilyState> families() {
    return IntStream.range(0, generation.families().size())
        .mapToObj(position -> new FamilyState(this, position))
        .toList();
  }

  /** Those that it hasn't released. */
  public List<FamilyState> activeFamilies() {
    return families().stream().filter(family -> !family.isReleased()).toList();
  }

  /** Those of its active families. */
  public List<Rollup> activeRollups() {
    return activeFamilies().stream().flatMap(family -> family.rollups().stream()).toList();
  }

  /** The holds on the tables that it still writes. */
  public List<Published.Hold> holds() {
    return published.held().isEmpty()
        ? List.of()
        : activeFamilies().stream()
            .flatMap(
                family -> family.rollups().stream().flatMap(rollup -> family.hold(rollup).stream()))
            .toList();
  }

  /** For messages. */
  public String models() {
    List<FamilyState> active = activeFamilies();
    return active.isEmpty()
        ? generation.models()
        : PlannedFamily.modelsOf(active.stream().map(FamilyState::planned).toList());
  }
}
