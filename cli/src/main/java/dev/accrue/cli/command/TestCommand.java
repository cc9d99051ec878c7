package dev.accrue.cli.command;

import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.materialize.BatchWindow;
import dev.accrue.engine.run.RunRequest;
import picocli.CommandLine.Command;

@Command(
    name = "test",
    description = "Runs the project's data tests.",
    footer = "  accrue test --select daily_revenue")
final class TestCommand extends NodesCommand {
  @Override
  RunRequest request() {
    return request(RunRequest.Task.TEST, false, BatchWindow.RECENT, Recovery.NONE);
  }
}
