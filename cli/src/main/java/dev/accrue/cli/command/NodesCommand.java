package dev.accrue.cli.command;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Target;
import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.materialize.BatchWindow;
import dev.accrue.engine.run.Outcome;
import dev.accrue.engine.run.RunRequest;
import dev.accrue.engine.run.Runner;
import dev.accrue.engine.workspace.Reporter;
import dev.accrue.engine.workspace.Workspace;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that works through selected nodes, and prints a line for each. */
abstract class NodesCommand extends ProjectCommand {
  private static final int WIDEST_NAME = 60;

  @Mixin private SelectOptions nodes = new SelectOptions();

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "How many nodes run at once. Default: the target's.")
  private @Nullable Integer threads;

  @Option(
      names = {"-x", "--fail-fast"},
      description = "Start nothing more after a failure.")
  private boolean failFast;

  /** What the command asks for. */
  abstract RunRequest request();

  final RunRequest request(
      RunRequest.Task task, boolean fullRefresh, BatchWindow window, Recovery recovery) {
    if (threads != null && (threads < 1 || threads > Target.MAX_THREADS)) {
      throw new AccrueException(
          ErrorCode.USAGE, "--threads must be between 1 and " + Target.MAX_THREADS);
    }
    return new RunRequest(
        task,
        nodes.selection(),
        fullRefresh,
        threads == null ? 0 : threads,
        failFast,
        window,
        recovery);
  }

  @Override
  final boolean takesTurns() {
    return true;
  }

  @Override
  final int run(Workspace workspace, Context context) throws InterruptedException {
    long start = System.nanoTime();
    Runner runner = new Runner(workspace, request());
    int width =
        runner.selected().stream()
            .mapToInt(node -> Math.min(WIDEST_NAME, node.name().length()))
            .max()
            .orElse(1);
    int kindWidth =
        runner.selected().stream().mapToInt(node -> kind(node).length()).max().orElse(1);
    String format = "%-7s  %-" + width + "s  %-" + kindWidth + "s  %6.2fs  %s";
    Map<Outcome.Status, Integer> counts = new EnumMap<>(Outcome.Status.class);
    boolean succeeded =
        runner.run(
            outcome -> {
              counts.merge(outcome.status(), 1, Integer::sum);
              Node node = outcome.node();
              double seconds = outcome.took().toMillis() / 1000.0;
              context
                  .out()
                  .println(
                      String.format(
                              Locale.ROOT,
                              format,
                              outcome.status(),
                              node,
                              kind(node),
                              seconds,
                              outcome.message())
                          .stripTrailing());
              context.out().flush();
              report(outcome, context.reporter());
            });
    StringJoiner summary = new StringJoiner(", ").setEmptyValue("nothing to do");
    counts.forEach((status, count) -> summary.add(count + " " + status));
    context
        .out()
        .printf(Locale.ROOT, "Done in %.1fs: %s%n", (System.nanoTime() - start) / 1e9, summary);
    return succeeded ? ExitCode.OK : ExitCode.FAILED;
  }

  private static String kind(Node node) {
    return node.config().values().text("materialized", node.kind().resourceType());
  }

  private static void report(Outcome outcome, Reporter reporter) {
    Diagnostic problem = outcome.problem();
    if (problem != null && outcome.status().isFailure()) {
      reporter.error(problem);
    } else if (problem != null) {
      reporter.warn(problem);
    }
  }
}
