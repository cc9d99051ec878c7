package dev.accrue.engine.backfill;

import static dev.accrue.compiler.rollup.StreamedSource.OFFSET_COLUMN;
import static dev.accrue.compiler.rollup.StreamedSource.PARTITION_COLUMN;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.workspace.Reporter;
import dev.accrue.topology.fold.Feeds;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Writer;
import java.util.List;
import java.util.function.Supplier;

/**
 * Sets aside the raw events that make one of a family's expressions fail, as the stream would have.
 * A warehouse can only fail the whole query, so the events are tried on the JVM.
 */
final class Screening {
  /** Beyond this the fault is the model's, and tables without those events would mislead. */
  private static final double MOST_SET_ASIDE = 0.1;

  private final Control control;
  private final Reporter reporter;
  private final Supplier<FamilyState> family;
  private final RawEvents raw;
  private final String beforeCut;
  private long failing;

  Screening(
      Control control,
      Reporter reporter,
      Supplier<FamilyState> family,
      RawEvents raw,
      Offsets cut) {
    this.control = control;
    this.reporter = reporter;
    this.family = family;
    this.raw = raw;
    beforeCut = RawEvents.before(cut);
  }

  /** Examines the events that meet a condition. */
  void examine(String condition) {
    examine(
        condition,
        Long.MAX_VALUE,
        new AccrueException(ErrorCode.VALUE, family.get().planned().models() + " can't be built"));
  }

  /**
   * Looks for the few events behind a query's failure, which is thrown again if there are none or
   * many.
   */
  void examineAllAfter(AccrueException failure) {
    examine("true", (long) (raw.count(beforeCut) * MOST_SET_ASIDE), failure);
    if (failing == 0) {
      throw failure;
    }
    reporter.warn(
        new Diagnostic(
            failing
                + " events make an expression of "
                + family.get().planned().models()
                + " fail, and are set aside",
            null,
            "`accrue dead-letters` lists them"));
  }

  private void examine(String condition, long most, AccrueException tooMany) {
    FamilyState state = family.get();
    TypedEntry<Published> entry = control.published(state.generation());
    List<Column> inputs = state.planned().family().inputs();
    int place = inputs.size();
    Feeds feeds = new Feeds(state.planned().family());
    DeadLetters letters = DeadLetters.setAsideBy(state, control);
    String columns =
        raw.names(inputs)
            + (inputs.isEmpty() ? "" : ", ")
            + PARTITION_COLUMN
            + " as event_partition, "
            + OFFSET_COLUMN
            + " as event_offset, coalesce("
            + StreamedSource.INDEX_COLUMN
            + ", 0) as event_index";
    failing = 0;
    try (Writer writer =
        entry.writer(List.of(new Destination.Appended(DeadLetters.table(control))))) {
      control
          .warehouse()
          .query(
              raw.select(
                  columns, beforeCut + " and " + condition + " and not " + raw.setAsideBy(state)),
              rows -> {
                feeds
                    .evaluate(new Batch(inputs, rows.vectors().subList(0, place), rows.size()))
                    .failures()
                    .reasons()
                    .forEach(
                        (row, reason) -> {
                          // An imported row has no offset to be known by.
                          if (++failing > most || rows.vector(place).isNull(row)) {
                            throw tooMany;
                          }
                          letters.add(
                              (int) rows.vector(place).getLong(row),
                              rows.vector(place + 1).getLong(row),
                              (int) rows.vector(place + 2).getLong(row),
                              reason,
                              null,
                              null);
                        });
                letters.stage(writer, 0);
              });
      Revision<Published> current = entry.require();
      entry.commit(
          writer,
          current,
          current.value().require(Phase.BACKFILLING).withSetAside(state.position(), failing),
          List.of());
    }
  }
}
