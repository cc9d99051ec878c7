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
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.jobs.JobState.History;
import dev.accrue.engine.materialize.ModelRunner;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.Writer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * One attempt to bring a table up to date. Each step moves the job's entry, which fences others.
 */
final class JobRun {
  /** Below this, replacing a table costs more than any statement on it. */
  private static final long FEWEST_ROWS_TO_REBUILD = 1000;

  /** So many failing events are set aside, however few there are in all. */
  private static final long FEW_EVENTS = 10;

  private final long startedAt = System.nanoTime();
  private final WarehouseJob plan;
  private final Node model;
  private final Workspace workspace;
  private final Warehouse warehouse;
  private final Job.Readers readers;
  private final Notes notes;

  private final TypedEntry<JobState> stored;
  private final String clock;
  private final List<String> watched;
  private final List<TableName> computed = new ArrayList<>();
  private Revision<JobState> entry;

  /** Whether the SQL that ran last is the one that leaves out what is set aside. */
  private boolean mayBlameEvents;

  private long rows;
  private long bytesBilled;

  JobRun(Job job, Workspace workspace, Job.Readers readers, Watch.Found changes) {
    this.workspace = workspace;
    this.readers = readers;
    plan = job.plan();
    model = plan.model();
    warehouse = workspace.warehouse();
    notes = job.notes();

    stored = job.stored();
    entry = stored.require();
    job.requireEpoch(entry.value().epoch());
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
    return settingAside(() -> attempt(historyIsChecked));
  }

  /** Rebuilds the table, whatever history it holds. */
  Work fullRefresh() {
    return settingAside(() -> replace(History.NONE, true));
  }

  private Work settingAside(Supplier<Work> attempt) {
    while (true) {
      try {
        return attempt.get();
      } catch (OutageException | OvertakenException e) {
        throw e;
      } catch (AccrueException e) {
        if (!setAsideFailingEvents()) {
          throw e;
        }
      }
    }
  }

  /** False if no event is to blame. */
  private boolean setAsideFailingEvents() {
    JobState state = entry.value();
    if (!mayBlameEvents) {
      return false;
    }
    SetAside setAside = SetAside.by(workspace, notes, state);
    FailingEvents search = new FailingEvents(workspace, plan, notes, setAside);
    List<SetAside.Event> events = search.find();
    // Beyond this the fault is a new model's own, and a table without those events would mislead.
    long most = Math.min(FailingEvents.MOST - 1, Math.max(FEW_EVENTS, search.examined() / 10));
    if (events.isEmpty()
        || (!state.isBuiltAsDefined() && state.setAside() + events.size() > most)) {
      return false;
    }
    warehouse.create(DeadLetters.table(workspace.control()));
    List<String> statements =
        new ArrayList<>(List.of(setAside.record(notes.name(), model.name(), events)));
    List<WarehouseJob.Input> joined =
        plan.inputs().stream()
            .filter(input -> SetAside.source(workspace, input.table().name()).isEmpty())
            .toList();
    if (!joined.isEmpty()) {
      // An event that fails only since another table has changed may have rows anywhere.
      statements.add(notes.everythingIfChanged(joined));
    }
    commitWatched(state.withMoreSetAside(events.size()), statements);
    workspace
        .reporter()
        .warn(
            new Diagnostic(
                (events.size() == 1
                        ? "an event makes " + model + " fail, and is"
                        : events.size() + " events make " + model + " fail, and are")
                    + " set aside",
                model.location(),
                "`accrue dead-letters` lists them"));
    return true;
  }

  private JobSql sql() {
    return new JobSql(
        plan, warehouse.dialect(), notes, SetAside.by(workspace, notes, entry.value()));
  }

  private Work attempt(boolean historyIsChecked) {
    JobState state = entry.value();
    Optional<TableInfo> table = warehouse.describe(model.table());
    boolean replaced = state.isReplacedBy(table);
    boolean mayHoldHistory =
        plan.kind() == Kind.REBUILD && !plan.pinned() && new ModelSettings(model).isIncremental();
    if (!plan.kind().isScoped() && !mayHoldHistory) {
      boolean redefinedView = plan.kind() == Kind.REFRESH && !state.isBuiltAsDefined();
      boolean rebuilds = plan.kind() == Kind.REBUILD;
      boolean first = table.isEmpty() && !plan.query().isModelText();
      return replace(rebuilds ? History.NONE : History.UNKNOWN, rebuilds || redefinedView || first);
    }
    if (mayHoldHistory || state.stale() || replaced || state.history() != History.NONE) {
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
    mayBlameEvents = true;
    String lost = sql().history(table.get().columns());
    bytesBilled += warehouse.estimateBytes(lost);
    if (warehouse.query(lost).size() == 0) {
      return History.NONE;
    }
    mayBlameEvents = false;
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
    mayBlameEvents = true;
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
      return setAsideFailingEvents() && applyNotes(table);
    } finally {
      computed.forEach(warehouse::drop);
    }
  }

  private List<String> statements(Reach reach) {
    List<String> statements = new ArrayList<>();
    if (!reach.isEmpty()) {
      List<String> noteRows = readers.noteChanges(model.table(), sql().current(reach));
      statements.addAll(noteRows);
      statements.add(sql().delete(reach));
      statements.add(sql().insert(ahead(sql().recomputed(reach))));
      statements.addAll(noteRows);
    }
    if (plan.kind() == Kind.APPEND) {
      String appended = ahead(sql().appended());
      statements.add(sql().insert(appended));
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
    String count = "select count(*) from " + sql().current(reach) + " as reached";
    bytesBilled += warehouse.estimateBytes(count);
    return warehouse.query(count).vector(0).getLong(0) > table.rows() / 2;
  }

  /**
   * Builds the model outside any transaction, so the entry says that it is stale until that is
   * done. Changes noted from here on are applied by the next run.
   */
  private Work replace(History history, boolean whole) {
    Optional.ofNullable(entry.value().shadow()).ifPresent(warehouse::drop);
    TableName shadow =
        DerivedNames.beside(plan.table().name(), "__accrue_" + DerivedNames.unique());
    commitWatched(entry.value().startedAnew(history, shadow), List.of(notes.clear()));
    mayBlameEvents = whole && (plan.kind().isScoped() || plan.kind() == Kind.REBUILD);
    ModelRunner runner = new ModelRunner(workspace, new Fenced(shadow));
    boolean needsPlan =
        plan.kind().isScoped() || !plan.query().isModelText() || entry.value().setAside() > 0;
    Work work;
    try {
      work = whole && needsPlan ? runner.rebuild(model, sql().all()) : runner.run(model, whole);
    } catch (AccrueException e) {
      // The runner gives every failure one type, to add the model's place.
      boolean overtaken =
          !(e instanceof OutageException) && !stored.require().entry().equals(entry.entry());
      throw overtaken ? new OvertakenException(entry.entry().name()) : e;
    }
    rows = work.rows();
    bytesBilled += work.bytesBilled();
    Kind ran = plan.kind() == Kind.REFRESH ? Kind.REFRESH : whole ? Kind.REBUILD : Kind.AS_WRITTEN;
    finish(
        ran,
        warehouse.describe(model.table()).orElseThrow().identity(),
        readers.noteEverything(model.table()));
    return new Work(rows, bytesBilled);
  }

  /** Changes the table only together with the job's entry. */
  private final class Fenced implements ModelRunner.Commits {
    private final TableName shadow;

    Fenced(TableName shadow) {
      this.shadow = shadow;
    }

    @Override
    public Work replace(Definition.Table table) {
      try {
        Work work = warehouse.replace(shadow, table);
        TableSpec built =
            new TableSpec(
                plan.table().name(),
                warehouse
                    .describe(shadow)
                    .orElseThrow(() -> new OvertakenException(Job.entryName(Notes.key(plan))))
                    .columns(),
                table.layout());
        entry = stored.swap(List.of(new Ledger.Swap(shadow, built)), entry, entry.value());
        return work;
      } catch (OutageException e) {
        throw e;
      } catch (AccrueException e) {
        warehouse.drop(shadow);
        throw e;
      }
    }

    @Override
    public Work transact(List<String> statements) {
      commit(entry.value(), statements);
      return Work.NONE;
    }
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
