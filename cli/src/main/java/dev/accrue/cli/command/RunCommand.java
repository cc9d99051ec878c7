package dev.accrue.cli.command;

import dev.accrue.engine.run.RunRequest;
import picocli.CommandLine.Command;

@Command(
    name = "run",
    description = "Builds models as dbt does, and skips those that a stream maintains.",
    footer = {
      "  accrue run --select +daily_revenue",
      "  accrue run --full-refresh --select daily_revenue"
    })
final class RunCommand extends ModelsCommand {
  @Override
  RunRequest request() {
    return request(RunRequest.Task.RUN);
  }
}
