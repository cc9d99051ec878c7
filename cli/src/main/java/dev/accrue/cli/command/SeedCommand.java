package dev.accrue.cli.command;

import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.materialize.BatchWindow;
import dev.accrue.engine.run.RunRequest;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "seed",
    description = "Loads the CSV files under seeds/.",
    footer = "  accrue seed --select countries")
final class SeedCommand extends NodesCommand {
  @Option(
      names = {"-f", "--full-refresh"},
      description = "Changes nothing: a seed's table is always made anew.")
  private boolean fullRefresh;

  @Override
  RunRequest request() {
    return request(RunRequest.Task.SEED, fullRefresh, BatchWindow.RECENT, Recovery.NONE);
  }
}
