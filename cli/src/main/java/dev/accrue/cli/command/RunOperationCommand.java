package dev.accrue.cli.command;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.project.Invocation;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.compiler.yaml.Yaml;
import dev.accrue.engine.workspace.Reporter;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.topology.change.Progress;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "run-operation",
    description = "Calls a macro.",
    footer = "  accrue run-operation grant_select --args '{role: reporter}'")
final class RunOperationCommand extends ProjectCommand {
  @Parameters(paramLabel = "MACRO", description = "Its name, or package.name.")
  private String macro = "";

  @Option(names = "--args", paramLabel = "YAML", description = "Its arguments, by name.")
  private String arguments = "";

  @Override
  boolean takesTurns() {
    return true;
  }

  @Override
  int run(Workspace workspace, Context context) {
    Mapping named = Yaml.mapping(arguments, "--args");
    Workspace printing = new Workspace(workspace.options(), host(), new Printing(context));
    Project project =
        workspace.project().during(Invocation.start("run-operation", false, List.of()));
    try {
      project.runMacro(macro, named, printing.templateAccess());
      return ExitCode.OK;
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      context.reporter().error(e.diagnostic());
      return ExitCode.FAILED;
    }
  }

  /** What the macro prints is the command's result, such as generated YAML. */
  private record Printing(Context context) implements Reporter {
    @Override
    public void line(String text) {
      context.out().println(text);
      context.out().flush();
    }

    @Override
    public void warn(Diagnostic warning) {
      context.reporter().warn(warning);
    }

    @Override
    public void error(Diagnostic error) {
      context.reporter().error(error.withCode(ErrorCode.TEMPLATE));
    }

    @Override
    public Progress progress(String task, long total) {
      return context.reporter().progress(task, total);
    }
  }
}
