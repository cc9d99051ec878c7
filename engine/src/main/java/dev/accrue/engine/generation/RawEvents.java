package dev.accrue.engine.generation;

import static dev.accrue.compiler.rollup.StreamedSource.OFFSET_COLUMN;
import static dev.accrue.compiler.rollup.StreamedSource.PARTITION_COLUMN;

import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.publish.Partitions;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * SQL for parts of a raw table. Imported rows have no partition, and those of a former topic a
 * negative one; both come before every offset.
 */
public final class RawEvents {
  private final Workspace workspace;
  private final Dialect dialect;
  private final TableSpec table;
  private final List<Column> columns;

  public RawEvents(Workspace workspace, SourceState source) {
    this.workspace = workspace;
    this.dialect = workspace.warehouse().dialect();
    this.table = RawTable.spec(source);
    this.columns = source.definition().columns();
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

  /** A column in a form that the warehouse can group and partition rows by. */
  public static String comparable(Dialect dialect, Column column) {
    String name = dialect.quote(column.name());
    SqlType type = column.type();
    boolean composite = type.isNested() || type.kind() == SqlType.Kind.JSON;
    return switch (dialect) {
      case BIGQUERY -> composite || type.isFloat() ? "to_json_string(" + name + ")" : name;
      case REDSHIFT -> composite ? "json_serialize(" + name + ")" : name;
      case POSTGRES -> composite ? "cast(" + name + " as text)" : name;
      case DUCKDB -> name;
    };
  }

  /** The condition that the generation has set an event aside. */
  public String setAsideBy(Generation generation) {
    return "exists (select 1 from "
        + DeadLetters.sql(workspace)
        + " as dead where "
        + DeadLetters.where(workspace, "dead.generation", generation.id())
        + " and dead.kafka_partition = raw_events."
        + PARTITION_COLUMN
        + " and dead.kafka_offset = raw_events."
        + OFFSET_COLUMN
        + ")";
  }

  /** A relation of the events that meet a condition, with the columns that models see. */
  public String relation(String condition) {
    return "(" + select(names(columns), condition) + ")";
  }

  /** A relation of the events that meet a condition and that count for the generation. */
  public String countedBy(Generation generation, long setAside, String condition) {
    if (setAside == 0) {
      return relation(condition);
    }
    // Without the fence, a planner may try a model's filter on an event before it leaves that out.
    String fence =
        dialect == Dialect.BIGQUERY
            ? ""
            : " limit " + (dialect == Dialect.REDSHIFT ? "all" : "4000000000000000000");
    return "("
        + select(names(columns), condition + " and not " + setAsideBy(generation))
        + fence
        + ")";
  }

  public long count(String condition) {
    return workspace.warehouse().query(select("count(*)", condition)).vector(0).getLong(0);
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
