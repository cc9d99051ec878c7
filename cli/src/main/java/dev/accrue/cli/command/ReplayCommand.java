package dev.accrue.cli.command;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.engine.refresh.DeadLetterReplay;
import dev.accrue.engine.workspace.Workspace;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.Spec;

@Command(
    name = "replay",
    description = "Counts the invalid events that a corrected source now accepts, each once.",
    footer = {"  accrue dead-letters replay", "  accrue dead-letters replay shop.orders"})
final class ReplayCommand extends ProjectCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "SOURCE",
      description = "Only this source's. Default: all that have a raw table.")
  private @Nullable String source;

  @Spec private @Nullable CommandSpec spec;

  @Override
  boolean takesTurns() {
    return true;
  }

  @Override
  int run(Workspace workspace, Context context) {
    ParseResult before = Objects.requireNonNull(spec).parent().commandLine().getParseResult();
    if (!before.matchedArgs().isEmpty()) {
      throw new AccrueException(ErrorCode.USAGE, "the source and the options go after 'replay'");
    }
    List<StreamedSource> all = workspace.compiled().sources();
    List<StreamedSource> landed = all.stream().filter(StreamedSource::land).toList();
    List<StreamedSource> chosen =
        source != null
            ? List.of(workspace.compiled().source(source))
            : landed.isEmpty() ? all : landed;
    if (chosen.isEmpty()) {
      context.out().println("The project has no streamed source.");
      return ExitCode.OK;
    }
    for (DeadLetterReplay.Result result : new DeadLetterReplay(workspace).run(chosen)) {
      context
          .out()
          .printf(
              Locale.ROOT,
              "%s: %,d replayed, %,d still invalid.%n",
              result.source(),
              result.replayed(),
              result.left());
    }
    return ExitCode.OK;
  }
}
