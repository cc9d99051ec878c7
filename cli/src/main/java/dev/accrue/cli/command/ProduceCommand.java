package dev.accrue.cli.command;

import dev.accrue.engine.produce.FileProducer;
import dev.accrue.engine.workspace.Workspace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "produce",
    description =
        "Sends a CSV, JSON Lines or Avro file to a source's topic. If a row is bad, nothing is sent.",
    footer = {"  accrue produce shop.orders orders.csv"})
final class ProduceCommand extends ProjectCommand {
  @Parameters(index = "0", paramLabel = "SOURCE", description = "A streamed source: source.table.")
  private String source = "";

  @Parameters(index = "1", paramLabel = "FILE", description = "The events, one to a row.")
  private Path file = Path.of("");

  @Override
  boolean waitsForStart() {
    return false;
  }

  @Override
  int run(Workspace workspace, Context context) throws IOException {
    FileProducer.Sent sent =
        FileProducer.send(workspace, source, context.resolve(file), file.toString());
    context
        .out()
        .printf(
            Locale.ROOT,
            "Sent %,d event%s to the topic %s.%n",
            sent.events(),
            sent.events() == 1 ? "" : "s",
            sent.topic());
    return ExitCode.OK;
  }
}
