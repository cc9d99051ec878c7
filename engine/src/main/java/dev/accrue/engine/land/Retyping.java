package dev.accrue.engine.land;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.compiler.type.Vector;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.generation.RawTable;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.schemas.ColumnConverter;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.publish.Partitions;
import dev.accrue.warehouse.publish.TableSql;
import dev.accrue.warehouse.publish.ValueSql;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Converts the raw table's columns whose type has changed. Each different value is converted on the
 * JVM, as an event's would be, and the warehouse then fills a new column by looking them up. No
 * lander runs meanwhile, and after a crash the next start goes on.
 */
public final class Retyping {
  /** Has the converted values until the old column is gone. */
  private static final String NEW_COLUMN = "_accrue_retyped";

  private final Control control;
  private final Warehouse warehouse;
  private final Dialect dialect;
  private final StreamedSource source;
  private final TypedEntry<SourceState> entry;
  private final String table;

  public Retyping(Control control, StreamedSource source) {
    this.control = control;
    this.source = source;
    warehouse = control.warehouse();
    dialect = warehouse.dialect();
    entry = control.source(SourceState.keyOf(source));
    table = dialect.quote(source.table());
  }

  /**
   * Converts what has to be. The lander waits until the source's definition has followed.
   *
   * @param notes gives the statements that tell the jobs that every event has changed
   */
  public void run(Supplier<List<String>> notes) {
    Optional<SourceState> known = entry.value().filter(state -> !state.rawColumns().isEmpty());
    if (known.isEmpty() || !source.land() || warehouse.describe(source.table()).isEmpty()) {
      return;
    }
    SourceState state = known.get();
    if (state.retyping() != null) {
      finishInterrupted(state.retyping(), notes);
      state = entry.require().value();
    }
    List<Column> columns = RawTable.toConvert(state, source, dialect);
    // All are tried first, so that a value which can't be converted changes nothing.
    for (Column column : columns) {
      convert(column, values -> {});
    }
    for (Column column : columns) {
      entry.update(now -> now.withRetyping(column));
      control.landed(state.key()).touch();
      rewrite(column);
      record(column, notes);
    }
  }

  /** Where DDL is no part of a transaction, the old column may be gone already. */
  private void finishInterrupted(Column column, Supplier<List<String>> notes) {
    if (inTable(NEW_COLUMN).isPresent()) {
      warehouse.alter(
          source.table(),
          List.of(inTable(column.name()).isPresent() ? drop(NEW_COLUMN) : rename(column)));
    }
    String actual = TypeNames.write(dialect, inTable(column.name()).orElseThrow().type());
    boolean wasRewritten =
        entry.require().value().rawColumns().stream()
            .filter(raw -> raw.name().equalsIgnoreCase(column.name()))
            .noneMatch(raw -> TypeNames.write(dialect, raw.type()).equals(actual));
    if (wasRewritten) {
      record(column, notes);
    }
  }

  private void record(Column column, Supplier<List<String>> notes) {
    Revision<SourceState> state = entry.require();
    List<Column> columns =
        state.value().rawColumns().stream()
            .map(
                raw ->
                    raw.name().equalsIgnoreCase(column.name())
                        ? new Column(raw.name(), column.type())
                        : raw)
            .toList();
    try (Writer writer = entry.writer(List.of())) {
      entry.commit(
          writer, state, state.value().withRawColumns(columns).withNewHistory(), notes.get());
    }
  }

  private void rewrite(Column column) {
    Column old = inTable(column.name()).orElseThrow();
    String key = ValueSql.comparable(dialect, old);
    SqlType keyType = key.equals(dialect.quote(old.name())) ? old.type() : SqlType.STRING;
    TableSpec lookUp =
        new TableSpec(
            control.table("retyped_" + UUID.randomUUID().toString().replace("-", "")),
            List.of(new Column("_accrue_key", keyType), new Column("_accrue_value", column.type())),
            Layout.NONE);
    warehouse.create(lookUp);
    try {
      Revision<SourceState> state = entry.require();
      Ledger.Entry whenConverted;
      try (Writer writer = entry.writer(List.of(new Destination.Appended(lookUp)))) {
        convert(
            column,
            values -> writer.stage(0, new Batch(lookUp.columns(), values, values.get(0).size())));
        whenConverted = entry.commit(writer, state, state.value(), List.of()).entry();
      }
      List<String> statements = new ArrayList<>();
      statements.add(
          TableSql.addColumn(dialect, source.table(), new Column(NEW_COLUMN, column.type())));
      statements.add(
          "update %s set %s = _accrue_value from %s where %s %s _accrue_key and %s"
              .formatted(
                  table,
                  NEW_COLUMN,
                  dialect.quote(lookUp.name()),
                  key,
                  dialect == Dialect.DUCKDB ? "is not distinct from" : "=",
                  Partitions.everyRow(dialect, RawTable.spec(state.value()), "")));
      warehouse.alter(source.table(), statements);
      if (!entry.require().entry().equals(whenConverted)) {
        // Another start may have let the lander add values that weren't converted.
        warehouse.alter(source.table(), List.of(drop(NEW_COLUMN)));
        throw OvertakenException.byNewerLeader();
      }
      // DuckDB can't commit a change of a table's columns together with an update before it.
      warehouse.alter(source.table(), List.of(drop(old.name()), rename(old)));
    } finally {
      warehouse.drop(lookUp.name());
    }
  }

  /** Hands over each different value's key, and what the value becomes. */
  private void convert(Column column, Consumer<List<Vector>> converted) {
    Column old = inTable(column.name()).orElseThrow();
    String key = ValueSql.comparable(dialect, old);
    String name = dialect.quote(old.name());
    String numbered =
        new RawEvents(control, entry.require().value())
            .select(
                "%s as old_key, %s as old_value, row_number() over (partition by %s) as nth"
                    .formatted(key, name, key),
                name + " is not null");
    ColumnConverter converter = new ColumnConverter(source, column, dialect);
    warehouse.query(
        "select old_key, old_value from (" + numbered + ") as numbered where nth = 1",
        rows -> {
          try {
            converted.accept(List.of(rows.vector(0), converter.convert(rows.vector(1))));
          } catch (InvalidValue e) {
            throw new AccrueException(
                    ErrorCode.SOURCE_SCHEMA,
                    "the column %s of %s can't become %s, as the raw table holds a value that doesn't fit: %s"
                        .formatted(column.name(), source.name(), column.type(), e.reason()))
                .withHelp(
                    "keep the type and cast in a model, or correct those values in "
                        + source.table());
          }
        });
  }

  private Optional<Column> inTable(String name) {
    return warehouse.describe(source.table()).orElseThrow().columns().stream()
        .filter(column -> column.name().equalsIgnoreCase(name))
        .findFirst();
  }

  private String drop(String column) {
    return "alter table " + table + " drop column " + dialect.quote(column);
  }

  private String rename(Column column) {
    return "alter table "
        + table
        + " rename column "
        + NEW_COLUMN
        + " to "
        + dialect.quote(column.name());
  }
}
