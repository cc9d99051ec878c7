package dev.accrue.engine.commit;

import com.google.common.base.Stopwatch;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Work;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** When a writer commits: at the publish interval, within the budget, and at once for a goal. */
public final class Cadence {
  private final StreamContext context;
  private final String job;
  private final String sourceKey;
  private final Stopwatch sinceRound = Stopwatch.createStarted();
  private long charged;

  public Cadence(StreamContext context, String job, String sourceKey) {
    this.context = context;
    this.job = job;
    this.sourceKey = sourceKey;
    charged = context.workspace().warehouse().bytesBilledOnThisThread();
  }

  /**
   * How often an instance looks at the ledger. That is a request to BigQuery or Redshift, and those
   * publish less often anyway.
   */
  public static Duration ledgerInterval(Workspace workspace) {
    Duration half = workspace.project().settings().publishInterval().dividedBy(2);
    return Collections.max(
        List.of(Duration.ofMillis(250), Collections.min(List.of(half, Duration.ofSeconds(5)))));
  }

  /**
   * Whether moving from the committed offsets to the staged ones gives someone what they wait for.
   */
  public boolean reachesGoal(Offsets committed, Offsets staged) {
    Offsets goal = context.goals().get(sourceKey);
    return goal != null && staged.reached(goal) && !committed.reached(goal);
  }

  public boolean intervalHasPassed() {
    return sinceRound
            .elapsed()
            .compareTo(context.workspace().project().settings().publishInterval())
        >= 0;
  }

  /** The interval counts from a round's start, so that a commit's own time doesn't add to it. */
  public void startRound() {
    sinceRound.reset().start();
  }

  public boolean budgetAllows() {
    return context.budget().allows(job);
  }

  /** Charges a commit, and whatever else the writer has billed since the one before. */
  public void billed(Work work) {
    long total = context.workspace().warehouse().bytesBilledOnThisThread();
    context.budget().record(job, Math.max(work.bytesBilled(), total - charged));
    charged = total;
  }
}
