package dev.accrue.cli.monitor;

import dev.accrue.engine.jobs.JobStatus;
import dev.accrue.engine.stream.StreamStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A running stream at one moment, with its recent past.
 *
 * @param samples oldest first
 * @param jobs newest first, as are the dead letters
 */
public record Report(
    Instant time,
    State state,
    List<String> troubles,
    List<Sample> samples,
    List<StreamStatus.Source> sources,
    List<Rollup> rollups,
    List<JobStatus> warehouseJobs,
    List<Job> jobs,
    List<DeadLetter> deadLetters) {
  static Report starting() {
    return new Report(
        Instant.now(),
        State.STARTING,
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        List.of());
  }

  /** The same figures, with what has gone wrong since. */
  Report with(State newState, List<String> newTroubles) {
    return new Report(
        Instant.now(),
        newState,
        newTroubles,
        samples,
        sources,
        rollups,
        warehouseJobs,
        jobs,
        deadLetters);
  }

  /** What the stream as a whole is doing. */
  public enum State {
    STARTING,
    RUNNING,
    /** It waits for a service that doesn't answer. */
    RETRYING
  }

  /** The rate at which events are read, and the worst lag and freshness of any table. */
  public record Sample(
      Instant time,
      @Nullable Double eventsPerSecond,
      @Nullable Long lag,
      @Nullable Duration freshness) {}

  /**
   * A rollup in one generation.
   *
   * @param freshness how long the oldest event that the table lacks has been in the topic
   */
  public record Rollup(
      String model,
      String phase,
      boolean serving,
      long events,
      @Nullable Long lag,
      @Nullable Duration freshness,
      @Nullable Instant publishedAt,
      long bytesBilled,
      long setAside) {}

  /** A publish or a warehouse job that has finished. */
  public record Job(
      Instant time, String model, String job, long rows, long bytesBilled, Duration took) {}

  /** An event that was set aside, without its bytes. */
  public record DeadLetter(String source, long partition, long offset, String reason) {}
}
