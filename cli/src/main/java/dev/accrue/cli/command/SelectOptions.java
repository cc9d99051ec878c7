package dev.accrue.cli.command;

import dev.accrue.compiler.project.Selection;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** dbt's choice of nodes. */
final class SelectOptions {
  @Option(
      names = {"-s", "--select", "-m", "--models"},
      arity = "1..*",
      paramLabel = "NODES",
      description = "Names, paths, tag:T or source:S; +name and name+ add what is above and below.")
  private List<String> select = new ArrayList<>();

  @Option(
      names = "--exclude",
      arity = "1..*",
      paramLabel = "NODES",
      description = "What to leave out.")
  private List<String> exclude = new ArrayList<>();

  Selection selection() {
    return new Selection(select, exclude);
  }
}
