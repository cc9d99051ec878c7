package dev.accrue.cli.command;

import dev.accrue.cli.console.Words;
import dev.accrue.engine.datatest.DataTest;
import dev.accrue.engine.datatest.FreshTests;
import dev.accrue.engine.datatest.TestStatus;
import dev.accrue.engine.jobs.JobStatus;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.stream.StreamStatus;
import dev.accrue.engine.workspace.Workspace;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "status",
    description = "Shows each source's and table's lag, freshness and last job.",
    footer = {"  accrue status", "  accrue status --format json"})
final class StatusCommand extends ProjectCommand {
  private record Status(
      boolean running,
      List<String> troubles,
      List<String> stale,
      List<StreamStatus.Source> sources,
      List<StreamStatus.Table> tables,
      List<JobStatus> jobs,
      List<TestStatus> tests) {}

  @Mixin private FormatOption format = new FormatOption();

  @Override
  boolean waitsForStart() {
    return false;
  }

  @Override
  int run(Workspace workspace, Context context) {
    StreamStatus stream = StreamStatus.read(workspace);
    List<JobStatus> jobs = stream.sources().isEmpty() ? List.of() : new Jobs(workspace).status();
    List<TestStatus> tests = stream.sources().isEmpty() ? List.of() : FreshTests.status(workspace);
    if (format.isJson()) {
      context.printJson(
          new Status(
              stream.running(),
              stream.troubles(),
              stream.stale(),
              stream.sources(),
              stream.tables(),
              jobs,
              tests));
      return ExitCode.OK;
    }
    // Only Kafka knows of instances elsewhere, and there is no lag unless it has answered.
    boolean known =
        workspace.exclusive() || stream.sources().stream().anyMatch(source -> source.lag() != null);
    String state =
        stream.running()
            ? "is running"
            : stream.sources().isEmpty()
                ? "has never run"
                : known ? "is stopped" : "may be running";
    context.out().println("The stream to " + workspace.project().target() + " " + state + ".");
    section(
        context,
        List.of("source", "topic", "events", "invalid", "lag", "last read"),
        stream.sources().stream().map(StatusCommand::sourceRow).toList());
    section(
        context,
        List.of("rollup", "state", "lag", "set aside", "published", "last job", "rows", "took"),
        stream.tables().stream().map(StatusCommand::tableRow).toList());
    section(
        context,
        List.of("warehouse job", "state", "pending", "finished", "last job", "took", "note"),
        jobs.stream()
            .filter(job -> !job.job().equals("view") || job.message() != null)
            .map(job -> jobRow(job, stream.stale().contains(job.model())))
            .toList());
    printTests(context, tests);
    if (!stream.troubles().isEmpty()) {
      context.out().println();
      stream.troubles().forEach(context.out()::println);
    }
    stream.builds().stream()
        .limit(1)
        .filter(build -> build.failure() != null)
        .forEach(
            build ->
                context
                    .out()
                    .println(
                        "The last build, of "
                            + String.join(", ", build.models())
                            + ", failed "
                            + ago(build.at())
                            + ": "
                            + build.failure()));
    if (!stream.stale().isEmpty()) {
      context.out().println("Stale because of that: " + String.join(", ", stream.stale()));
    }
    return ExitCode.OK;
  }

  private static void printTests(Context context, List<TestStatus> tests) {
    List<TestStatus> others =
        tests.stream().filter(test -> test.status() != DataTest.Status.PASS).toList();
    section(
        context,
        List.of("test", "model", "result", "rows", "tested", "note"),
        others.stream()
            .map(
                test ->
                    Arrays.asList(
                        test.test(),
                        test.model(),
                        Words.of(test.status()),
                        test.failures(),
                        ago(test.testedAt()),
                        test.message()))
            .toList());
    if (!tests.isEmpty()) {
      context.out().println();
      context
          .out()
          .println(
              "Tests that pass: " + (tests.size() - others.size()) + " of " + tests.size() + ".");
    }
  }

  private static void section(Context context, List<String> header, List<? extends List<?>> rows) {
    if (!rows.isEmpty()) {
      context.out().println();
      context.printTable(header, rows);
    }
  }

  private static List<?> sourceRow(StreamStatus.Source source) {
    return Arrays.asList(
        source.name(),
        source.topic(),
        source.events(),
        source.invalid(),
        source.lag(),
        ago(source.landedAt()));
  }

  private static List<?> tableRow(StreamStatus.Table table) {
    StreamStatus.Publish last = table.last();
    return Arrays.asList(
        table.model(),
        table.held() ? "held" : Words.of(table.phase()),
        table.lag(),
        table.setAside(),
        ago(table.publishedAt()),
        last == null ? null : Words.of(last.job()),
        last == null ? null : last.rows(),
        last == null ? null : Words.time(last.took()));
  }

  private static List<?> jobRow(JobStatus job, boolean isStale) {
    JobStatus.Run last = job.last();
    return Arrays.asList(
        job.model(),
        isStale && job.phase() == JobStatus.Phase.CURRENT ? "stale" : Words.of(job.phase()),
        job.pending(),
        ago(last == null ? null : last.finishedAt()),
        last == null ? null : last.job(),
        last == null ? null : Words.time(Duration.ofMillis(last.millis())),
        job.message());
  }

  private static String ago(@Nullable Instant time) {
    return time == null ? "never" : Words.time(Duration.between(time, Instant.now())) + " ago";
  }
}
