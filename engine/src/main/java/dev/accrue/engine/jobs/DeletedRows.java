package dev.accrue.engine.jobs;

import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.materialize.TableRows;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Warehouse;
import java.util.Optional;

/**
 * How many rows someone has deleted from a source's raw table. Counting them reads the table, so
 * the count is kept in the ledger with a mark that is cheap to take and changes when rows go.
 */
final class DeletedRows {
  private final Control control;
  private final Warehouse warehouse;
  private final StreamedSource source;
  private final TypedEntry<Counted> counted;

  record Counted(String mark, long rows) {}

  DeletedRows(Control control, StreamedSource source) {
    this.control = control;
    this.source = source;
    warehouse = control.warehouse();
    counted =
        control.entry("deleted_" + DerivedNames.hash(source.table().toString()), Counted.class);
  }

  /**
   * On PostgreSQL this may miss a DELETE of the last seconds, which its statistics are yet to show.
   */
  long lastKnown() {
    String mark = mark();
    return counted
        .value()
        .filter(last -> last.mark().equals(mark))
        .map(Counted::rows)
        .orElseGet(() -> count(mark));
  }

  long now() {
    return count(mark());
  }

  private long count(String mark) {
    Optional<SourceState> state = control.source(SourceState.keyOf(source)).value();
    long rows =
        landed()
            .flatMap(
                landed -> state.map(known -> new RawEvents(control, known).missingRows(landed)))
            .orElse(0L);
    Counted now = new Counted(mark, rows);
    counted.create(now);
    counted.update(last -> now);
    return rows;
  }

  private String mark() {
    Dialect dialect = warehouse.dialect();
    String table = dialect.quote(source.table());
    if (dialect.has(Capability.DELETION_COUNTS)) {
      return warehouse
          .query(
              "select pg_stat_get_tuples_deleted(%1$s::regclass) || ' ' || pg_relation_filenode(%1$s::regclass)"
                  .formatted(Literals.string(dialect, table)))
          .rows()
          .toString();
    }
    // A commit between the two only makes the mark differ, which costs a count.
    long landed = landedRows();
    long rows = TableRows.count(warehouse, source.table());
    return landed == landedRows() ? String.valueOf(landed - rows) : DerivedNames.unique();
  }

  private long landedRows() {
    return landed().map(Landed::rows).orElse(0L);
  }

  private Optional<Landed> landed() {
    return control.landed(SourceState.keyOf(source)).value();
  }
}
