package dev.accrue.engine.generation;

import static dev.accrue.compiler.rollup.StreamedSource.OFFSET_COLUMN;
import static dev.accrue.compiler.rollup.StreamedSource.PARTITION_COLUMN;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.publish.Partitions;
import dev.accrue.warehouse.publish.ValueSql;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * SQL for parts of a raw table. Imported rows have no partition, and those of a former topic a
 * negative one; both come before every offset.
 */
public final class RawEvents {
  private final Control control;
  private final Dialect dialect;
  private final TableSpec table;
  private final List<Column> columns;
  private final List<Column> columnsWithPlace;
  private final @Nullable Long importedRows;
  private final long replayedRows;

  public RawEvents(Control control, SourceState source) {
    this.control = control;
    this.dialect = control.warehouse().dialect();
    this.table = RawTable.spec(source);
    this.columns = source.definition().columns();
    this.columnsWithPlace = source.definition().columnsWithPlace();
    this.importedRows = source.importedRows();
    this.replayedRows = source.replayed().rows();
  }

  /** The condition that an event comes before the cut. */
  public static String before(Offsets cut) {
    return before(cut, PARTITION_COLUMN, OFFSET_COLUMN);
  }

  public static String before(Offsets cut, String partition, String offset) {
    return Stream.concat(
            Stream.of(partition + " is null", partition + " < 0"),
            cut.byPartition().keySet().stream()
                .map(
                    p -> "(" + partition + " = " + p + " and " + offset + " < " + cut.get(p) + ")"))
        .collect(Collectors.joining(" or ", "(", ")"));
  }

  /** The condition that the family has set an event aside. */
  public String setAsideBy(FamilyState family) {
    return "exists (select 1 from "
        + DeadLetters.sql(control)
        + " as dead where "
        + DeadLetters.where(control, "dead.generation", family.id())
        + " and dead.kafka_partition = raw_events."
        + PARTITION_COLUMN
        + " and dead.kafka_offset = raw_events."
        + OFFSET_COLUMN
        + " and coalesce(dead.kafka_index, 0) = coalesce(raw_events."
        + StreamedSource.INDEX_COLUMN
        + ", 0))";
  }

  /** A relation of the events that meet a condition, with the columns that models see. */
  public String relation(String condition) {
    return "(" + select(names(columns), condition) + ")";
  }

  /**
   * A relation of the events that meet a condition and that count for the family, with their
   * places.
   */
  public String countedBy(FamilyState family, String condition) {
    if (family.setAside() == 0) {
      return "(" + select(names(columnsWithPlace), condition) + ")";
    }
    return "("
        + select(names(columnsWithPlace), condition + " and not " + setAsideBy(family))
        + ValueSql.planningFence(dialect)
        + ")";
  }

  /** How many of the rows that were landed or imported someone has deleted since. */
  public long missingRows(Landed landed) {
    Batch counts =
        control
            .warehouse()
            .query(
                select(
                    "count(" + PARTITION_COLUMN + ") as landed, count(*) as total",
                    before(landed.kept())));
    long landedRows = counts.vector(0).getLong(0);
    long imported = counts.vector(1).getLong(0) - landedRows;
    return Math.max(0, landed.rows() + replayedRows - landedRows)
        + (importedRows == null ? 0 : Math.max(0, importedRows - imported));
  }

  public long count(String condition) {
    return control.warehouse().query(select("count(*)", condition)).vector(0).getLong(0);
  }

  public String select(String what, String condition) {
    return "select "
        + what
        + " from "
        + dialect.quote(table.name())
        + " as raw_events where "
        + Partitions.everyRow(dialect, table, "")
        + " and "
        + condition;
  }

  public String names(List<Column> wanted) {
    return wanted.stream()
        .map(column -> dialect.quote(column.name()))
        .collect(Collectors.joining(", "));
  }
}
