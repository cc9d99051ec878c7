package dev.accrue.cli.command;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.refresh.Importer;
import dev.accrue.engine.workspace.Workspace;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "import",
    description = "Brings a source's history from before its topic into its raw table.",
    footer = "  accrue import shop.orders --from lake.orders --before 2025-01-01")
final class ImportCommand extends ProjectCommand {
  @Parameters(paramLabel = "SOURCE", description = "A streamed source, as source.table.")
  private String source = "";

  @Option(
      names = "--from",
      required = true,
      paramLabel = "TABLE",
      description = "The table or view with the history, as [[database.]schema.]name.")
  private String from = "";

  @Option(
      names = "--before",
      required = true,
      paramLabel = "TIME",
      description =
          "A date or time, in UTC unless it has a zone, from which on the topic has every event.")
  private String before = "";

  @Option(
      names = "--key",
      split = ",",
      paramLabel = "COLUMN",
      description =
          "The columns that identify an event, where the table's copy of it differs from the topic's.")
  private List<String> key = new ArrayList<>();

  @Override
  int run(Workspace workspace, Context context) {
    Importer importer = new Importer(workspace, workspace.compiled().source(source));
    Instant time = (Instant) ValueText.parse(SqlType.TIMESTAMP, before);
    Importer.Result result = importer.run(new Importer.Request(table(workspace), time, key));
    context
        .out()
        .printf(
            Locale.ROOT,
            "Imported %,d rows into %s; %,d were there already.%n",
            result.added(),
            source,
            result.known());
    return ExitCode.OK;
  }

  private TableName table(Workspace workspace) {
    String[] parts = from.replaceAll("[\"`]", "").split("\\.", -1);
    return switch (parts.length) {
      case 1 -> TableName.of(workspace.project().target().schema(), parts[0]);
      case 2 -> TableName.of(parts[0], parts[1]);
      case 3 -> new TableName(parts[0], parts[1], parts[2]);
      default ->
          throw new AccrueException(
              ErrorCode.USAGE, "--from takes [[database.]schema.]name, not '" + from + "'");
    };
  }
}
