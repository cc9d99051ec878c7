package dev.accrue.cli.command;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.land.StartPosition;
import dev.accrue.engine.materialize.BatchWindow;
import dev.accrue.engine.run.RunRequest;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A command that builds models. */
abstract class ModelsCommand extends NodesCommand {
  @Option(
      names = {"-f", "--full-refresh"},
      description = "Rebuild incremental models, and the stream's tables from the raw events.")
  private boolean fullRefresh;

  @Option(
      names = "--accept-lost-events",
      description = "With --full-refresh: go on although events have left a topic unread.")
  private boolean acceptLostEvents;

  @Option(
      names = "--start-at",
      paramLabel = "WHERE",
      description =
          "With --full-refresh: where the new events begin in a topic that was made again or mirrored: earliest, latest, a time, or offsets such as 0:120,1:97.")
  private @Nullable String startAt;

  @Option(
      names = "--event-time-start",
      paramLabel = "TIME",
      description = "The first moment (UTC) that microbatch models cover.")
  private @Nullable String eventTimeStart;

  @Option(
      names = "--event-time-end",
      paramLabel = "TIME",
      description = "The moment (UTC) before which microbatch models stop.")
  private @Nullable String eventTimeEnd;

  final RunRequest request(RunRequest.Task task) {
    Recovery recovery =
        new Recovery(acceptLostEvents, startAt == null ? null : StartPosition.parse(startAt));
    if (!recovery.equals(Recovery.NONE) && !fullRefresh) {
      throw new AccrueException(
          ErrorCode.USAGE,
          (acceptLostEvents ? "--accept-lost-events" : "--start-at") + " needs --full-refresh");
    }
    return request(task, fullRefresh, BatchWindow.parse(eventTimeStart, eventTimeEnd), recovery);
  }
}
