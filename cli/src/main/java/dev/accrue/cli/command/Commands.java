package dev.accrue.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.accrue.cli.console.Console;
import dev.accrue.cli.console.LogFormat;
import dev.accrue.cli.host.CommandServer;
import dev.accrue.cli.host.Invocation;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** Parses a command line and runs it. */
public final class Commands {
  /** In the order that help lists them. */
  private static final List<Class<?>> ALL =
      List.of(
          DemoCommand.class,
          InitCommand.class,
          CompileCommand.class,
          ExplainCommand.class,
          SeedCommand.class,
          SnapshotCommand.class,
          RunCommand.class,
          TestCommand.class,
          BuildCommand.class,
          SourceCommand.class,
          RunOperationCommand.class,
          ProduceCommand.class,
          StreamCommand.class,
          QueryCommand.class,
          StatusCommand.class,
          DeadLettersCommand.class,
          DocsCommand.class,
          ImportCommand.class,
          VerifyCommand.class,
          DiffCommand.class,
          DebugCommand.class,
          CompletionCommand.class);

  private Commands() {}

  /** Runs a command for this process, and returns its exit code. */
  public static int run(Invocation invocation, OutputStream out, OutputStream err) {
    return run(invocation, new Context.Streams(out, err), null).orElseThrow();
  }

  /** Runs the commands that other processes forward to a stream. */
  static CommandServer.Handler handlerFor(RunningStream host) {
    return (invocation, out, err) -> run(invocation, new Context.Streams(out, err), host);
  }

  private static OptionalInt run(
      Invocation invocation, Context.Streams raw, @Nullable RunningStream host) {
    PrintWriter out = new PrintWriter(raw.out(), false, UTF_8);
    PrintWriter err = new PrintWriter(raw.err(), true, UTF_8);
    RootCommand root = new RootCommand();
    CommandLine parser = parser(root, invocation.arguments()).setOut(out).setErr(err);
    Console console = new Console(err, invocation.terminal(), LogFormat.TEXT);
    try {
      ParseResult parsed = parser.parseArgs(invocation.arguments().toArray(String[]::new));
      List<CommandLine> path = parsed.asCommandLineList();
      CommandLine last = path.get(path.size() - 1);
      Object command = last.getCommand();
      boolean asksForHelp =
          path.stream().anyMatch(c -> c.isUsageHelpRequested() || c.isVersionHelpRequested());
      if (host != null
          && (asksForHelp
              || !(command instanceof ProjectCommand client)
              || !client.canBeForwardedTo(host, invocation))) {
        return OptionalInt.empty();
      }
      if (asksForHelp) {
        return OptionalInt.of(CommandLine.executeHelpRequest(parsed));
      }
      if (!(command instanceof Action action)) {
        last.usage(err, Ansi.OFF);
        return OptionalInt.of(ExitCode.NOT_STARTED);
      }
      console = new Console(err, invocation.terminal(), root.logFormat(invocation));
      return OptionalInt.of(
          action.run(new Context(invocation, out, console, root.verbose(), raw, host)));
    } catch (ParameterException e) {
      console.error(misuse(e).withCode(ErrorCode.USAGE));
      return OptionalInt.of(ExitCode.NOT_STARTED);
    } catch (IOException | InterruptedException | RuntimeException | Error e) {
      if (Failures.isInterruption(e)) {
        return OptionalInt.of(ExitCode.INTERRUPTED);
      }
      console.error(Failures.describe(e));
      return OptionalInt.of(ExitCode.NOT_STARTED);
    } finally {
      out.flush();
    }
  }

  /** A parser for these arguments. Describing every command would slow each one's start. */
  static CommandLine parser(RootCommand root, List<String> arguments) {
    List<Class<?>> named =
        ALL.stream()
            .filter(type -> arguments.indexOf(type.getAnnotation(Command.class).name()) == 0)
            .toList();
    CommandLine parser = new CommandLine(root);
    (named.isEmpty() ? ALL : named).forEach(parser::addSubcommand);
    CommandLine query = parser.getSubcommands().get("query");
    if (query != null) {
      // SQL may start with a comment.
      query.setUnmatchedOptionsArePositionalParams(true);
    }
    // In dbt, @model is a selector and not a file of arguments.
    return parser.setExpandAtFiles(false).setCaseInsensitiveEnumValuesAllowed(true);
  }

  private static Diagnostic misuse(ParameterException e) {
    CommandLine command = e.getCommandLine();
    String help = "see '" + command.getCommandSpec().qualifiedName() + " --help'";
    if (!(e instanceof UnmatchedArgumentException unmatched)
        || unmatched.getUnmatched().isEmpty()) {
      return new Diagnostic(String.valueOf(e.getMessage()), null, help);
    }
    String given = unmatched.getUnmatched().get(0);
    boolean isOption = given.startsWith("-");
    String near =
        Suggestions.didYouMean(
            given,
            isOption
                ? command.getCommandSpec().optionsMap().keySet()
                : command.getSubcommands().keySet());
    String kind = isOption ? "option" : command.getSubcommands().isEmpty() ? "argument" : "command";
    return new Diagnostic("unknown " + kind + " '" + given + "'", null, near != null ? near : help);
  }
}
