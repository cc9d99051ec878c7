package dev.accrue.engine.jobs;

import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.model.ModelSettings;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.engine.jobs.JobState.History;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Keeps one run of a job from replacing rows by others that know of fewer events. */
final class HistoryCheck {
  private final Workspace workspace;
  private final Warehouse warehouse;
  private final Job job;
  private final WarehouseJob plan;
  private final JobEntry entry;

  HistoryCheck(Workspace workspace, Job job, JobEntry entry) {
    this.workspace = workspace;
    this.job = job;
    this.entry = entry;
    warehouse = workspace.warehouse();
    plan = job.plan();
  }

  static String holdsHistory(Node model) {
    return model
        + " holds rows that its SELECT doesn't give, so it isn't rebuilt, and can only run as written";
  }

  /** What an incremental table that someone else has built holds beyond the model's SELECT. */
  History ofExisting(Optional<TableInfo> table, History before) {
    Node model = plan.model();
    if (before == History.NONE
        || table.isEmpty()
        || plan.isHidden()
        || !new ModelSettings(model).isIncremental()) {
      return History.NONE;
    }
    JobSql sql = job.sql(entry.state());
    // The events themselves are never behind, as a step may be. But they don't show what a step has
    // set aside.
    String fresh = job.canReadUncut() ? sql.uncut() : sql.plain();
    if (!finds(sql.history(table.get().columns(), fresh))) {
      return History.NONE;
    }
    Diagnostic held =
        new Diagnostic(
            holdsHistory(model),
            model.location(),
            "bring the history in with `accrue import`, or " + givingUp());
    if (!plan.repeatable()) {
      throw new HistoryException(held);
    }
    if (before != History.FOUND) {
      workspace.reporter().warn(held);
    }
    return History.FOUND;
  }

  /** By source, how many deleted rows a rebuild would lack: in a raw table, or in a step's. */
  Map<String, Long> missingFromRebuild() {
    Map<String, Long> missing = new TreeMap<>();
    for (StreamedSource source : rawInputs()) {
      DeletedRows deleted = new DeletedRows(workspace.control(), source);
      long known = deleted.lastKnown();
      missing.put(source.name(), known > accepted(source.name()) ? known : deleted.now());
    }
    for (Job step : job.steps()) {
      step.stored()
          .value()
          .ifPresent(
              state ->
                  state
                      .missingRows()
                      .forEach((name, rows) -> missing.merge(name, rows, Math::max)));
    }
    missing.values().removeIf(rows -> rows == 0);
    return missing;
  }

  /** Fails if a rebuild that nobody has asked for would make the table shorter. */
  void requireNothingLost(Map<String, Long> missing) {
    Optional<TableInfo> table =
        warehouse.describe(plan.table().name()).filter(info -> info.kind() == TableInfo.Kind.TABLE);
    JobState state = entry.state();
    if (table.isEmpty()) {
      return;
    }
    missing.forEach(
        (source, rows) -> {
          if (state.built() != null && rows > accepted(source)) {
            throw refusal(source, "rebuilt");
          }
        });
    // A new definition may read new models or steps, which were built from what is left.
    if (!state.isBuiltAsDefined() && !plan.table().columns().isEmpty()) {
      JobSql sql = job.sql(state);
      shortened(job.sources())
          .filter(source -> finds(sql.history(table.get().columns(), sql.plain())))
          .ifPresent(
              source -> {
                throw refusal(source.name(), "rebuilt");
              });
    }
  }

  /** A raw table among the inputs that has lost rows since the table was built. */
  Optional<StreamedSource> shortenedInput() {
    return shortened(rawInputs());
  }

  /** Fails if the rows in reach know of events that the raw table no longer has. */
  void requireNothingLost(StreamedSource shortened, Reach reach) {
    if (finds(job.sql(entry.state()).history(reach))) {
      throw refusal(shortened.name(), "updated");
    }
  }

  private Optional<StreamedSource> shortened(List<StreamedSource> sources) {
    return sources.stream()
        .filter(StreamedSource::land)
        .filter(
            source ->
                new DeletedRows(workspace.control(), source).lastKnown() > accepted(source.name()))
        .findFirst();
  }

  private List<StreamedSource> rawInputs() {
    return plan.inputs().stream()
        .flatMap(input -> SetAside.source(workspace, input.table().name()).stream())
        .filter(StreamedSource::land)
        .toList();
  }

  private long accepted(String source) {
    return entry.state().missingRows().getOrDefault(source, 0L);
  }

  private boolean finds(String select) {
    entry.bill(warehouse.estimateBytes(select));
    return warehouse.query(select).size() > 0;
  }

  private HistoryException refusal(String source, String done) {
    return new HistoryException(
        new Diagnostic(
            "rows have been deleted from the raw table of %s, so %s can't be %s without losing history"
                .formatted(source, job.models(), done),
            plan.model().location(),
            "put the rows back, or " + givingUp()));
  }

  private String givingUp() {
    return "give it up with `accrue run --full-refresh --select "
        + job.models().replace(",", "")
        + "`";
  }
}
