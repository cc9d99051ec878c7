package dev.accrue.benchmarks.driver;

import dev.accrue.benchmarks.job.Run;
import dev.accrue.benchmarks.process.AccrueJob;
import dev.accrue.benchmarks.process.DslJob;
import dev.accrue.benchmarks.workload.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/** The things that are timed. Each runs in a new process, from empty state, and is checked. */
enum Job {
  /** Kafka to Kafka. */
  ACCRUE,
  /** {@code accrue stream --until-idle}: into DuckDB, with the raw events landed. */
  ACCRUE_DUCKDB,
  FLINK_HEAP,
  FLINK_ROCKSDB,
  DSL;

  /**
   * @param seconds from the first event to the last commit; for a command, all of it
   */
  record Timing(double seconds, Child.Cost process) {}

  private static final List<String> ACCRUE_HEAP =
      List.of("-Xms1g", "-Xmx1g", "-XX:+UseTransparentHugePages");

  /** The launcher's own. */
  private static final String ACCRUE_TUNING =
      "@" + Cluster.ROOT.resolve("cli/src/main/dist/bin/streaming.options");

  private static final List<String> PEER_OPTIONS =
      List.of(
          "-Xms10g",
          "-Xmx10g",
          "-Xmn3g",
          "-XX:+UseTransparentHugePages",
          "-XX:InlineSmallCode=1000",
          "-XX:FreqInlineSize=100");

  static Job named(String name) {
    return valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_'));
  }

  String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  boolean isPeer() {
    return this != ACCRUE && this != ACCRUE_DUCKDB;
  }

  Timing run(Cluster cluster, Workload workload) throws Exception {
    Path directory = cluster.prepare(workload, true);
    if (this == ACCRUE_DUCKDB) {
      return command(directory, workload, "stream", "--until-idle");
    }
    Child.Cost cost;
    try (Child child = start(cluster, workload, directory)) {
      cost = child.await();
    }
    List<String> result = Files.readAllLines(directory.resolve(Run.RESULT_FILE));
    Map<TopicPartition, Long> ends = new HashMap<>();
    for (String line : result.subList(1, result.size())) {
      String[] fields = line.split(" ", -1);
      ends.put(new TopicPartition(fields[0], Integer.parseInt(fields[1])), Long.valueOf(fields[2]));
    }
    if (isPeer()) {
      new OutputCheck(workload).upserts(cluster.bootstrap(), ends);
    } else {
      new OutputCheck(workload).changes(cluster.bootstrap(), ends, directory);
    }
    return new Timing(Double.parseDouble(result.get(0)), cost);
  }

  private Child start(Cluster cluster, Workload workload, Path directory) throws IOException {
    if (this == ACCRUE || this == DSL) {
      Class<?> main = this == DSL ? DslJob.class : AccrueJob.class;
      return start(cluster, directory, workload.events(), main.getName(), Cluster.CLASS_PATH);
    }
    return start(
        cluster,
        directory,
        workload.events(),
        "dev.accrue.benchmarks.flink.FlinkJob",
        Cluster.ROOT.resolve("benchmarks/flink/target/lib") + "/*",
        workload.peerJob(),
        this == FLINK_HEAP ? "hashmap" : "rocksdb");
  }

  /** Starts a main class with this job's heap, and the arguments of a {@link Run}. */
  Child start(
      Cluster cluster, Path directory, long events, String main, String classPath, String... more)
      throws IOException {
    List<String> options = new ArrayList<>(isPeer() ? List.of() : List.of(ACCRUE_TUNING));
    options.addAll(options());
    options.add("-Djava.io.tmpdir=" + directory);
    List<String> arguments =
        new ArrayList<>(
            List.of(
                cluster.bootstrap(),
                cluster.topic(),
                String.valueOf(events),
                directory.toString()));
    arguments.addAll(List.of(more));
    return new Child(Child.java(options, classPath, main, arguments), directory.resolve("job.log"));
  }

  /** Times one of Accrue's commands, and checks the warehouse after it. */
  static Timing command(Path project, Workload workload, String... arguments)
      throws IOException, InterruptedException {
    Child.Cost cost = launch(project, arguments);
    new OutputCheck(workload).warehouse(project);
    return new Timing(cost.seconds(), cost);
  }

  static Child.Cost launch(Path project, String... arguments)
      throws IOException, InterruptedException {
    ProcessBuilder command = accrue(project, arguments);
    command.environment().put("JAVA_OPTS", String.join(" ", ACCRUE_DUCKDB.options()));
    try (Child child = new Child(command, project.resolve("job.log"))) {
      return child.await();
    }
  }

  /** A command through the launcher, with the launcher's own settings. */
  static ProcessBuilder accrue(Path project, String... arguments) {
    ProcessBuilder command =
        new ProcessBuilder(
            System.getenv().getOrDefault("ACCRUE", Cluster.ROOT.resolve("accrue").toString()));
    command.command().addAll(List.of(arguments));
    return command.directory(project.toFile());
  }

  private List<String> options() {
    Stream<String> given = Stream.of(System.getenv().getOrDefault("JOB_OPTS", "").split(" "));
    return Stream.concat((isPeer() ? PEER_OPTIONS : ACCRUE_HEAP).stream(), given)
        .filter(option -> !option.isEmpty())
        .toList();
  }
}
