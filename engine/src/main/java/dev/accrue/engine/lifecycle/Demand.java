package dev.accrue.engine.lifecycle;

import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.PlannedFamily;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The families that a stream or a command wants served. A first start, a changed model, a refresh
 * and a repair differ only in why the ledger doesn't meet a demand yet.
 *
 * @param id tells it from the other demands of its process
 * @param refreshed fingerprints of the families that are to be built anew even if they are current
 * @param earlier the generations that existed when that was asked
 * @param failed fingerprints of the families that this demand has given up on
 */
public record Demand(
    long id,
    Kind kind,
    ProjectVersion project,
    List<PlannedFamily> wanted,
    Set<String> refreshed,
    Set<String> earlier,
    Set<String> failed) {

  /** Who asks. */
  public enum Kind {
    /** A stream that has deployed its project. */
    DEPLOY,
    /** A stream that runs what another has deployed. It builds only to repair. */
    FOLLOW,
    /** A command, which runs no more of the stream than it takes to get its families served. */
    COMMAND
  }

  public static Demand ofStream(long id, Kind kind, ProjectVersion project) {
    return new Demand(id, kind, project, project.families(), Set.of(), Set.of(), Set.of());
  }

  public Demand withFailed(Set<String> fingerprints) {
    return new Demand(id, kind, project, wanted, refreshed, earlier, Set.copyOf(fingerprints));
  }

  public boolean isRefreshOf(PlannedFamily family) {
    return refreshed.contains(family.fingerprint());
  }

  /** What serves the family as demanded, or is on its way to. */
  public Optional<FamilyState> metBy(LedgerState ledger, PlannedFamily family) {
    return ledger
        .current(family)
        .filter(
            found ->
                !isRefreshOf(family)
                    || (found.generation().isRefresh()
                        && !earlier.contains(found.generation().id())));
  }

  /** Whether building the family would not undo what someone has deployed since. */
  public boolean mayBuild(LedgerState ledger, PlannedFamily family) {
    if (!ledger.sources().containsKey(family.source())) {
      return false;
    }
    boolean isDeployed = project.isDeployed(ledger);
    return (isDeployed && kind != Kind.FOLLOW)
        || ledger
            .newest(family)
            .map(newest -> newest.planned().meansTheSameAs(family))
            .orElse(isDeployed && !ledger.overlapping(family).isEmpty());
  }
}
