package dev.accrue.engine.stream;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.Published;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;

/** Tells from the ledger whether all that the topics held at some moment has been dealt with. */
final class CatchUp {
  private final Map<String, Offsets> ends;
  private final BiFunction<LedgerState, FamilyState, Optional<RuntimeException>> whyNotRebuilt;
  private final List<RuntimeException> problems = new ArrayList<>();

  /**
   * @param ends by source key
   * @param whyNotRebuilt for a family that needs a rebuild, why none is coming
   */
  CatchUp(
      Map<String, Offsets> ends,
      BiFunction<LedgerState, FamilyState, Optional<RuntimeException>> whyNotRebuilt) {
    this.ends = ends;
    this.whyNotRebuilt = whyNotRebuilt;
  }

  /** Whether every table has either reached the ends or is stopped for a known reason. */
  boolean isOver(LedgerState ledger) {
    problems.clear();
    boolean isOver = true;
    for (LedgerState.Source source : ledger.sources().values()) {
      Offsets end = ends.getOrDefault(source.state().key(), Offsets.NONE);
      Optional<AccrueException> held = whyHeld(source.landed(), end);
      held.ifPresent(problems::add);
      isOver &=
          held.isPresent()
              || (source.landed().position().reached(end)
                  && source.state().extension() == null
                  && ledger.generations().stream()
                      .filter(state -> state.generation().source().equals(source.state().key()))
                      .flatMap(state -> state.activeFamilies().stream())
                      .allMatch(family -> isOver(ledger, family, end)));
    }
    return isOver;
  }

  boolean hasNoProblem() {
    return problems.isEmpty();
  }

  /** Throws for the first table that is stopped, by the ledger that was last looked at. */
  void requireNoProblem() {
    if (!problems.isEmpty()) {
      throw problems.get(0);
    }
  }

  /** A hold that hasn't seen all events up to the goal may still end by itself. */
  static Optional<AccrueException> whyHeld(Landed landed, Offsets goal) {
    return Optional.ofNullable(landed.hold())
        .filter(hold -> hold.upTo().reached(goal))
        .map(hold -> hold.trouble().asFailure());
  }

  private boolean isOver(LedgerState ledger, FamilyState family, Offsets end) {
    if (family.phase() == Phase.BACKFILLING) {
      // Someone's refresh may take hours, and the tables are current meanwhile.
      return ledger.predecessors(family).stream()
          .anyMatch(old -> old.phase() == Phase.SERVING && !ledger.isOutdated(old.generation()));
    }
    if (family.phase() == Phase.BROKEN || ledger.isOutdated(family.generation())) {
      Optional<RuntimeException> stuck =
          ledger.successors(family).isEmpty()
              ? whyNotRebuilt.apply(ledger, family)
              : Optional.empty();
      stuck.ifPresent(problems::add);
      return stuck.isPresent();
    }
    if (family.phase() != Phase.SERVING || !family.state().published().lowest().reached(end)) {
      return false;
    }
    for (Published.Hold hold :
        family.rollups().stream().flatMap(rollup -> family.hold(rollup).stream()).toList()) {
      if (hold.reason() == null) {
        return false;
      }
      problems.add(
          new AccrueException(ErrorCode.HELD, hold.reason())
              .withHelp(
                  "its table stays as it was until later events mend the row; or cast to a wider type or guard the expression"));
    }
    return true;
  }
}
