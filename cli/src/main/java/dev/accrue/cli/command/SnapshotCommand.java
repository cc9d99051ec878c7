package dev.accrue.cli.command;

import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.materialize.BatchWindow;
import dev.accrue.engine.run.RunRequest;
import picocli.CommandLine.Command;

@Command(
    name = "snapshot",
    description = "Records the changes in each snapshot's rows.",
    footer = "  accrue snapshot --select customers_history")
final class SnapshotCommand extends NodesCommand {
  @Override
  RunRequest request() {
    return request(RunRequest.Task.SNAPSHOT, false, BatchWindow.RECENT, Recovery.NONE);
  }
}
