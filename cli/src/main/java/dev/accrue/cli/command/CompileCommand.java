package dev.accrue.cli.command;

import dev.accrue.engine.run.CompileTask;
import dev.accrue.engine.workspace.Workspace;
import java.io.IOException;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "compile",
    description = "Writes each model's SQL and the stream's plan under target/, and runs nothing.",
    footer = {"  accrue compile", "  accrue compile --target prod --select daily_revenue"})
final class CompileCommand extends ProjectCommand {
  @Mixin private SelectOptions nodes = new SelectOptions();

  @Option(
      names = {"-f", "--full-refresh"},
      description = "Render incremental models as for a rebuild.")
  private boolean fullRefresh;

  @Override
  int run(Workspace workspace, Context context) throws IOException {
    CompileTask.Summary done = new CompileTask(workspace, nodes.selection(), fullRefresh).compile();
    if (done.errors() > 0) {
      return ExitCode.NOT_STARTED;
    }
    context
        .out()
        .printf(
            Locale.ROOT,
            "Compiled into %s: models %d, streamed %d, tests %d%n",
            workspace.project().targetDirectory(),
            done.models(),
            done.rollups(),
            done.tests());
    return ExitCode.OK;
  }
}
