package dev.accrue.benchmarks.driver;

import dev.accrue.benchmarks.job.Run;
import dev.accrue.benchmarks.process.LatencyJob;
import dev.accrue.benchmarks.workload.Likes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** From produce to visible in DuckDB, at a steady rate, measured on one like in a thousand. */
final class Latency {
  private static final int EVENTS_A_SECOND = 50_000;
  private static final int PROBE_EVERY = 1_000;
  private static final int PACE_EVERY = 100;

  /** The first part of the run is left out, as the JVM is still compiling. */
  private static final double WARM_UP_SHARE = 0.2;

  private long startMillis;

  private Latency() {}

  static void run(Cluster cluster, int events) throws Exception {
    new Latency().measure(cluster, events);
  }

  private void measure(Cluster cluster, int events) throws Exception {
    Likes likes =
        new Likes(Likes.Keys.SKEWED, events, 1, false)
            .withProbes(PROBE_EVERY, LatencyJob.FIRST_PROBE);
    int probes = events / PROBE_EVERY;
    cluster.newTopic();
    Path project = cluster.prepare(likes, true);
    try (Child stream =
        Job.ACCRUE.start(
            cluster, project, probes, LatencyJob.class.getName(), Cluster.CLASS_PATH)) {
      while (!Files.exists(project.resolve(LatencyJob.READY_FILE))) {
        stream.requireAlive();
        Thread.sleep(100);
      }
      cluster.produce(likes, 5, this::pace);
      stream.await();
    }
    new OutputCheck(likes).warehouse(project);
    List<String> seen = Files.readAllLines(project.resolve(Run.RESULT_FILE));
    // From when each was due, so that a producer that falls behind can't flatter the result.
    double[] seconds =
        IntStream.range((int) (probes * WARM_UP_SHARE), probes)
            .mapToDouble(i -> (Long.parseLong(seen.get(i)) - due((i + 1) * PROBE_EVERY - 1)) / 1e3)
            .sorted()
            .toArray();
    Results results = new Results("From produce to visible in DuckDB, at 50,000 events a second");
    results.figure("median, seconds", seconds[seconds.length / 2]);
    results.figure("99th percentile, seconds", seconds[seconds.length * 99 / 100]);
    results.figure("longest, seconds", seconds[seconds.length - 1]);
    results.print();
  }

  private boolean pace(int event) {
    if (event == 0) {
      startMillis = System.currentTimeMillis();
    }
    while (event % PACE_EVERY == 0 && System.currentTimeMillis() < due(event + PACE_EVERY)) {
      LockSupport.parkNanos(1_000_000);
    }
    return true;
  }

  private long due(int event) {
    return startMillis + event * 1000L / EVENTS_A_SECOND;
  }
}
