package dev.accrue.engine.run;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.job.JobPlanner;
import dev.accrue.compiler.model.StreamedSources;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.engine.generation.RawTable;
import dev.accrue.engine.generation.Roster;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.land.ExternalView;
import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.refresh.FullRefresh;
import dev.accrue.engine.stream.Generations;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Work;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps a run away from the tables that a stream writes, unless it is their full refresh. */
final class StreamTables {
  private final Workspace workspace;
  private final RunRequest request;
  private final Jobs jobs;
  private final Set<String> rollups = new HashSet<>();
  private final Set<String> jobTables = new HashSet<>();
  private final Set<String> refreshed = new HashSet<>();
  private @Nullable AccrueException refreshFailure;

  StreamTables(Workspace workspace, List<Node> selected, RunRequest request) {
    this.workspace = workspace;
    this.request = request;
    jobs = new Jobs(workspace);
    List<Node> sources =
        workspace.project().nodes(Node.Kind.SOURCE).stream()
            .filter(StreamedSources::isStreamed)
            .toList();
    if (sources.isEmpty()) {
      return;
    }
    Set<Node> read = workspace.project().upstream(selected);
    List<String> landed =
        workspace.control().roster().value().map(Roster::sources).orElse(List.of());
    boolean refreshes =
        request.fullRefresh()
            && sources.stream().anyMatch(read::contains)
            && (!landed.isEmpty() || mayBeginToLand());
    for (Node node : sources.stream().filter(read::contains).toList()) {
      StreamedSource source = workspace.compiled().source(node.name());
      if (node.external() != null) {
        new ExternalView(workspace.control(), source, node.external()).provide();
        if (landed.contains(SourceState.keyOf(source)) && !refreshes) {
          workspace
              .reporter()
              .line(
                  source.name()
                      + " is read as far as the stream has followed "
                      + node.shownTable());
        }
      } else if (landed.contains(SourceState.keyOf(source))) {
        RawTable.addColumns(workspace.control(), source);
      } else if (!refreshes) {
        readAsItIs(source);
      }
    }
    if (selected.stream()
        .allMatch(node -> node.kind() == Node.Kind.TEST || node.kind() == Node.Kind.SOURCE)) {
      return;
    }
    rollups.addAll(Generations.ownedModels(workspace));
    jobTables.addAll(jobs.ownedModels());
    if (refreshes) {
      refreshRollups(selected);
    }
  }

  /**
   * A raw table is the target's that streams into it, so a run takes one only if it is told to, or
   * if the events are in this directory's own broker and nothing has a table for them yet.
   */
  private boolean mayBeginToLand() {
    return !request.recovery().equals(Recovery.NONE)
        || (workspace.usesEmbeddedBroker()
            && workspace.compiled().sources().stream()
                .noneMatch(
                    source ->
                        workspace
                            .warehouse()
                            .describe(source.table())
                            .filter(table -> !isOwn(source))
                            .isPresent()));
  }

  private boolean isOwn(StreamedSource source) {
    return workspace.control().source(SourceState.keyOf(source)).value().isPresent();
  }

  /** Models and tests then work before any target has streamed the source. */
  private void readAsItIs(StreamedSource source) {
    if (source.land() && workspace.warehouse().describe(source.table()).isEmpty()) {
      workspace.readAsEmpty(source.table());
      workspace
          .reporter()
          .line(
              source.name()
                  + " has no events yet: `accrue stream` makes its table "
                  + source.table());
    }
  }

  private void refreshRollups(List<Node> models) {
    TemplateInputs.provide(workspace);
    Set<String> selected = new HashSet<>();
    JobPlanner planner = workspace.compiled().jobs();
    for (Node model : models) {
      selected.add(model.name());
      if (jobTables.contains(model.name())) {
        planner
            .of(model)
            .ifPresent(job -> planner.steps(job).forEach(step -> selected.add(step.name())));
      }
    }
    workspace.compiled().families().forEach(family -> rollups.addAll(family.models()));
    try {
      refreshed.addAll(FullRefresh.run(workspace, selected, request.recovery()));
    } catch (AccrueException e) {
      refreshFailure = e;
    }
  }

  /** Builds the node in the given way if that is the run's to do. */
  Outcome update(Node node, Supplier<Outcome> build) {
    boolean isRollup = rollups.contains(node.name());
    if (!isRollup && !jobTables.contains(node.name())) {
      Outcome built = build.get();
      if (!jobTables.isEmpty()) {
        jobs.noteReplaced(node.table());
      }
      return built;
    } else if (isRollup && refreshFailure != null) {
      throw refreshFailure;
    } else if (refreshed.contains(node.name())) {
      return Outcome.of(node, Outcome.Status.SUCCESS, "rebuilt from the raw events", Work.NONE);
    } else if (!isRollup && request.fullRefresh() && node.config().fullRefresh().orElse(true)) {
      Work work = jobs.fullRefresh(node);
      return Outcome.of(node, Outcome.Status.SUCCESS, Outcome.rows(work.rows()), work);
    }
    return Outcome.skipped(
        node,
        "the stream maintains it"
            + (request.fullRefresh()
                ? ", and its full_refresh is false"
                : "; --full-refresh rebuilds it"));
  }

  /** Brings the jobs below rebuilt rollups up to date, selected or not. */
  void finish() {
    if (!refreshed.isEmpty() && !jobTables.isEmpty()) {
      jobs.drain();
    }
  }
}
