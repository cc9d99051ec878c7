package dev.accrue.cli.command;

import java.util.List;
import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    name = "completion",
    description = "Prints a script that completes commands and options in bash and zsh.",
    footer = "  source <(accrue completion)")
final class CompletionCommand implements Action {
  @Override
  public int run(Context context) {
    context.out().print(AutoComplete.bash("accrue", Commands.parser(new RootCommand(), List.of())));
    return ExitCode.OK;
  }
}
