package dev.accrue.engine.run;

import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Selection;
import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.materialize.BatchWindow;
import java.util.Locale;

/**
 * What one command asks for.
 *
 * @param threads 0 for as many as the target says
 * @param failFast whether to start nothing more after a failure
 * @param recovery what a full refresh may do about a topic that has changed
 */
public record RunRequest(
    Task task,
    Selection selection,
    boolean fullRefresh,
    int threads,
    boolean failFast,
    BatchWindow window,
    Recovery recovery) {
  /** The command. */
  public enum Task {
    SEED,
    SNAPSHOT,
    RUN,
    TEST,
    BUILD,
    FRESHNESS;

    boolean covers(Node node) {
      return switch (node.kind()) {
        case SEED -> this == SEED || this == BUILD;
        case SNAPSHOT -> this == SNAPSHOT || this == BUILD;
        case MODEL, PYTHON_MODEL -> (this == RUN || this == BUILD) && !node.isEphemeral();
        case TEST, UNIT_TEST -> this == TEST || this == BUILD;
        case SOURCE -> this == FRESHNESS && Freshness.isChecked(node);
        case ANALYSIS -> false;
      };
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public static RunRequest of(Task task, Selection selection, boolean fullRefresh) {
    return new RunRequest(
        task, selection, fullRefresh, 0, false, BatchWindow.RECENT, Recovery.NONE);
  }
}
