package dev.accrue.engine.worker;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.cost.Budget;
import java.time.Duration;

/** When a writer commits: at the publish interval, within the budget, and at once for a goal. */
public final class Cadence {
  /** What the writers of one instance share. */
  public record Limits(Duration interval, Budget budget, Goals goals, Idleness idleness) {
    public Limits(Duration interval, Budget budget, Goals goals) {
      this(interval, budget, goals, new Idleness(interval));
    }
  }

  private final Limits limits;
  private final Warehouse warehouse;
  private final String job;
  private final String source;
  private final Stopwatch sinceRound = Stopwatch.createStarted();
  private long charged;

  /** For the calling thread. {@code job} is what the budget knows the writer by. */
  public Cadence(Limits limits, Warehouse warehouse, String job, String source) {
    this.limits = limits;
    this.warehouse = warehouse;
    this.job = job;
    this.source = source;
    charged = warehouse.bytesBilledOnThisThread();
  }

  /**
   * How often an instance looks at the ledger. That is a request to BigQuery or Redshift, and those
   * publish less often anyway.
   */
  public static Duration ledgerInterval(Duration publishInterval) {
    return Comparators.max(
        Duration.ofMillis(250),
        Comparators.min(publishInterval.dividedBy(2), Duration.ofSeconds(5)));
  }

  /**
   * Whether moving from the committed offsets to the staged ones gives someone what they wait for.
   */
  public boolean reachesGoal(Offsets committed, Offsets staged) {
    return limits.goals().isMetBy(source, committed, staged);
  }

  /** Whether the warehouse is to be left alone, unless there is something to write. */
  public boolean isIdle() {
    return limits.idleness().isIdle();
  }

  public boolean intervalHasPassed() {
    return sinceRound.elapsed().compareTo(limits.interval()) >= 0;
  }

  /** The interval counts from a round's start, so that a commit's own time doesn't add to it. */
  public void startRound() {
    sinceRound.reset().start();
  }

  public boolean budgetAllows() {
    return limits.budget().allows(job);
  }

  /** Charges a commit, and whatever else the writer has billed since the one before. */
  public void billed(Work work) {
    long total = warehouse.bytesBilledOnThisThread();
    limits.budget().record(job, Math.max(work.bytesBilled(), total - charged));
    charged = total;
  }
}
