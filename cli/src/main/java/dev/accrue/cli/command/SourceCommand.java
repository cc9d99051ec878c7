package dev.accrue.cli.command;

import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.materialize.BatchWindow;
import dev.accrue.engine.run.RunRequest;
import picocli.CommandLine.Command;

@Command(
    name = "source",
    description = "Checks sources.",
    subcommands = SourceCommand.Freshness.class,
    footer = "  accrue source freshness")
final class SourceCommand {
  @Command(
      name = "freshness",
      description = "Checks the age of each source's newest row against its limits.",
      footer = "  accrue source freshness --select source:shop")
  static final class Freshness extends NodesCommand {
    @Override
    RunRequest request() {
      return request(RunRequest.Task.FRESHNESS, false, BatchWindow.RECENT, Recovery.NONE);
    }
  }
}
