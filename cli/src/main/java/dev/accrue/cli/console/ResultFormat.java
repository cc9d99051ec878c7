package dev.accrue.cli.console;

import java.io.PrintWriter;

/** The ways to print a query's result. */
public enum ResultFormat {
  TABLE,
  JSON,
  CSV;

  public ResultPrinter printer(PrintWriter out) {
    return switch (this) {
      case TABLE -> new ResultPrinter.AsTable(out);
      case JSON -> new ResultPrinter.AsJson(out);
      case CSV -> new ResultPrinter.AsCsv(out);
    };
  }
}
