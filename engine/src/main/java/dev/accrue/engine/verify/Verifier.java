package dev.accrue.engine.verify;

import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.project.Materialization;
import dev.accrue.compiler.reference.ReferenceSql;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.jobs.JobStatus;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.stream.StreamSession;
import dev.accrue.engine.workspace.Workspace;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Proves that each of a stream's tables equals its plain SELECT, also while events flow.
 *
 * <p>A rollup's SELECT runs over the raw events up to offsets that its table had reached before it
 * was read. Keys with an event between those and the offsets that it had reached afterwards are
 * left out, and counted. A warehouse job's runs over its input tables, and counts only if the job
 * had nothing to do meanwhile. Keys where the order of ties decides are left out too; a rollup's
 * are then compared with its steps, which break ties by the events' places.
 */
public final class Verifier {

  /** A refresh that replaces the table meanwhile has the comparison start again. */
  private static final String REPLACED = "its table was replaced";

  private final Workspace workspace;

  private final Dialect dialect;
  private final Control control;
  private final TableCheck check;

  /** With {@code since}, only rows whose date or time key is on or after that day are compared. */
  public Verifier(Workspace workspace, @Nullable LocalDate since) {
    this.workspace = workspace;
    dialect = workspace.warehouse().dialect();
    check = new TableCheck(workspace.warehouse(), workspace.controlSchema(), since);
    control = workspace.control();
  }

  /** A verdict for each rollup and each warehouse job among these models. */
  public List<Verdict> verify(Predicate<String> selected) {
    List<Verdict> verdicts = new ArrayList<>();
    for (Family family : workspace.compiled().families()) {
      family.rollups().stream()
          .filter(rollup -> isModel(rollup) && selected.test(rollup.model()))
          .forEach(rollup -> verdicts.add(verify(family, rollup)));
    }
    Jobs jobs = new Jobs(workspace);
    for (WarehouseJob job : workspace.compiled().jobs().all()) {
      if (job.kind().isTriggered() && selected.test(job.model().name())) {
        verdicts.add(verify(job, jobs));
      }
    }
    return verdicts;
  }

  /** A hidden rollup is checked through the models that are made of it. */
  private boolean isModel(Rollup rollup) {
    return workspace.project().nodeOf(rollup.table().name()).isPresent();
  }

  private Verdict verify(Family family, Rollup rollup) {
    String model = rollup.model();
    StreamedSource definition = workspace.compiled().source(family.source());
    LedgerState ledger = control.read();
    PlannedFamily planned = PlannedFamily.of(family, definition);
    Optional<FamilyState> serving =
        ledger
            .writerOf(rollup.table().name())
            .filter(
                found ->
                    !found.isReleased()
                        && found.planned().meansTheSameAs(planned)
                        && !ledger.isOutdated(found.generation()));
    if (serving.isEmpty()) {
      return Verdict.unchecked(model, "no stream has built this version of it");
    }
    if (!definition.land()) {
      return Verdict.unchecked(model, "its source has `land: false`, so there are no raw events");
    }
    FamilyState before = serving.get();
    Generation generation = before.generation();
    RawEvents raw = new RawEvents(control, ledger.source(planned.source()).state());
    RollupColumns columns = new RollupColumns(family, rollup);
    String settled = RawEvents.before(before.lowest(rollup));
    awaitLanded(generation, before.lowest(rollup));
    String events = raw.countedBy(before, settled);
    Supplier<TableCheck.Movement> movement =
        () -> {
          Optional<FamilyState> found =
              control
                  .state(generation)
                  .map(state -> new FamilyState(state, before.position()))
                  .filter(after -> !after.isReleased());
          if (found.isEmpty()) {
            return new TableCheck.Movement.Any(REPLACED);
          }
          Offsets highest = found.get().highest(rollup);
          if (before.lowest(rollup).reached(highest)) {
            return TableCheck.Movement.NONE;
          }
          awaitLanded(generation, highest);
          String between =
              raw.countedBy(found.get(), RawEvents.before(highest) + " and not " + settled);
          return columns
              .keysReached(dialect, events, between)
              .<TableCheck.Movement>map(marks -> new TableCheck.Movement.Keys(List.of(marks)))
              .orElse(
                  new TableCheck.Movement.Any(
                      "events are passing its steps, and may change any of its keys"));
        };
    ReferenceSql reference =
        workspace
            .compiled()
            .reference(
                model,
                any -> true,
                table -> table.equals(definition.table()) ? events : dialect.quote(table));
    Verdict verdict = check.against(model, columns.comparison(), reference, movement);
    if (verdict.tied() > 0 && !verdict.differs()) {
      Verdict exact =
          check.against(
              model,
              columns.comparison(),
              workspace.compiled().plainSelect(model, source -> events),
              movement);
      verdict = exact.differs() ? exact : verdict;
    }
    return REPLACED.equals(verdict.unchecked()) ? verify(family, rollup) : verdict;
  }

  private Verdict verify(WarehouseJob job, Jobs jobs) {
    String model = job.model().name();
    if (job.kind() == WarehouseJob.Kind.AS_WRITTEN) {
      return Verdict.unchecked(model, "it runs as written");
    }
    Optional<Function<TableName, String>> inputs = jobs.expectedInputs(model);
    ReferenceSql reference =
        workspace
            .compiled()
            .reference(
                model,
                node -> node.config().materialization() == Materialization.VIEW,
                inputs.orElse(dialect::quote));
    if (!reference.isSteady()) {
      return Verdict.unchecked(model, "its SELECT may not give the same rows twice");
    }
    JobStatus before = jobs.status(model);
    String busy = Objects.requireNonNullElse(before.message(), "its job has work to do");
    if (before.phase() != JobStatus.Phase.CURRENT || before.message() != null) {
      return Verdict.unchecked(model, busy);
    }
    List<Column> columns = job.table().columns();
    List<Column> keys =
        (job.identity().isEmpty() ? columns : job.identity())
            .stream().filter(column -> !Comparison.isInexact(column)).toList();
    Comparison comparison =
        new Comparison(
            job.table(),
            keys,
            columns.stream().filter(column -> !keys.contains(column)).toList(),
            Set.of());
    Supplier<TableCheck.Movement> movement =
        () ->
            jobs.status(model).equals(before)
                ? TableCheck.Movement.NONE
                : new TableCheck.Movement.Any(busy);
    if (inputs.isPresent()) {
      return check.against(model, comparison, reference, movement);
    }
    Verdict verdict = check.against(model, comparison, jobs.expected(model), movement);
    return verdict.differs() && reference.mayHaveTies()
        ? Verdict.unchecked(
            model,
            "its steps have seen other events than the raw table has, and ties may decide its rows")
        : verdict;
  }

  /** Only a lander that is behind makes this need the broker. */
  private void awaitLanded(Generation generation, Offsets offsets) {
    if (!control.landed(generation.source()).require().value().kept().reached(offsets)) {
      try (StreamSession session = StreamSession.open(workspace)) {
        session.land(generation.source(), offsets);
      }
    }
  }
}
