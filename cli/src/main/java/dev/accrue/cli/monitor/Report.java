package dev.accrue.cli.monitor;

import dev.accrue.engine.datatest.TestStatus;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.jobs.JobStatus;
import dev.accrue.engine.stream.StreamStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A running stream at one moment, with its recent past.
 *
 * @param page changes when the stream takes up other files, and an open page has to be loaded again
 * @param isLive false if the figures are older than they should be, as they couldn't be read since
 */
public record Report(
    Instant time,
    String page,
    State state,
    List<String> troubles,
    boolean isLive,
    Figures figures,
    Activity activity) {

  /** What the stream as a whole is doing. */
  public enum State {
    STARTING,
    RUNNING,
    /** It waits for a service that doesn't answer, or a table is held or stopped. */
    RETRYING
  }

  /**
   * What one look at the warehouse and Kafka found.
   *
   * @param samples oldest first
   * @param tables every source and model that the stream feeds, parents first
   */
  public record Figures(
      @Nullable Instant time,
      List<String> troubles,
      List<Sample> samples,
      List<StreamStatus.Source> sources,
      List<Table> tables,
      List<Rollup> rollups,
      List<JobStatus> warehouseJobs,
      List<TestStatus> tests) {
    static final Figures NONE =
        new Figures(
            null, List.of(), List.of(), List.of(), List.of(), List.of(), List.of(), List.of());
  }

  /** The rate at which events are read, and the worst lag and freshness of any table. */
  public record Sample(
      Instant time,
      @Nullable Double eventsPerSecond,
      @Nullable Long lag,
      @Nullable Duration freshness) {}

  /** How far a table can be trusted to be up to date. */
  public enum Condition {
    /** It follows its events, though perhaps with a lag. */
    LIVE,
    /** It doesn't exist yet. */
    BUILDING,
    /** Something above it is held, stopped or failing. */
    STALE,
    HELD,
    STOPPED,
    FAILING
  }

  /**
   * A source, rollup, warehouse job or view.
   *
   * @param freshness how long the oldest event that it lacks has been in the topic
   */
  public record Table(
      String name,
      Condition condition,
      @Nullable String reason,
      @Nullable Duration freshness,
      @Nullable Rebuild rebuild) {}

  /**
   * A table's rebuild that is under way, or else its last one.
   *
   * @param step what it is doing, or {@code done} or {@code failed}
   * @param share how much of the step is done, if that is known
   */
  public record Rebuild(
      String step, @Nullable Double share, @Nullable Instant endedAt, @Nullable String failure) {}

  /** A rollup in one generation; {@code serving} says whether its rows are those in the table. */
  public record Rollup(
      String model,
      String generation,
      Phase phase,
      boolean serving,
      long events,
      @Nullable Long lag,
      @Nullable Duration freshness,
      @Nullable Instant publishedAt,
      long bytesBilled,
      long setAside) {}

  /** The latest of each, newest first. */
  public record Activity(List<Job> jobs, List<DeadLetter> deadLetters) {}

  /** A publish or a warehouse job that has finished. */
  public record Job(
      Instant time, String model, String job, long rows, long bytesBilled, Duration took) {}

  /** An event without its bytes. {@code models} set it aside; with none, it is invalid. */
  public record DeadLetter(
      Instant time,
      String source,
      List<String> models,
      long partition,
      long offset,
      String reason) {}
}
