package dev.accrue.cli.console;

import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.engine.workspace.Workspace;
import java.io.PrintWriter;

/** The ways to print a query's result. */
public enum ResultFormat {
  TABLE,
  JSON,
  CSV;

  /** Prints the result of a user's query, in which {@code ref()} and macros work. */
  public void print(Workspace workspace, String query, PrintWriter out) {
    Project project = workspace.project();
    SqlText select = project.renderQuery(query, project.target().dialect(), WarehouseAccess.NONE);
    ResultPrinter printer = printer(out);
    workspace.warehouse().queryReadOnly(select.text(), printer::print);
    printer.finish();
  }

  public ResultPrinter printer(PrintWriter out) {
    return switch (this) {
      case TABLE -> new ResultPrinter.AsTable(out);
      case JSON -> new ResultPrinter.AsJson(out);
      case CSV -> new ResultPrinter.AsCsv(out);
    };
  }
}
