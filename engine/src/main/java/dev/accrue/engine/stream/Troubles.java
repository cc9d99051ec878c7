package dev.accrue.engine.stream;

import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.Published;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What the ledger says is wrong, which any machine can read. */
final class Troubles {
  private Troubles() {}

  /** A table that has left the project, and so isn't among these, is not waited for. */
  static List<String> in(LedgerState ledger, Set<TableName> streamed) {
    Set<String> troubles = new LinkedHashSet<>();
    for (LedgerState.Source source : ledger.sources().values()) {
      Optional.ofNullable(source.landed().hold())
          .ifPresent(hold -> troubles.add(hold.trouble().toString()));
    }
    for (TableName table : ledger.tables()) {
      ledger
          .writerOf(table)
          .filter(family -> streamed.contains(table))
          .flatMap(family -> of(ledger, family, table))
          .ifPresent(troubles::add);
    }
    return List.copyOf(troubles);
  }

  /** Why a table isn't being kept current, if it isn't. */
  static Optional<String> of(LedgerState ledger, FamilyState family, TableName table) {
    String models = family.planned().models();
    boolean isBeingRebuilt = !ledger.successors(family).isEmpty();
    String outlook =
        isBeingRebuilt
            ? "; it is being rebuilt"
            : family
                .refusal()
                .map(why -> "; " + why)
                .orElse("; a start or a full refresh rebuilds it");
    if (family.lastPhase() == Phase.BROKEN) {
      return Optional.of(models + " has stopped: " + family.state().published().loss() + outlook);
    }
    if ((family.isReleased() || ledger.isOutdated(family.generation())) && !isBeingRebuilt) {
      return Optional.of(models + " is out of date" + outlook);
    }
    return family.hold(family.rollupOf(table)).map(Published.Hold::reason);
  }
}
