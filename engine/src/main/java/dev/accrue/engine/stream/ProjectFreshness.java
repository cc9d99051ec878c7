package dev.accrue.engine.stream;

import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.FreshnessView;
import dev.accrue.engine.jobs.JobRoster;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Ledger;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Tells the freshness view what only a project's files know: its jobs, and what reads what. */
public final class ProjectFreshness {
  private final Workspace workspace;

  public ProjectFreshness(Workspace workspace) {
    this.workspace = workspace;
  }

  public FreshnessView view(Control control) {
    return new FreshnessView(
        control, this::jobs, table -> models(LoadedVersion.below(workspace, table)));
  }

  /** A view is left out: its entry comes and goes, and on BigQuery an entry is a table. */
  private List<FreshnessView.Job> jobs() {
    Ledger entries = workspace.warehouse().ledger(workspace.controlSchema());
    Set<TableName> written =
        workspace.compiled().jobs().withSteps().stream()
            .filter(job -> job.kind().isTriggered())
            .map(job -> job.table().name())
            .collect(Collectors.toSet());
    return JobRoster.read(entries).stream()
        .filter(job -> written.contains(job.table()) && entries.read(job.entry()).isPresent())
        .map(
            job ->
                new FreshnessView.Job(
                    job.entry(),
                    job.table(),
                    models(workspace.compiled().jobs().modelsOf(job.table()))))
        .toList();
  }

  private static List<FreshnessView.Model> models(List<Node> nodes) {
    return nodes.stream().map(node -> new FreshnessView.Model(node.name(), node.table())).toList();
  }
}
