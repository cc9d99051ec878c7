package dev.accrue.cli.command;

import dev.accrue.engine.run.RunRequest;
import picocli.CommandLine.Command;

@Command(
    name = "build",
    description = "Loads seeds, builds models and runs tests, in the order of the graph.",
    footer = {"  accrue build", "  accrue build --select tag:finance --exclude old_orders"})
final class BuildCommand extends ModelsCommand {
  @Override
  RunRequest request() {
    return request(RunRequest.Task.BUILD);
  }
}
