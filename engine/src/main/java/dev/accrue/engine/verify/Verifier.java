package dev.accrue.engine.verify;

import dev.accrue.compiler.job.JobPlanner;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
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
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Warehouse;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Proves that each of a stream's tables equals its plain SELECT, also while events flow.
 *
 * <p>A rollup's SELECT runs over the raw events up to offsets that its table had reached before it
 * was read. Keys with an event between those and the offsets that it had reached afterwards are
 * left out, and counted. A warehouse job's runs over its input tables, and counts only if the job
 * had nothing to do meanwhile.
 */
public final class Verifier {

  private final Workspace workspace;
  private final Warehouse warehouse;
  private final Dialect dialect;
  private final Control control;
  private final @Nullable LocalDate since;

  /** With {@code since}, only rows whose date or time key is on or after that day are compared. */
  public Verifier(Workspace workspace, @Nullable LocalDate since) {
    this.workspace = workspace;
    this.since = since;
    warehouse = workspace.warehouse();
    dialect = warehouse.dialect();
    control = workspace.control();
  }

  /** A verdict for each rollup and each warehouse job among these models. */
  public List<Verdict> verify(Predicate<String> selected) {
    List<Verdict> verdicts = new ArrayList<>();
    for (Family family : workspace.compiled().families()) {
      family.rollups().stream()
          .filter(rollup -> selected.test(rollup.model()))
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
    String expected =
        workspace.compiled().plainSelect(model, unused -> raw.countedBy(before, settled));
    Supplier<Optional<List<String>>> inFlight =
        () ->
            control
                .state(generation)
                .map(state -> new FamilyState(state, before.position()))
                .filter(after -> !after.isReleased())
                .map(
                    after -> {
                      awaitLanded(generation, after.highest(rollup));
                      String between =
                          RawEvents.before(after.highest(rollup)) + " and not " + settled;
                      return before.lowest(rollup).reached(after.highest(rollup))
                          ? List.of()
                          : columns.keysOf(dialect, raw.countedBy(after, between));
                    });
    // A refresh that replaces the table meanwhile has the comparison start again.
    return compare(model, columns.comparison(), expected, inFlight)
        .orElseGet(() -> verify(family, rollup));
  }

  private Verdict verify(WarehouseJob job, Jobs jobs) {
    String model = job.model().name();
    JobPlanner planner = workspace.compiled().jobs();
    if (job.kind() == WarehouseJob.Kind.AS_WRITTEN || !planner.hasOneAnswer(job)) {
      return Verdict.unchecked(
          model,
          job.kind() == WarehouseJob.Kind.AS_WRITTEN
              ? "it runs as written"
              : "its SELECT may not give the same rows twice");
    }
    JobStatus before = jobs.status(model);
    Verdict busy =
        Verdict.unchecked(
            model, Objects.requireNonNullElse(before.message(), "its job has work to do"));
    if (before.phase() != JobStatus.Phase.CURRENT || before.message() != null) {
      return busy;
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
    Supplier<Optional<List<String>>> undisturbed =
        () -> jobs.status(model).equals(before) ? Optional.of(List.of()) : Optional.empty();
    return compare(model, comparison, jobs.expected(model), undisturbed).orElse(busy);
  }

  /**
   * Nothing, if the table changed in a way that can't be allowed for.
   *
   * @param inFlight asked once the table has been read: queries for the keys to leave out
   */
  private Optional<Verdict> compare(
      String model,
      Comparison comparison,
      String expected,
      Supplier<Optional<List<String>>> inFlight) {
    if (since != null && comparison.timeKey().isEmpty()) {
      return Optional.of(Verdict.unchecked(model, "it has no date or time key for --since"));
    }
    if (warehouse.describe(comparison.table().name()).isEmpty()) {
      return Optional.of(new Verdict(model, "its table is gone", 1, 0, List.of()));
    }
    TableName unmatched =
        TableName.of(
            workspace.controlSchema(), "verify_" + UUID.randomUUID().toString().substring(0, 8));
    try {
      warehouse.replace(
          unmatched,
          new Definition.Table(comparison.unmatchedRows(dialect, expected, since), Layout.NONE));
      return inFlight
          .get()
          .map(
              marks -> {
                List<String> queries =
                    Stream.concat(
                            Stream.of("select * from " + dialect.quote(unmatched)), marks.stream())
                        .toList();
                Tally tally = new Tally(model, comparison);
                warehouse.query(
                    comparison.byKey(dialect, queries), rows -> rows.rows().forEach(tally::add));
                return tally.finish();
              });
    } finally {
      warehouse.drop(unmatched);
    }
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
