package dev.accrue.engine.jobs;

import static java.util.Objects.requireNonNull;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.job.WarehouseJob.Kind;
import dev.accrue.compiler.model.ModelSettings;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.jobs.JobState.History;
import dev.accrue.engine.materialize.ModelRunner;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.Writer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One attempt to bring a table up to date. Each step moves the job's entry, which fences others.
 */
final class JobRun {
  /** Below this, replacing a table costs more than any statement on it. */
  private static final long FEWEST_ROWS_TO_REBUILD = 1000;

  private final long startedAt = System.nanoTime();
  private final WarehouseJob plan;
  private final Node model;
  private final Workspace workspace;
  private final Warehouse warehouse;
  private final Job.Readers readers;
  private final Notes notes;
  private final JobSql sql;
  private final TypedEntry<JobState> stored;
  private final String clock;
  private final List<String> watched;
  private final List<TableName> computed = new ArrayList<>();
  private Revision<JobState> entry;
  private long rows;
  private long bytesBilled;

  JobRun(Job job, Workspace workspace, Job.Readers readers, Watch.Found changes) {
    this.workspace = workspace;
    this.readers = readers;
    plan = job.plan();
    model = plan.model();
    warehouse = workspace.warehouse();
    notes = job.notes();
    sql = new JobSql(plan, workspace.compiled().jobs(), warehouse.dialect(), notes);
    stored = job.stored();
    entry = stored.require();
    clock = plan.readClock();
    watched = new ArrayList<>(changes.statements());
    bytesBilled = changes.bytesBilled();
    if (!entry.value().notes().equals(notes.name().name())) {
      throw new AccrueException(
              "another process has taken over " + model + " with a different definition")
          .withHelp("restart this stream with the current project");
    }
  }

  JobState state() {
    return entry.value();
  }

  long bytesBilled() {
    return bytesBilled;
  }

  /** History that was found stays found if {@code historyIsChecked}, since looking is costly. */
  Work update(boolean historyIsChecked) {
    JobState state = entry.value();
    Optional<TableInfo> table = warehouse.describe(model.table());
    boolean replaced = state.isReplacedBy(table);
    if (!plan.kind().isScoped()) {
      boolean redefinedView = plan.kind() == Kind.REFRESH && !state.isBuiltAsDefined();
      boolean rebuilds = plan.kind() == Kind.REBUILD;
      return replace(rebuilds ? History.NONE : History.UNKNOWN, rebuilds || redefinedView);
    }
    if (state.stale() || replaced || state.history() != History.NONE) {
      // A rebuild that was cut short has replaced the table itself.
      History before = replaced && !state.stale() ? History.UNKNOWN : state.history();
      History history =
          before == History.FOUND && historyIsChecked && !replaced
              ? before
              : history(table, before);
      return replace(history, history == History.NONE);
    }
    return requireNonNull(state.built()).clock().equals(clock) && applyNotes(table.orElseThrow())
        ? new Work(rows, bytesBilled)
        : replace(History.NONE, true);
  }

  private History history(Optional<TableInfo> table, History before) {
    if (before == History.NONE || table.isEmpty() || !new ModelSettings(model).isIncremental()) {
      return History.NONE;
    }
    String lost = sql.history(table.get().columns());
    bytesBilled += warehouse.estimateBytes(lost);
    if (warehouse.query(lost).size() == 0) {
      return History.NONE;
    }
    Diagnostic held =
        new Diagnostic(Jobs.holdsHistory(model), model.location(), Jobs.historyHelp(model));
    if (!plan.repeatable()) {
      throw new AccrueException(held, null);
    }
    if (before != History.FOUND) {
      workspace.reporter().warn(held);
    }
    return History.FOUND;
  }

  /** False if the table is better rebuilt. */
  private boolean applyNotes(TableInfo table) {
    boolean recomputes = !plan.scope().columns().isEmpty();
    try {
      commitWatched(entry.value().started(), notes.claim());
      Reach reach = new Reach(plan, warehouse, notes);
      recomputes = !reach.isEmpty();
      if (reach.isEverything()
          || (recomputes && !plan.pinned() && rebuildIsCheaper(reach, table))) {
        return false;
      }
      rows = reach.changes();
      finish(plan.kind(), table.identity(), statements(reach));
      return true;
    } catch (OutageException | OvertakenException e) {
      throw e;
    } catch (AccrueException e) {
      // The scope's key may fail on a row that the model's own filter drops.
      if (!recomputes) {
        throw e;
      }
      return false;
    } finally {
      computed.forEach(warehouse::drop);
    }
  }

  private List<String> statements(Reach reach) {
    List<String> statements = new ArrayList<>();
    if (!reach.isEmpty()) {
      List<String> noteRows = readers.noteChanges(model.table(), sql.current(reach));
      statements.addAll(noteRows);
      statements.add(sql.delete(reach));
      statements.add(sql.insert(ahead(sql.recomputed(reach))));
      statements.addAll(noteRows);
    }
    if (plan.kind() == Kind.APPEND) {
      String appended = ahead(sql.appended());
      statements.add(sql.insert(appended));
      statements.addAll(readers.noteChanges(model.table(), "(" + appended + ")"));
    }
    statements.add(notes.clearClaimed());
    return statements;
  }

  /**
   * A transaction on Redshift locks the whole ledger, which would stop the rollups for as long as
   * the model's SELECT takes. So there it is computed beforehand.
   */
  private String ahead(String select) {
    if (warehouse.dialect() != Dialect.REDSHIFT) {
      return select;
    }
    TableName table = DerivedNames.beside(notes.name(), "_" + DerivedNames.unique());
    computed.add(table);
    warehouse.replace(table, new Definition.Table(select, Layout.NONE));
    return "select * from " + warehouse.dialect().quote(table);
  }

  private boolean rebuildIsCheaper(Reach reach, TableInfo table) {
    if (table.rows() < FEWEST_ROWS_TO_REBUILD) {
      return false;
    }
    // BigQuery bills a statement that can't prune for all its inputs, and the table on top.
    if (warehouse.dialect() == Dialect.BIGQUERY && !reach.prunes()) {
      return true;
    }
    String count = "select count(*) from " + sql.current(reach) + " as reached";
    bytesBilled += warehouse.estimateBytes(count);
    return warehouse.query(count).vector(0).getLong(0) > table.rows() / 2;
  }

  /**
   * Builds the model outside any transaction, so the entry says that it is stale until that is
   * done. Changes noted from here on are applied by the next run.
   */
  Work replace(History history, boolean whole) {
    commitWatched(entry.value().startedAnew(history), List.of(notes.clear()));
    ModelRunner runner = new ModelRunner(workspace);
    Work work =
        whole && plan.kind().isScoped()
            ? runner.rebuild(model, sql.all())
            : runner.run(model, whole);
    rows = work.rows();
    bytesBilled += work.bytesBilled();
    Kind ran = plan.kind() == Kind.REFRESH ? Kind.REFRESH : whole ? Kind.REBUILD : Kind.AS_WRITTEN;
    try {
      finish(
          ran,
          warehouse.describe(model.table()).orElseThrow().identity(),
          readers.noteEverything(model.table()));
    } catch (OvertakenException e) {
      // Whoever took over may have applied notes to the table that this run has just replaced.
      warehouse.transact(List.of(Notes.everything(warehouse.dialect(), notes.name())));
      throw e;
    }
    return new Work(rows, bytesBilled);
  }

  private void finish(Kind ran, String identity, List<String> statements) {
    commit(finished(ran, identity), statements);
    if (bytesBilled > 0) {
      // What the last transaction bills is known only afterwards.
      entry = stored.move(entry, finished(ran, identity));
    }
  }

  private JobState finished(Kind ran, String identity) {
    long millis = Duration.ofNanos(System.nanoTime() - startedAt).toMillis();
    JobStatus.Run run = new JobStatus.Run(ran.toString(), Instant.now(), rows, millis, bytesBilled);
    return entry.value().finished(new JobState.Built(notes.name().name(), identity, clock, run));
  }

  private void commitWatched(JobState state, List<String> statements) {
    commit(state, Stream.concat(watched.stream(), statements.stream()).toList());
    watched.clear();
  }

  private void commit(JobState state, List<String> statements) {
    try (Writer writer = stored.writer(List.of())) {
      Writer.Committed committed = stored.commit(writer, entry, state, statements);
      entry = new Revision<>(committed.entry(), state);
      bytesBilled += committed.work().bytesBilled();
    }
  }
}
