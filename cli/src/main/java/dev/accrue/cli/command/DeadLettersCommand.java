package dev.accrue.cli.command;

import dev.accrue.cli.console.ResultFormat;
import dev.accrue.cli.console.ResultPrinter;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.Batch;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.workspace.Workspace;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "dead-letters",
    subcommands = ReplayCommand.class,
    description = "Lists or exports the events that were set aside, newest first, with reasons.",
    footer = {
      "  accrue dead-letters",
      "  accrue dead-letters shop.orders --format json > dead-letters.json",
      "  accrue dead-letters replay"
    })
final class DeadLettersCommand extends ProjectCommand {
  private static final long TABLE_LIMIT = 50;
  private static final List<String> TABLE_COLUMNS =
      List.of("source", "kafka_partition", "kafka_offset", "reason", "models", "recorded_at");

  @Parameters(arity = "0..1", paramLabel = "SOURCE", description = "Only this source's.")
  private @Nullable String source;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description =
          "table (default); or json or csv, which add each event's key and bytes in Base64.")
  private ResultFormat format = ResultFormat.TABLE;

  @Option(
      names = "--limit",
      paramLabel = "N",
      description =
          "At most this many. Default: " + TABLE_LIMIT + " in a table, and otherwise all.")
  private @Nullable Long limit;

  @Override
  boolean waitsForStart() {
    return false;
  }

  @Override
  int run(Workspace workspace, Context context) {
    boolean isTable = format == ResultFormat.TABLE;
    long most = limit != null ? limit : isTable ? TABLE_LIMIT : Long.MAX_VALUE;
    if (most < 1) {
      throw new AccrueException(ErrorCode.USAGE, "--limit must be 1 or more");
    }
    ResultPrinter printer = format.printer(context.out());
    AtomicLong shown = new AtomicLong();
    DeadLetters.read(
        workspace.control(),
        source == null ? null : workspace.project().node(source).name(),
        most,
        batch -> {
          if (shown.addAndGet(batch.size()) > 0 || !isTable) {
            printer.print(isTable ? withoutBytes(batch) : batch);
          }
        });
    printer.finish();
    if (shown.get() == 0 && isTable) {
      context.out().println("No event has been set aside.");
    } else if (limit == null && shown.get() == most) {
      context.reporter().line("These are the newest " + most + "; --limit shows more");
    }
    return ExitCode.OK;
  }

  private static Batch withoutBytes(Batch letters) {
    List<Integer> kept =
        IntStream.range(0, letters.columns().size())
            .filter(i -> TABLE_COLUMNS.contains(letters.columns().get(i).name()))
            .boxed()
            .toList();
    return new Batch(
        kept.stream().map(letters.columns()::get).toList(),
        kept.stream().map(letters::vector).toList(),
        letters.size());
  }
}
