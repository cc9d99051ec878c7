package dev.accrue.cli.command;

import dev.accrue.cli.console.Words;
import dev.accrue.cli.host.Invocation;
import dev.accrue.cli.web.Address;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.engine.generation.Generations;
import dev.accrue.engine.run.TemplateInputs;
import dev.accrue.engine.stream.StreamOptions;
import dev.accrue.engine.stream.StreamService;
import dev.accrue.engine.stream.StreamStatus;
import dev.accrue.engine.workspace.SqlCheck;
import dev.accrue.engine.workspace.Workspace;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "stream",
    description = "Keeps the tables below the project's topics fresh, until it is stopped.",
    footer = {
      "  accrue stream",
      "  accrue stream --until-idle",
      "  ACCRUE_WEB_TOKEN=... accrue stream --target prod --host 0.0.0.0 --log-format json"
    })
final class StreamCommand extends ProjectCommand {
  @Option(
      names = "--until-idle",
      description =
          "End once all that is in the topics is in the warehouse. Serves no page without --port.")
  private boolean untilIdle;

  @Option(
      names = "--allow-invalid",
      description = "Go on even if nearly all events become dead letters.")
  private boolean allowInvalid;

  @Mixin private WebOptions web = new WebOptions();

  /** A stream that will end by itself is waited for, and then this one takes its place. */
  @Override
  boolean canBeGuestOf(RunningStream other, Invocation invocation) throws IOException {
    return other.isEndless() && super.canBeGuestOf(other, invocation);
  }

  @Override
  int run(Workspace workspace, Context context) throws IOException, InterruptedException {
    if (context.guestOf() != null) {
      return joinRunning(context.guestOf(), workspace, context);
    }
    try (RunningStream stream = new RunningStream(host(), workspace, !untilIdle)) {
      if (!untilIdle || web.namesPort()) {
        Address address = web.address(context);
        StreamService.requireSource(workspace);
        context.reporter().line("The live page is at " + stream.serve(address));
      }
      TemplateInputs.provide(workspace);
      SqlCheck.require(workspace);
      stream.start(new StreamOptions(allowInvalid));
      if (untilIdle) {
        int code = catchUp(stream, context);
        stream.awaitGuests();
        return code;
      }
      context.reporter().line("Streaming to " + workspace.project().target() + "; Ctrl-C stops");
      return Failures.asExitCode(stream.service()::awaitFailure, context.reporter());
    } catch (InterruptedException | RuntimeException e) {
      if (untilIdle || !Failures.isInterruption(e)) {
        throw e;
      }
      context.reporter().line("Stopped");
      return ExitCode.OK;
    }
  }

  private int joinRunning(RunningStream stream, Workspace workspace, Context context)
      throws InterruptedException {
    if (!untilIdle) {
      throw alreadyRunning();
    }
    Workspace running = stream.workspace();
    if (!running.project().target().equals(workspace.project().target())
        || !Generations.pendingRebuilds(workspace).isEmpty()) {
      throw new AccrueException("the running stream has another target, or older models")
          .withHelp("stop it, and run this command again");
    }
    return catchUp(stream, context);
  }

  static AccrueException alreadyRunning() {
    return new AccrueException(
        "a stream is already running in this project, in process " + ProcessHandle.current().pid());
  }

  /** Waits until the warehouse is current, and says what it then holds. */
  static int catchUp(RunningStream stream, Context context) throws InterruptedException {
    return Failures.asExitCode(
        () -> {
          stream.service().awaitIdle();
          for (StreamStatus.Source source : StreamStatus.read(stream.workspace()).sources()) {
            context
                .reporter()
                .line(
                    "Caught up with "
                        + source.name()
                        + ": "
                        + Words.count(source.events())
                        + " events"
                        + (source.invalid() == 0
                            ? ""
                            : ", and "
                                + Words.count(source.invalid())
                                + " invalid (see 'accrue dead-letters')"));
          }
        },
        context.reporter());
  }
}
