package dev.accrue.benchmarks.process;

import dev.accrue.benchmarks.job.Run;
import dev.accrue.compiler.type.Batch;
import dev.accrue.engine.stream.StreamOptions;
import dev.accrue.engine.stream.StreamService;
import dev.accrue.engine.workspace.Workspace;
import java.nio.file.Files;
import java.util.Map;
import java.util.TreeMap;

/**
 * The whole stream, and a reader that notes when each probe's row appears. They share a process
 * because no other can open the DuckDB file. The run's events are the probes to wait for.
 */
public final class LatencyJob {
  /** Probes are likes by users from this id on, each of whom likes once. */
  public static final long FIRST_PROBE = 1_000_000_000;

  public static final String READY_FILE = "ready";

  private LatencyJob() {}

  public static void main(String[] arguments) throws Exception {
    Run run = new Run(arguments);
    try (LocalServices services = new LocalServices(run.directory);
        StreamService stream = StreamService.start(services.workspace(), StreamOptions.DEFAULT)) {
      Workspace workspace = services.workspace();
      stream.awaitIdle();
      Files.createFile(run.directory.resolve(READY_FILE));
      Map<Long, Long> seenMillis = new TreeMap<>();
      while (seenMillis.size() < run.events) {
        Batch probes =
            workspace
                .warehouse()
                .query("select user_id from likes_total where user_id >= " + FIRST_PROBE);
        long now = System.currentTimeMillis();
        probes.rows().forEach(row -> seenMillis.putIfAbsent((Long) row.get(0), now));
        Thread.sleep(100);
      }
      stream.awaitIdle();
      Files.write(
          run.directory.resolve(Run.RESULT_FILE),
          seenMillis.values().stream().map(String::valueOf).toList());
    }
    System.exit(0);
  }
}
