package dev.accrue.engine.stream;

import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.workspace.Reporter;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Says once when a source or a model is held, and once when that is over, for the log's readers.
 */
final class HoldAnnouncer {
  private Map<String, Diagnostic> announced = Map.of();

  void observe(LedgerState ledger, Reporter reporter) {
    Map<String, Diagnostic> holds = holdsIn(ledger);
    holds.forEach(
        (name, why) -> {
          if (!announced.containsKey(name)) {
            reporter.warn(why);
          }
        });
    announced.keySet().stream()
        .filter(name -> !holds.containsKey(name))
        .forEach(name -> reporter.line(name + " is no longer held"));
    announced = holds;
  }

  private static Map<String, Diagnostic> holdsIn(LedgerState ledger) {
    Map<String, Diagnostic> holds = new LinkedHashMap<>();
    for (LedgerState.Source source : ledger.sources().values()) {
      Landed.Hold hold = source.landed().hold();
      if (hold != null) {
        holds.put(source.state().definition().name(), hold.trouble().asFailure().diagnostic());
      }
    }
    for (FamilyState family :
        ledger.generations().stream().flatMap(state -> state.activeFamilies().stream()).toList()) {
      for (Rollup rollup : family.rollups()) {
        family
            .hold(rollup)
            .map(Published.Hold::reason)
            .ifPresent(reason -> holds.put(rollup.model(), new Diagnostic(reason, null, null)));
      }
    }
    return holds;
  }
}
