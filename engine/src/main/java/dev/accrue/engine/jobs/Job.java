package dev.accrue.engine.jobs;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.util.concurrent.Striped;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.job.WarehouseJob.Kind;
import dev.accrue.compiler.model.ModelSettings;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.jobs.JobState.History;
import dev.accrue.engine.materialize.ModelRunner;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.Writer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Brings one model's table up to date. Each step moves its ledger entry, which fences others. */
final class Job {
  /** A command that rebuilds a table waits for the stream in its process, and isn't fenced. */
  private static final Striped<Lock> LOCKS = Striped.lazyWeakLock(1024);

  /** Below this, replacing a table costs more than any statement on it. */
  private static final long FEWEST_ROWS_TO_REBUILD = 1000;

  private static final int LONGEST_ERROR = 2000;

  /** What the jobs that read a table want to know of its changes. */
  interface Readers {
    List<String> noteChanges(TableName table, String rows);

    List<String> noteEverything(TableName table);
  }

  private final WarehouseJob plan;
  private final Workspace workspace;
  private final Warehouse warehouse;
  private final Readers readers;
  private final Notes notes;
  private final Watch watch;
  private final JobSql sql;
  private final TypedEntry<JobState> stored;

  /** The entry as it was last seen. Reading it on each idle pass would be billed. */
  private @Nullable JobState known;

  private boolean historyIsChecked;

  Job(WarehouseJob plan, Workspace workspace, Readers readers) {
    this.plan = plan;
    this.workspace = workspace;
    this.readers = readers;
    warehouse = workspace.warehouse();
    notes = new Notes(plan, warehouse.dialect(), workspace.controlSchema());
    watch = new Watch(plan, warehouse, notes);
    sql = new JobSql(plan, workspace.compiled().jobs(), warehouse.dialect(), notes);
    stored = stored(workspace, Notes.key(plan.model()));
  }

  static TypedEntry<JobState> stored(Workspace workspace, String key) {
    return new TypedEntry<>(
        workspace.warehouse().ledger(workspace.controlSchema()), "job_" + key, JobState.class);
  }

  WarehouseJob plan() {
    return plan;
  }

  Notes notes() {
    return notes;
  }

  Watch watch() {
    return watch;
  }

  TypedEntry<JobState> stored() {
    return stored;
  }

  List<TableSpec> controlTables() {
    return Stream.concat(Stream.of(notes.spec()), watch.spec().stream()).toList();
  }

  /** Changes went unnoted while a control table was missing, so the job then starts over. */
  JobState prepare(Set<String> existingTables) {
    String name = notes.name().name();
    List<TableSpec> missing =
        controlTables().stream()
            .filter(table -> !existingTables.contains(table.name().name()))
            .toList();
    JobState state = stored.value().orElseGet(() -> stored.create(JobState.initial(name)).value());
    if (!missing.isEmpty() || !state.notes().equals(name)) {
      state = stored.update(old -> old.redefined(name)).value();
    }
    missing.forEach(warehouse::create);
    return state;
  }

  /** Whether a stream has started this job as the project now defines it. */
  boolean isPrepared() {
    return stored.value().map(JobState::notes).equals(Optional.of(notes.name().name()));
  }

  /** Whether there is work, apart from what only the watch or the clock can tell. */
  boolean isBehind() {
    if (known == null) {
      known = stored.require().value();
    }
    return known.stale()
        || isReplaced(known, warehouse.describe(plan.model().table()))
        || pendingNotes();
  }

  boolean clockHasMoved() {
    return known != null
        && known.built() != null
        && !known.built().clock().equals(plan.readClock());
  }

  /** Has the next update look again for history that a rebuild would lose; true if it had any. */
  boolean forgetHistory() {
    historyIsChecked = false;
    return stored.require().value().history() == History.FOUND;
  }

  /** Applies all that is noted, and returns the bytes billed. */
  long update(Watch.Found changes) {
    return locked(() -> new Run(changes).update()).bytesBilled();
  }

  /** Rebuilds the table, whatever history it holds. */
  Work fullRefresh() {
    return locked(() -> new Run(watch.look()).replace(History.NONE, true));
  }

  void recordError(String reason) {
    known = null;
    stored.create(JobState.initial(notes.name().name()));
    stored.update(state -> state.withError(Ascii.truncate(reason, LONGEST_ERROR, "...")));
  }

  void clearError() {
    if (known != null && known.error() != null) {
      known = stored.update(state -> state.withError(null)).value();
    }
  }

  private Work locked(Supplier<Work> run) {
    Lock lock = LOCKS.get(plan.model().table());
    lock.lock();
    try {
      known = null;
      return run.get();
    } finally {
      lock.unlock();
    }
  }

  private boolean pendingNotes() {
    // BigQuery's row count is exact and free, where its smallest query is billed.
    return warehouse.dialect() == Dialect.BIGQUERY
        ? warehouse.describe(notes.name()).map(TableInfo::rows).orElse(1L) > 0
        : warehouse.query(notes.any()).size() > 0;
  }

  private static boolean isReplaced(JobState state, Optional<TableInfo> table) {
    return state.built() == null
        || !table.map(TableInfo::identity).equals(Optional.of(state.built().identity()));
  }

  /** One attempt, from the entry as it then stood. */
  private final class Run {
    private final long startedAt = System.nanoTime();
    private final String clock = plan.readClock();
    private final Node model = plan.model();
    private final List<String> watched;
    private Revision<JobState> entry = stored.require();
    private long bytesBilled;

    Run(Watch.Found changes) {
      watched = new ArrayList<>(changes.statements());
      bytesBilled = changes.bytesBilled();
      if (!entry.value().notes().equals(notes.name().name())) {
        throw new AccrueException(
                "another process has taken over " + model + " with a different definition")
            .withHelp("restart this stream with the current project");
      }
    }

    Work update() {
      JobState state = entry.value();
      Optional<TableInfo> table = warehouse.describe(model.table());
      boolean replaced = isReplaced(state, table);
      if (!plan.kind().isScoped()) {
        boolean redefinedView = plan.kind() == Kind.REFRESH && !state.isBuiltAsDefined();
        return replace(History.UNKNOWN, plan.kind() == Kind.REBUILD || redefinedView);
      }
      if (state.stale() || replaced || state.history() != History.NONE) {
        // A rebuild that was cut short has replaced the table itself.
        History history =
            history(table, replaced && !state.stale() ? History.UNKNOWN : state.history());
        return replace(history, history == History.NONE);
      }
      return requireNonNull(state.built()).clock().equals(clock) && applyNotes(table.orElseThrow())
          ? new Work(0, bytesBilled)
          : replace(History.NONE, true);
    }

    private History history(Optional<TableInfo> table, History before) {
      if (before == History.NONE || table.isEmpty() || !new ModelSettings(model).isIncremental()) {
        return History.NONE;
      }
      if (before == History.FOUND && historyIsChecked) {
        return before;
      }
      String lost = sql.history(table.get().columns());
      bytesBilled += warehouse.estimateBytes(lost);
      historyIsChecked = true;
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
        finish(plan.kind(), table.identity(), statements(reach));
        return true;
      } catch (OutageException | OvertakenException e) {
        throw e;
      } catch (AccrueException e) {
        // A key computed for a row that the model's own filter drops may fail where the model
        // doesn't.
        if (!recomputes) {
          throw e;
        }
        return false;
      }
    }

    private List<String> statements(Reach reach) {
      List<String> statements = new ArrayList<>();
      if (!reach.isEmpty()) {
        List<String> noteRows = readers.noteChanges(model.table(), sql.current(reach));
        statements.addAll(noteRows);
        statements.add(sql.delete(reach));
        statements.add(sql.insert(sql.recomputed(reach)));
        statements.addAll(noteRows);
      }
      if (plan.kind() == Kind.APPEND) {
        String appended = sql.appended();
        statements.add(sql.insert(appended));
        statements.addAll(readers.noteChanges(model.table(), "(" + appended + ")"));
      }
      statements.add(notes.clearClaimed());
      return statements;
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
      bytesBilled += work.bytesBilled();
      Kind ran =
          plan.kind() == Kind.REFRESH ? Kind.REFRESH : whole ? Kind.REBUILD : Kind.AS_WRITTEN;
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
      return new Work(work.rows(), bytesBilled);
    }

    private void finish(Kind ran, String identity, List<String> statements) {
      commit(finished(ran, identity), statements);
      if (bytesBilled > 0) {
        // What the last transaction bills is known only afterwards.
        entry = stored.move(entry, finished(ran, identity));
      }
      known = entry.value();
    }

    private JobState finished(Kind ran, String identity) {
      long millis = Duration.ofNanos(System.nanoTime() - startedAt).toMillis();
      JobStatus.Run run = new JobStatus.Run(ran.toString(), Instant.now(), millis, bytesBilled);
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
}
