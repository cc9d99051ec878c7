package dev.accrue.engine.verify;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.Standing;
import dev.accrue.engine.stream.Errand;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Warehouse;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Proves that each rollup equals its plain SELECT over the raw events, also while events flow. The
 * SELECT runs up to offsets that the table had reached before it was read. Keys with an event
 * between those and the offsets that it had reached afterwards are left out, and counted.
 */
public final class Verifier {
  private final Workspace workspace;
  private final Warehouse warehouse;
  private final Control control;
  private final @Nullable LocalDate since;

  /** With {@code since}, only rows whose date or time key is on or after that day are compared. */
  public Verifier(Workspace workspace, @Nullable LocalDate since) {
    this.workspace = workspace;
    this.since = since;
    warehouse = workspace.warehouse();
    control = new Control(workspace);
  }

  /** A verdict for each rollup among these models. */
  public List<Verdict> verify(Predicate<String> selected) {
    List<Verdict> verdicts = new ArrayList<>();
    for (Family family : workspace.compiled().families()) {
      family.rollups().stream()
          .filter(rollup -> selected.test(rollup.model()))
          .forEach(rollup -> verdicts.add(verify(family, rollup)));
    }
    return verdicts;
  }

  private Verdict verify(Family family, Rollup rollup) {
    StreamedSource definition = workspace.compiled().source(family.source());
    Optional<SourceState> source = control.source(SourceState.keyOf(definition)).value();
    Optional<Standing> serving =
        control.generations().stream()
            .filter(
                standing ->
                    standing.phase() == Phase.SERVING
                        && source.isPresent()
                        && standing.generation().runs(family, source.get()))
            .findFirst();
    if (serving.isEmpty()) {
      return Verdict.unchecked(rollup.model(), "no stream has built this version of it");
    }
    if (!definition.land()) {
      return Verdict.unchecked(
          rollup.model(), "its source has `land: false`, so there are no raw events");
    }
    Comparison comparison = new Comparison(warehouse.dialect(), family, rollup, since);
    if (since != null && comparison.timeKey().isEmpty()) {
      return Verdict.unchecked(rollup.model(), "it has no date or time key for --since");
    }
    if (warehouse.describe(rollup.table().name()).isEmpty()) {
      return new Verdict(rollup.model(), "its table is gone", 1, 0, List.of());
    }
    return compare(serving.get(), source.orElseThrow(), comparison, rollup.model())
        .orElseGet(() -> verify(family, rollup));
  }

  /** Nothing, if a refresh replaced the table meanwhile. */
  private Optional<Verdict> compare(
      Standing before, SourceState source, Comparison comparison, String model) {
    Generation generation = before.generation();
    RawEvents raw = new RawEvents(workspace, source);
    String settled = RawEvents.before(before.published().lowest());
    awaitLanded(source, before.published().lowest());
    String expected =
        workspace
            .compiled()
            .plainSelect(
                model, unused -> raw.countedBy(generation, before.published().setAside(), settled));
    TableName unmatched =
        TableName.of(
            workspace.controlSchema(), "verify_" + UUID.randomUUID().toString().substring(0, 8));
    try {
      warehouse.replace(
          unmatched, new Definition.Table(comparison.unmatchedRows(expected), Layout.NONE));
      Optional<Published> after =
          control
              .published(generation)
              .value()
              .filter(published -> published.phase() == Phase.SERVING);
      if (after.isEmpty()) {
        return Optional.empty();
      }
      Offsets highest = after.get().highest();
      awaitLanded(source, highest);
      Optional<String> between =
          before.published().lowest().reached(highest)
              ? Optional.empty()
              : Optional.of(
                  raw.countedBy(
                      generation,
                      after.get().setAside(),
                      RawEvents.before(highest) + " and not " + settled));
      Tally tally = new Tally(model, comparison);
      warehouse.query(
          comparison.byKey(unmatched, between), rows -> rows.rows().forEach(tally::add));
      return Optional.of(tally.finish());
    } finally {
      warehouse.drop(unmatched);
    }
  }

  /** Only a lander that is behind makes this need the broker. */
  private void awaitLanded(SourceState source, Offsets offsets) {
    if (!control.landed(source.key()).require().value().kept().reached(offsets)) {
      try (Errand errand = Errand.begin(workspace)) {

        errand.land(source.key(), offsets);
      }
    }
  }
}
