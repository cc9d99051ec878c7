package dev.accrue.cli.command;

import com.google.common.util.concurrent.RateLimiter;
import dev.accrue.cli.console.ResultFormat;
import dev.accrue.cli.demo.Dashboard;
import dev.accrue.cli.demo.DemoFile;
import dev.accrue.cli.demo.Examples;
import dev.accrue.cli.demo.Senders;
import dev.accrue.cli.host.Invocation;
import dev.accrue.cli.web.Address;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Selection;
import dev.accrue.compiler.project.Target;
import dev.accrue.engine.run.RunRequest;
import dev.accrue.engine.run.Runner;
import dev.accrue.engine.stream.StreamOptions;
import dev.accrue.engine.workspace.Workspace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "demo",
    description = "Streams made-up events through a copy of an example, and shows it live.",
    footer = {
      "  accrue demo",
      "  accrue demo --events 100000",
      "  accrue demo shop --rate 200 --project-dir /tmp/shop"
    })
final class DemoCommand extends ProjectCommand {
  private static final int LARGEST_BATCH = 10_000;
  private static final int BATCHES_A_SECOND = 20;

  @Parameters(
      arity = "0..1",
      paramLabel = "EXAMPLE",
      description =
          "A folder of examples/. It is copied to accrue-demo-EXAMPLE, or to --project-dir.")
  private @Nullable String example;

  @Option(
      names = "--events",
      paramLabel = "N",
      description =
          "Send this many, at full speed unless --rate is given, and end once they are counted.")
  private @Nullable Long events;

  @Option(names = "--rate", paramLabel = "N", description = "Events a second.")
  private @Nullable Long rate;

  @Mixin private WebOptions web = new WebOptions();

  @Override
  public int run(Context context) throws IOException, InterruptedException {
    if ((events != null && events < 0) || (rate != null && rate < 1)) {
      throw new AccrueException(
          ErrorCode.USAGE, "--events can't be negative, and --rate must be 1 or more");
    }
    Examples.install(Examples.find(example), options(context.invocation()).dir());
    return super.run(context);
  }

  /** Made-up events reach a real project or warehouse only if the command line names it. */
  @Override
  Invocation defaults(Invocation invocation) throws IOException {
    return invocation
        .with(Invocation.PROJECT_VARIABLE, "accrue-demo-" + Examples.nameOf(Examples.find(example)))
        .with(TARGET_VARIABLE, Target.LOCAL);
  }

  @Override
  int run(Workspace workspace, Context context) throws IOException, InterruptedException {
    if (context.forwardedTo() != null) {
      throw StreamCommand.alreadyRunning();
    }
    Path directory = workspace.project().dir();
    DemoFile demo = DemoFile.in(directory);
    context.reporter().line("Starting the demo in " + directory);
    Address address = web.address(context);
    // The senders come first, because they make the topics.
    try (Senders senders = Senders.open(workspace, demo);
        RunningStream stream = new RunningStream(host(), workspace, events == null)) {
      String page = stream.serve(address);
      seed(workspace);
      stream.start(StreamOptions.DEFAULT);
      context.reporter().line("The live page is at " + page);
      context
          .reporter()
          .line("Try this in a second terminal:\n  " + queryCommand(demo, directory, context));
      int code;
      try (Dashboard unused =
          Dashboard.start(workspace, stream.monitor(), context.console(), demo.query())) {
        code =
            Failures.asExitCode(() -> send(senders, perSecond(demo), stream), context.reporter());
        code = code == ExitCode.OK ? StreamCommand.catchUp(stream, context) : code;
      }
      if (code == ExitCode.OK) {
        ResultFormat.TABLE.print(workspace, demo.query(), context.out());
      }
      stream.awaitClients();
      return code;
    } catch (InterruptedException | RuntimeException e) {
      if (events != null || !Failures.isInterruption(e)) {
        throw e;
      }
      context.reporter().line("Stopped. The project and its tables stay in " + directory);
      return ExitCode.OK;
    }
  }

  private static void seed(Workspace workspace) throws InterruptedException {
    if (!workspace.project().nodes(Node.Kind.SEED).isEmpty()) {
      new Runner(workspace, RunRequest.of(RunRequest.Task.SEED, Selection.ALL, false))
          .run(
              outcome ->
                  Optional.ofNullable(outcome.problem()).ifPresent(workspace.reporter()::error));
    }
  }

  private long perSecond(DemoFile demo) {
    return rate != null
        ? rate
        : events != null ? Integer.MAX_VALUE : Math.max(1, demo.eventsPerSecond());
  }

  private void send(Senders senders, long perSecond, RunningStream stream)
      throws InterruptedException {
    RateLimiter pace = RateLimiter.create((double) perSecond);
    long batch = Math.min(LARGEST_BATCH, 1 + perSecond / BATCHES_A_SECOND);
    for (long left = events != null ? events : Long.MAX_VALUE; left > 0; left -= batch) {
      int size = (int) Math.min(left, batch);
      pace.acquire(size);
      stream.service().throwIfFailed();
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      senders.send(size);
    }
    senders.flush();
  }

  private static String queryCommand(DemoFile demo, Path directory, Context context) {
    String program = context.invocation().environment().getOrDefault("ACCRUE_PROGRAM", "accrue");
    return Stream.of(
            program, "query", demo.query(), Invocation.PROJECT_OPTION, directory.toString())
        .map(
            word ->
                word.matches("[\\w/.-]+")
                    ? word
                    : '"' + word.replaceAll("[\"$`\\\\]", "\\\\$0") + '"')
        .collect(Collectors.joining(" "));
  }
}
