package dev.accrue.engine.publish;

import com.google.common.base.Stopwatch;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.materialize.ModelRunner;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.TableInfo;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Takes a generation from its shadows to the tables. Its predecessors are retired when it is close
 * behind them, and the tables swap once it has passed them, so that no reader sees a total fall.
 */
public final class Handover {
  static final String REBUILD = "`accrue run --full-refresh` rebuilds it from the raw events";

  /** To catch up with a moving predecessor within this time is to be close behind it. */
  private static final Duration CLOSE_BEHIND = Duration.ofSeconds(5);

  private static final int MOST_LAPS = 3;

  private final Workspace workspace;
  private final Control control;
  private final Generation generation;
  private final TypedEntry<Published> entry;
  private final Stopwatch lap = Stopwatch.createStarted();
  private int laps;
  private Offsets mustReach;
  private Offsets target;

  public Handover(Workspace workspace, Control control, Generation generation) {
    this.workspace = workspace;
    this.control = control;
    this.generation = generation;
    entry = control.published(generation);
    mustReach = generation.mustReach();
    target = furthestPredecessor();
  }

  /** Puts the handover off until the generation has read up to these offsets. */
  void waitFor(Offsets offsets) {
    mustReach = mustReach.max(offsets);
    target = target.max(offsets);
  }

  /** Whether moving from the committed offsets to the staged ones would let the handover go on. */
  boolean awaits(Offsets committed, Offsets staged) {
    return staged.reached(target) && !committed.reached(target);
  }

  /** Does the next step that the generation's offsets allow, and says whether it now serves. */
  public boolean tryToServe(Revision<Published> current) {
    Offsets reached = current.value().lowest();
    if (!reached.reached(target)) {
      return false;
    }
    boolean closeBehind = lap.elapsed().compareTo(CLOSE_BEHIND) < 0 || ++laps >= MOST_LAPS;
    lap.reset().start();
    target = furthestPredecessor();
    if (!closeBehind && !reached.reached(target)) {
      return false;
    }
    new HistoryGuard(workspace).requireNothingLost(generation);
    control
        .predecessors(generation)
        .forEach(predecessor -> control.retire(predecessor.generation()));
    target = furthestPredecessor();
    if (!reached.reached(target)) {
      return false;
    }
    finish(entry.move(current, current.value().in(Phase.SWAPPING)));
    return true;
  }

  /** Completes a swap that has begun, also after a crash. */
  Revision<Published> finish(Revision<Published> from) {
    Revision<Published> current = from;
    List<Rollup> rollups = generation.family().rollups();
    if (current.value().phase() == Phase.SWAPPING) {
      List<Ledger.Swap> swaps =
          rollups.stream()
              .map(rollup -> new Ledger.Swap(generation.shadow(rollup).name(), rollup.table()))
              .toList();
      current = entry.swap(swaps, current, current.value().in(Phase.SERVING));
    }
    if (current.value().phase() == Phase.SERVING && current.value().tables().isEmpty()) {
      Jobs jobs = new Jobs(workspace);
      Map<String, String> identities = new TreeMap<>();
      for (Rollup rollup : rollups) {
        workspace
            .project()
            .nodeOf(rollup.table().name())
            .ifPresent(model -> new ModelRunner(workspace).finish(model, true));
        jobs.noteReplaced(rollup.table().name());
        identities.put(rollup.model(), identity(rollup));
      }
      control.refreshView();
      current = entry.move(current, current.value().withTables(identities));
    }
    return current;
  }

  /** Changed keys alone can't keep a table right that someone else has filled. */
  public void requireOwnTables(Published published) {
    for (Rollup rollup : generation.family().rollups()) {
      String own = published.tables().get(rollup.model());
      // A successor retires this generation before it takes the table.
      if (own != null
          && !identity(rollup).equals(own)
          && entry.value().filter(now -> now.phase() == Phase.SERVING).isPresent()) {
        throw new AccrueException(
                "someone else has replaced or dropped "
                    + rollup.table().name()
                    + ", which the stream writes")
            .withHelp(
                "keep `dbt run` off it with the --exclude list that `accrue explain` prints; then "
                    + REBUILD);
      }
    }
  }

  private String identity(Rollup rollup) {
    return workspace
        .warehouse()
        .describe(rollup.table().name())
        .map(TableInfo::identity)
        .orElse("");
  }

  /** Offsets of another topic say nothing about this one. */
  private Offsets furthestPredecessor() {
    return control.predecessors(generation).stream()
        .filter(
            other ->
                other.generation().topicId().equals(generation.topicId())
                    && !other.published().tables().isEmpty())
        .map(other -> other.published().highest())
        .reduce(mustReach, Offsets::max);
  }
}
