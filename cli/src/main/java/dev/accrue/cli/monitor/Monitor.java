package dev.accrue.cli.monitor;

import com.google.common.collect.EvictingQueue;
import com.google.common.collect.Streams;
import dev.accrue.cli.monitor.Report.State;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.type.Capability;
import dev.accrue.engine.datatest.FreshTests;
import dev.accrue.engine.datatest.TestStatus;
import dev.accrue.engine.jobs.JobStatus;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.stream.StreamStatus;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.topology.stream.IdlePause;
import java.io.Closeable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Samples the stream on a thread of its own, so that no reader waits for the warehouse. */
public final class Monitor implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Monitor.class);
  private static final Duration TICK = Duration.ofSeconds(1);
  private static final Duration WHILE_UNWATCHED = Duration.ofSeconds(10);

  /** How much longer than its interval a sample may take before the last one counts as old. */
  private static final Duration GRACE = Duration.ofSeconds(8);

  private static final int KEPT_SAMPLES = 300;

  /** Events land in bursts, so the rate is taken over this many samples. */
  private static final int RATE_SAMPLES = 5;

  private record Count(Instant time, long events) {}

  /** The files that the stream goes by, and what is worked out from them once. */
  private record Files(Workspace workspace, Jobs jobs, String id) {}

  private final Supplier<Workspace> deployed;
  private final Thread thread = new Thread(this::sampleUntilClosed, "monitor");
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Queue<Report.Sample> samples = EvictingQueue.create(KEPT_SAMPLES);
  private final Queue<Count> counts = EvictingQueue.create(RATE_SAMPLES);
  private final TableWatch tables = new TableWatch();
  private final RecentActivity activity = new RecentActivity();

  private volatile Files files;
  private volatile Report.Figures figures = Report.Figures.NONE;
  private volatile @Nullable String whyUnread;
  private volatile @Nullable Instant samplingSince;
  private volatile boolean started;
  private volatile boolean wanted;

  private Monitor(Supplier<Workspace> deployed) {
    this.deployed = deployed;
    files = read(deployed.get());
  }

  /** {@code deployed} gives another workspace once the stream has taken up other files. */
  public static Monitor start(Supplier<Workspace> deployed) {
    Monitor monitor = new Monitor(deployed);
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
    return StreamStatus.troubles(deployed.get()).isEmpty() ? State.RUNNING : State.RETRYING;
  }

  /** What a page of the project has to be made from, and what tells it from another's. */
  public Map.Entry<String, Workspace> page() {
    Files now = files();
    // A page made during the start says what is still to be built.
    return Map.entry(now.id() + (started ? "" : "-starting"), now.workspace());
  }

  /** With the latest jobs and dead letters of one model or source, or else of all. */
  public Report report(@Nullable String about) {
    wanted = true;
    Instant now = Instant.now();
    Report.Figures last = figures;
    Instant since = samplingSince;
    String failure = whyUnread;
    boolean isLive = failure == null && (since == null || since.plus(GRACE).isAfter(now));
    List<String> troubles =
        Streams.concat(
                StreamStatus.troubles(deployed.get()).stream(),
                isLive ? last.troubles().stream() : Stream.ofNullable(started ? failure : null))
            .distinct()
            .toList();
    return new Report(now, page().getKey(), state(), troubles, isLive, last, activity.of(about));
  }

  private synchronized Files files() {
    Workspace now = deployed.get();
    if (!now.equals(files.workspace())) {
      files = read(now);
    }
    return files;
  }

  private static Files read(Workspace workspace) {
    return new Files(workspace, new Jobs(workspace), UUID.randomUUID().toString());
  }

  private void sampleUntilClosed() {
    // Where reading the ledger is billed, it is read only for a reader, and once for each publish.
    Project project = files.workspace().project();
    boolean free = !project.target().dialect().has(Capability.METERED);
    Duration pace = free ? Duration.ZERO : project.settings().publishInterval();
    Instant last = Instant.EPOCH;
    boolean wasIdle = false;
    try {
      while (!closed.await(TICK.toMillis(), TimeUnit.MILLISECONDS)) {
        Instant now = Instant.now();
        // Nothing changes while the stream is idle, and a scrape must not keep the warehouse awake.
        boolean isIdle = StreamStatus.isIdle(deployed.get());
        wasIdle &= isIdle;
        if ((wanted && !wasIdle && now.isAfter(last.plus(pace)))
            || (free
                && started
                && now.isAfter(
                    last.plus(IdlePause.spread(WHILE_UNWATCHED, figures.sources().size()))))) {
          wanted = false;
          wasIdle = isIdle;
          last = now;
          trySample(now);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void trySample(Instant start) {
    samplingSince = start;
    try {
      figures = sample(files());
      whyUnread = null;
    } catch (RuntimeException e) {
      LOG.debug("the stream's status can't be read", e);
      whyUnread = e instanceof AccrueException known ? known.diagnostic().reason() : e.toString();
    } finally {
      samplingSince = null;
    }
  }

  private Report.Figures sample(Files from) {
    StreamStatus status = StreamStatus.read(from.workspace());
    List<JobStatus> jobs = from.jobs().status();
    Instant now = Instant.now();
    activity.update(from.workspace().control(), status, jobs);
    List<Report.Rollup> rollups = tables.rollups(status, now);
    List<Report.Table> all = tables.tables(from.workspace(), status, rollups, jobs, now);
    samples.add(
        new Report.Sample(
            now,
            rate(
                new Count(
                    now,
                    status.sources().stream()
                        .mapToLong(source -> source.events() + source.invalid())
                        .sum())),
            worst(
                Stream.concat(
                    rollups.stream().filter(Report.Rollup::serving).map(Report.Rollup::lag),
                    status.sources().stream().map(StreamStatus.Source::lag))),
            worst(all.stream().map(Report.Table::freshness))));
    // The stream's own troubles are asked for with each report, so that none is shown after its
    // end.
    List<String> troubles = new ArrayList<>(status.troubles());
    troubles.removeAll(StreamStatus.troubles(from.workspace()));
    jobs.stream()
        .filter(job -> job.phase() == JobStatus.Phase.FAILING)
        .forEach(job -> troubles.add(job.model() + " is failing: " + job.message()));
    List<TestStatus> tests = FreshTests.status(from.workspace());
    tests.stream().filter(TestStatus::fails).forEach(test -> troubles.add(test.finding()));
    return new Report.Figures(
        now, troubles, List.copyOf(samples), status.sources(), all, rollups, jobs, tests);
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

  @Override
  public void close() {
    closed.countDown();
    thread.interrupt();
  }
}
