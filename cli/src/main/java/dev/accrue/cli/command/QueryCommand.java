package dev.accrue.cli.command;

import dev.accrue.cli.console.ResultFormat;
import dev.accrue.engine.workspace.Workspace;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "query",
    description = "Runs a read-only query in the target's own SQL; ref() and source() work in it.",
    footer = {
      "  accrue query \"select * from {{ ref('daily_revenue') }} order by day desc limit 10\"",
      "  accrue query \"select * from {{ source('shop', 'orders') }}\" --format csv > orders.csv"
    })
final class QueryCommand extends ProjectCommand {
  @Parameters(paramLabel = "SQL", description = "One SELECT statement.")
  private String sql = "";

  @Option(names = "--format", paramLabel = "FORMAT", description = "table (default), json or csv.")
  private ResultFormat format = ResultFormat.TABLE;

  @Override
  boolean waitsForStart() {
    return false;
  }

  @Override
  int run(Workspace workspace, Context context) {
    format.print(workspace, sql, context.out());
    return ExitCode.OK;
  }
}
