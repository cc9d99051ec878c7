package dev.accrue.engine.jobs;

import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Where a model's warehouse job stands.
 *
 * @param job the kind that was planned; the last run may have taken a cheaper one
 * @param pending the noted changes that haven't been applied
 * @param message why it fails or waits, or doesn't run as planned
 */
public record JobStatus(
    String model,
    String job,
    Phase phase,
    long pending,
    @Nullable Run last,
    @Nullable String message) {

  /** This job's status, given that of one of its steps. */
  JobStatus after(JobStatus step) {
    boolean worse = step.phase.compareTo(phase) > 0;
    return new JobStatus(
        model,
        job,
        worse ? step.phase : phase,
        pending + step.pending,
        last,
        worse && step.message != null ? step.message : message);
  }

  /** What the job is doing, from the best to the worst. */
  public enum Phase {
    CURRENT,
    /** It has work, and waits for its turn, its budget or a stream. */
    PENDING,
    /** It has started, and hasn't finished. */
    RUNNING,
    FAILING;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * A run that finished.
   *
   * @param rows those that a whole build wrote; else the new events and changed rows that were
   *     applied
   */
  public record Run(String job, Instant finishedAt, long rows, long millis, long bytesBilled) {}
}
