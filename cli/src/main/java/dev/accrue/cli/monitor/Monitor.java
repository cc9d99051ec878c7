package dev.accrue.cli.monitor;

import com.google.common.collect.EvictingQueue;
import dev.accrue.cli.console.Words;
import dev.accrue.cli.monitor.Report.State;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.jobs.JobStatus;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.stream.StreamStatus;
import dev.accrue.engine.workspace.Workspace;
import java.io.Closeable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Samples the stream on a thread of its own, so that no reader waits for the warehouse. */
public final class Monitor implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Monitor.class);
  private static final Duration TICK = Duration.ofSeconds(1);
  private static final int KEPT_SAMPLES = 300;
  private static final int KEPT_JOBS = 200;
  private static final int KEPT_DEAD_LETTERS = 8;

  /** Events land in bursts, so the rate is taken over this many samples. */
  private static final int RATE_SAMPLES = 5;

  private record Count(Instant time, long events) {}

  private final Workspace workspace;
  private final Thread thread = new Thread(this::sampleUntilClosed, "monitor");
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Queue<Report.Sample> samples = EvictingQueue.create(KEPT_SAMPLES);
  private final Queue<Count> counts = EvictingQueue.create(RATE_SAMPLES);
  private final Map<String, Arrivals> arrivals = new HashMap<>();
  private long deadLetterCount;
  private volatile Report sampled = Report.starting();
  private volatile boolean started;
  private volatile boolean wanted;

  private Monitor(Workspace workspace) {
    this.workspace = workspace;
  }

  public static Monitor start(Workspace workspace) {
    Monitor monitor = new Monitor(workspace);
    monitor.thread.setDaemon(true);
    monitor.thread.start();
    return monitor;
  }

  /** Says that the stream has finished starting. */
  public void streamStarted() {
    started = true;
  }

  /** Needs no sample, so a probe costs nothing. */
  public State state() {
    if (!started) {
      return State.STARTING;
    }
    return StreamStatus.troubles(workspace).isEmpty() ? State.RUNNING : State.RETRYING;
  }

  public Report report() {
    wanted = true;
    Report last = sampled;
    return last.with(
        state(),
        Stream.concat(StreamStatus.troubles(workspace).stream(), last.troubles().stream())
            .distinct()
            .toList());
  }

  private void sampleUntilClosed() {
    // Where reading the ledger is billed, it is read only for a reader, and once for each publish.
    Dialect dialect = workspace.project().target().dialect();
    boolean free = dialect == Dialect.DUCKDB || dialect == Dialect.POSTGRES;
    Instant due = Instant.MIN;
    try {
      while (!closed.await(TICK.toMillis(), TimeUnit.MILLISECONDS)) {
        if ((free && started) || (wanted && Instant.now().isAfter(due))) {
          wanted = false;
          due = Instant.now().plus(workspace.project().settings().publishInterval());
          trySample();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void trySample() {
    try {
      sampled = sample(StreamStatus.read(workspace), new Jobs(workspace).status(), Instant.now());
    } catch (RuntimeException e) {
      LOG.debug("the stream's status can't be read", e);
      String reason =
          e instanceof AccrueException known ? known.diagnostic().reason() : e.toString();
      sampled =
          sampled.with(state(), started ? List.of("these figures are old: " + reason) : List.of());
    }
  }

  private Report sample(StreamStatus status, List<JobStatus> warehouseJobs, Instant now) {
    List<Report.Rollup> rollups =
        status.tables().stream().map(table -> rollup(table, now)).toList();
    List<Report.Rollup> serving = rollups.stream().filter(Report.Rollup::serving).toList();
    samples.add(
        new Report.Sample(
            now,
            rate(
                new Count(
                    now, status.sources().stream().mapToLong(s -> s.events() + s.invalid()).sum())),
            worst(
                Stream.concat(
                    serving.stream().map(Report.Rollup::lag),
                    status.sources().stream().map(StreamStatus.Source::lag))),
            worst(serving.stream().map(Report.Rollup::freshness))));
    List<String> troubles = new ArrayList<>(status.troubles());
    warehouseJobs.stream()
        .filter(job -> job.phase() == JobStatus.Phase.FAILING)
        .forEach(job -> troubles.add(job.model() + " is failing: " + job.message()));
    return new Report(
        now,
        state(),
        troubles,
        List.copyOf(samples),
        status.sources(),
        rollups,
        warehouseJobs,
        jobs(status, warehouseJobs),
        deadLetters(status));
  }

  private static <T extends Comparable<T>> @Nullable T worst(Stream<@Nullable T> values) {
    return values.filter(Objects::nonNull).max(Comparator.naturalOrder()).orElse(null);
  }

  private @Nullable Double rate(Count count) {
    Count oldest = counts.peek();
    counts.add(count);
    if (oldest == null) {
      return null;
    }
    long millis = Math.max(1, Duration.between(oldest.time(), count.time()).toMillis());
    return Math.max(0, count.events() - oldest.events()) * 1000.0 / millis;
  }

  private Report.Rollup rollup(StreamStatus.Table table, Instant now) {
    Long lag = table.lag();
    Duration freshness =
        lag == null
            ? null
            : arrivals
                .computeIfAbsent(
                    table.generation() + (table.held() ? " " + table.model() : ""),
                    id -> new Arrivals())
                .freshness(now, table.events(), table.events() + lag);
    return new Report.Rollup(
        table.model(),
        table.held() ? "held" : Words.of(table.phase()),
        table.phase() == Phase.SERVING || table.phase() == Phase.BROKEN,
        table.events(),
        lag,
        freshness,
        table.publishedAt(),
        table.bytesBilled(),
        table.setAside());
  }

  private List<Report.Job> jobs(StreamStatus status, List<JobStatus> warehouseJobs) {
    List<Report.Job> jobs = new ArrayList<>(sampled.jobs());
    for (StreamStatus.Table table : status.tables()) {
      StreamStatus.Publish last = table.last();
      if (last != null && table.publishedAt() != null) {
        jobs.add(
            new Report.Job(
                table.publishedAt(),
                table.model(),
                Words.of(last.job()),
                last.rows(),
                last.bytesBilled(),
                last.took()));
      }
    }
    for (JobStatus job : warehouseJobs) {
      JobStatus.Run last = job.last();
      if (last != null) {
        jobs.add(
            new Report.Job(
                last.finishedAt(),
                job.model(),
                last.job(),
                last.rows(),
                last.bytesBilled(),
                Duration.ofMillis(last.millis())));
      }
    }
    return jobs.stream()
        .distinct()
        .sorted(Comparator.comparing(Report.Job::time).reversed())
        .limit(KEPT_JOBS)
        .toList();
  }

  private List<Report.DeadLetter> deadLetters(StreamStatus status) {
    long count =
        status.sources().stream().mapToLong(StreamStatus.Source::invalid).sum()
            + status.tables().stream().mapToLong(StreamStatus.Table::setAside).sum();
    if (count == deadLetterCount) {
      return sampled.deadLetters();
    }
    List<Report.DeadLetter> letters = new ArrayList<>();
    DeadLetters.read(
        workspace.control(),
        null,
        KEPT_DEAD_LETTERS,
        batch ->
            batch
                .rows()
                .forEach(
                    row ->
                        letters.add(
                            new Report.DeadLetter(
                                String.valueOf(row.get(0)),
                                (Long) Objects.requireNonNull(row.get(1)),
                                (Long) Objects.requireNonNull(row.get(2)),
                                String.valueOf(row.get(3))))));
    deadLetterCount = count;
    return letters;
  }

  @Override
  public void close() {
    closed.countDown();
    thread.interrupt();
  }
}
