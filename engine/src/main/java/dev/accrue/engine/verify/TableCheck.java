package dev.accrue.engine.verify;

import dev.accrue.compiler.reference.ReferenceSql;
import dev.accrue.compiler.reference.Ties;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Warehouse;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs comparisons in the warehouse. */
final class TableCheck {
  /** Which keys may have changed while a table was read. */
  sealed interface Movement {
    Movement NONE = new Keys(List.of());

    /** Queries that mark them as in flight. */
    record Keys(List<String> marks) implements Movement {}

    /** The comparison says nothing. */
    record Any(String reason) implements Movement {}
  }

  private final Warehouse warehouse;
  private final Dialect dialect;
  private final String controlSchema;
  private final @Nullable LocalDate since;

  TableCheck(Warehouse warehouse, String controlSchema, @Nullable LocalDate since) {
    this.warehouse = warehouse;
    this.controlSchema = controlSchema;
    this.since = since;
    dialect = warehouse.dialect();
  }

  /**
   * Compares a table with its reference. If they differ, and only then, it looks for the keys that
   * a tie decides, and leaves those out.
   *
   * @param movement asked each time that the table has been read
   */
  Verdict against(
      String model, Comparison comparison, ReferenceSql reference, Supplier<Movement> movement) {
    return against(
        model,
        comparison,
        reference.select(),
        movement,
        () ->
            reference.mayHaveTies()
                ? List.of(
                    comparison.tied(
                        dialect,
                        reference.select(Ties.ASCENDING),
                        reference.select(Ties.DESCENDING)))
                : List.of());
  }

  /** Compares a table with a SELECT that leaves no tie open. */
  Verdict against(
      String model, Comparison comparison, String expected, Supplier<Movement> movement) {
    return against(model, comparison, expected, movement, List::of);
  }

  private Verdict against(
      String model,
      Comparison comparison,
      String expected,
      Supplier<Movement> movement,
      Supplier<List<String>> ties) {
    if (since != null && comparison.timeKey().isEmpty()) {
      return Verdict.unchecked(model, "it has no date or time key for --since");
    }
    if (warehouse.describe(comparison.table().name()).isEmpty()) {
      return new Verdict(model, "its table is gone", 1, 0, 0, List.of());
    }
    TableName unmatched =
        TableName.of(controlSchema, "verify_" + UUID.randomUUID().toString().substring(0, 8));
    try {
      warehouse.replace(
          unmatched,
          new Definition.Table(comparison.unmatchedRows(dialect, expected, since), Layout.NONE));
      Movement moved = movement.get();
      if (moved instanceof Movement.Any any) {
        return Verdict.unchecked(model, any.reason());
      }
      List<String> queries = new ArrayList<>(List.of("select * from " + dialect.quote(unmatched)));
      queries.addAll(((Movement.Keys) moved).marks());
      Verdict verdict = tally(model, comparison, queries);
      return verdict.differs() && queries.addAll(ties.get())
          ? tally(model, comparison, queries)
          : verdict;
    } finally {
      warehouse.drop(unmatched);
    }
  }

  private Verdict tally(String model, Comparison comparison, List<String> queries) {
    Tally tally = new Tally(model, comparison);
    warehouse.query(comparison.byKey(dialect, queries), rows -> rows.rows().forEach(tally::add));
    return tally.finish();
  }
}
