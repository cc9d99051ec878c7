package dev.accrue.engine.stream;

import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.workspace.Workspace;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** What the ledger says about a project's models. Needs no broker. */
public final class Generations {
  private Generations() {}

  /** The models whose tables a stream writes, and which nothing else may. */
  public static Set<String> ownedModels(Workspace workspace) {
    LedgerState ledger = workspace.control().read();
    if (ledger.generations().isEmpty()) {
      return Set.of();
    }
    // A model that the project has taken out of the stream is `run`'s again.
    return workspace.compiled().families().stream()
        .flatMap(family -> family.rollups().stream())
        .filter(
            rollup ->
                ledger.familiesOf(rollup.table().name()).stream()
                    .anyMatch(family -> family.lastPhase().mayHaveWrittenTables()))
        .map(Rollup::model)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  /** The models that the next start would build from the raw events, each with the reason. */
  public static Map<String, String> pendingRebuilds(Workspace workspace) {
    return pendingRebuilds(workspace, workspace.control().read());
  }

  static Map<String, String> pendingRebuilds(Workspace workspace, LedgerState now) {
    LedgerState ledger = asIfDeployed(now, workspace.compiled().sources());
    Map<String, String> pending = new LinkedHashMap<>();
    for (PlannedFamily family : PlannedFamily.allOf(workspace.compiled())) {
      if (ledger.current(family).filter(found -> found.phase() != Phase.BACKFILLING).isEmpty()) {
        family.family().models().forEach(model -> pending.put(model, ledger.whyBuilt(family)));
      }
    }
    return pending;
  }

  /** The ledger with the sources that it knows defined as these are. */
  static LedgerState asIfDeployed(LedgerState ledger, List<StreamedSource> sources) {
    LedgerState next = ledger;
    for (StreamedSource source : sources) {
      LedgerState.Source known = ledger.sources().get(SourceState.keyOf(source));
      if (known != null) {
        next =
            next.withSource(
                new LedgerState.Source(
                    known.state().definedAs(source, Offsets.NONE), known.landed()));
      }
    }
    return next;
  }
}
