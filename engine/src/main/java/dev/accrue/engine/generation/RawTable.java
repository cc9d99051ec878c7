package dev.accrue.engine.generation;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.source.Narrowing;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.compiler.type.Vector;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.publish.TableSql;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Keeps a source's ledger entry and its raw table in line with what the project says. */
public final class RawTable {
  private RawTable() {}

  /**
   * The table as the lander fills it. A column that the source no longer has stays, and gets NULLs.
   */
  public static TableSpec spec(SourceState state) {
    return new TableSpec(
        state.definition().table(), state.rawColumns(), state.definition().layout());
  }

  /**
   * Gives this deployment's raw table the source's new columns, so that models can read them. The
   * source stays as the running instances know it, until a start can fence them.
   */
  public static void addColumns(Control control, StreamedSource source) {
    SourceState known = control.source(SourceState.keyOf(source)).require().value();
    if (known.definition().land()
        && known.retyping() == null
        && !known.rawColumns().containsAll(source.columnsWithPlace())) {
      ensure(control, source);
    }
  }

  /**
   * Creates or extends the source's raw table, and records its columns. A source that the ledger
   * has already keeps its definition.
   */
  public static SourceState ensure(Control control, StreamedSource source) {
    Warehouse warehouse = control.warehouse();
    TypedEntry<SourceState> entry = control.source(SourceState.keyOf(source));
    // The table is looked at first: whoever creates it has recorded its columns before.
    Optional<TableInfo> table =
        source.land() ? warehouse.describe(source.table()) : Optional.empty();
    SourceState before = entry.value().orElse(SourceState.of(source));
    if (table.isPresent() && before.rawColumns().isEmpty()) {
      throw notOurs(source, table.get());
    }
    if (source.land()
        && table.isEmpty()
        && !before.rawColumns().isEmpty()
        && hasHeldEvents(control, before)) {
      throw new AccrueException(
              ErrorCode.FOREIGN_TABLE,
              "the raw table "
                  + source.table()
                  + " is gone, and with it the events of "
                  + source.name())
          .withHelp(
              "restore the table, or give the source another `identifier` to start again from what the topic holds");
    }
    List<Column> columns =
        source.land()
            ? rawColumns(
                before.rawColumns(),
                source,
                table.isEmpty() ? List.of() : toConvert(before, source, warehouse.dialect()))
            : before.rawColumns();
    if (table.isPresent() && !columns.equals(before.rawColumns())) {
      alter(control, before, columns, table.get());
    }
    entry.create(before.withRawColumns(columns));
    SourceState state = entry.update(now -> now.withRawColumns(columns)).value();
    if (source.land() && table.isEmpty()) {
      warehouse.create(new TableSpec(source.table(), columns, source.layout()));
    } else if (source.land() && state.importedRows() == null) {
      long imported =
          new RawEvents(control, state).count(StreamedSource.PARTITION_COLUMN + " is null");
      state = entry.update(now -> now.withImportedRows(imported)).value();
    }
    return state;
  }

  /** Those of the source's columns whose landed values have to be converted one by one. */
  public static List<Column> toConvert(SourceState state, StreamedSource source, Dialect dialect) {
    return source.columns().stream()
        .filter(
            column ->
                typeOf(column, state.rawColumns())
                    .filter(
                        old ->
                            !holdsAsItIs(old, column.type(), dialect)
                                || narrowsAnew(state.definition(), source, column.name()))
                    .isPresent())
        .toList();
  }

  private static boolean holdsAsItIs(SqlType old, SqlType type, Dialect dialect) {
    boolean sameInWarehouse = TypeNames.write(dialect, old).equals(TypeNames.write(dialect, type));
    return old.equals(type)
        || widens(old, type)
        || (sameInWarehouse && type.isNested() && old.isNested());
  }

  private static boolean narrowsAnew(StreamedSource before, StreamedSource after, String column) {
    Narrowing narrowing = after.decoding().origin(column).narrowing();
    return narrowing != null && !narrowing.equals(before.decoding().origin(column).narrowing());
  }

  /**
   * Decoded events as the table's rows, whose columns are in the order of their adding and include
   * former ones.
   */
  public static Batch rows(SourceState state, Batch events) {
    Map<String, Vector> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (int column = 0; column < events.columns().size(); column++) {
      byName.put(events.columns().get(column).name(), events.vector(column));
    }
    List<Vector> vectors = new ArrayList<>();
    for (Column column : state.rawColumns()) {
      Vector vector = byName.getOrDefault(column.name(), new Vector(column.type(), 0));
      while (vector.size() < events.size()) {
        vector.addNull();
      }
      vectors.add(vector);
    }
    return new Batch(state.rawColumns(), vectors, events.size());
  }

  /** Whether a deployment, this or another, has made the table to land events in. */
  public static boolean isRaw(TableInfo table) {
    return table.columns().stream()
        .anyMatch(column -> column.name().equalsIgnoreCase(StreamedSource.OFFSET_COLUMN));
  }

  private static AccrueException notOurs(StreamedSource source, TableInfo table) {
    String name = "the table " + source.table() + " of the source " + source.name();
    return isRaw(table)
        ? new AccrueException(
                ErrorCode.FOREIGN_TABLE,
                name + " is the raw table of another target, and only that one may write it")
            .withHelp(
                "`run` and `build` read it as it is; to stream from it here too, set `land: external` for this target")
        : new AccrueException(
                ErrorCode.FOREIGN_TABLE, name + " exists, and Accrue didn't create it")
            .withHelp(
                "if a loader fills it from the topic, set `land: external`; else give the source another `identifier` and bring the old rows in with `accrue import "
                    + source.name()
                    + " --from "
                    + source.table()
                    + " --before TIME`, or set `land: false`");
  }

  private static boolean hasHeldEvents(Control control, SourceState state) {
    return state.imported()
        || control.landed(state.key()).value().filter(Landed::hasKeptEvents).isPresent();
  }

  private static List<Column> rawColumns(
      List<Column> existing, StreamedSource source, List<Column> unconverted) {
    Map<String, Column> columns = new LinkedHashMap<>();
    Stream.of(existing, source.columns(), StreamedSource.PLACE_COLUMNS)
        .flatMap(List::stream)
        .forEach(
            column ->
                columns.merge(
                    column.name().toLowerCase(Locale.ROOT),
                    column,
                    (old, now) ->
                        unconverted.contains(now) ? old : new Column(old.name(), now.type())));
    return List.copyOf(columns.values());
  }

  private static void alter(
      Control control, SourceState before, List<Column> columns, TableInfo table) {
    Warehouse warehouse = control.warehouse();
    Dialect dialect = warehouse.dialect();
    TableName raw = before.definition().table();
    TableSql.addMissingColumns(
        warehouse, new TableSpec(raw, columns, before.definition().layout()));
    for (Column column : columns) {
      String name = dialect.quote(column.name());
      String type = TypeNames.write(dialect, column.type());
      Optional<SqlType> old = typeOf(column, before.rawColumns());
      if (typeOf(column, table.columns()).isPresent()
          && old.filter(was -> !TypeNames.write(dialect, was).equals(type)).isPresent()) {
        warehouse.alter(raw, widen(dialect, dialect.quote(raw), name, type));
      }
    }
  }

  private static List<String> widen(Dialect dialect, String table, String column, String type) {
    String alter = "alter table " + table;
    if (dialect.has(Capability.WIDENS_IN_PLACE)) {
      return List.of(alter + " alter column " + column + " set data type " + type);
    }
    // Redshift's ALTER COLUMN only lengthens strings, and only outside a transaction.
    return List.of(
        alter + " add column _accrue_wider " + type,
        "update " + table + " set _accrue_wider = " + column,
        alter + " drop column " + column,
        alter + " rename column _accrue_wider to " + column);
  }

  private static Optional<SqlType> typeOf(Column wanted, List<Column> columns) {
    return columns.stream()
        .filter(column -> column.name().equalsIgnoreCase(wanted.name()))
        .map(Column::type)
        .findFirst();
  }

  /** Whether every old value keeps its meaning in the new type. */
  private static boolean widens(SqlType from, SqlType to) {
    return switch (from.kind()) {
      case INT16 -> to.isInteger() || to.isFloat();
      case INT32 -> to.equals(SqlType.INT64) || to.equals(SqlType.FLOAT64);
      case FLOAT32 -> to.equals(SqlType.FLOAT64);
      case DECIMAL, STRING ->
          to.kind() == from.kind()
              && !to.equals(SqlType.UUID)
              && (to.precision() == 0
                  || (from.precision() != 0
                      && to.scale() >= from.scale()
                      && to.precision() - to.scale() >= from.precision() - from.scale()));
      default -> false;
    };
  }
}
