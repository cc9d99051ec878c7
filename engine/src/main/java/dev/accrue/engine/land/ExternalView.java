package dev.accrue.engine.land;

import static dev.accrue.compiler.rollup.StreamedSource.INDEX_COLUMN;
import static dev.accrue.compiler.rollup.StreamedSource.OFFSET_COLUMN;
import static dev.accrue.compiler.rollup.StreamedSource.PARTITION_COLUMN;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.project.ExternalTable;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.publish.Partitions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The view that stands for a loader's table as a raw table. It has each record once, leaves out
 * those that the stream doesn't count, and ends where the {@link Follower} has checked it. So it
 * changes in the follower's transaction, as a raw table does in the lander's.
 */
public final class ExternalView {
  private static final List<Column> MARKS =
      List.of(
          new Column("kafka_partition", SqlType.INT32),
          new Column("kafka_offset", SqlType.INT64),
          new Column("is_end", SqlType.BOOLEAN));

  private final Control control;
  private final Warehouse warehouse;
  private final Dialect dialect;
  private final StreamedSource source;
  private final ExternalTable external;
  private final List<Column> stored;

  /** Fails unless the loader's table has the source's columns, and says where each row was. */
  public ExternalView(Control control, StreamedSource source, ExternalTable external) {
    this.control = control;
    this.source = source;
    this.external = external;
    warehouse = control.warehouse();
    dialect = warehouse.dialect();
    stored =
        warehouse
            .describe(external.table())
            .orElseThrow(
                () ->
                    new AccrueException(
                            ErrorCode.EXTERNAL_TABLE,
                            source.name()
                                + " has `land: external`, but its table "
                                + external.table()
                                + " doesn't exist")
                        .withHelp(
                            "start the loader first, or remove the setting to have Accrue fill the table"))
            .columns();
    for (String place : List.of(external.partitionColumn(), external.offsetColumn())) {
      if (find(place.replaceFirst("\\..*", "")).isEmpty()) {
        throw new AccrueException(
                ErrorCode.EXTERNAL_TABLE,
                "the table %s of %s has no column %s, so its rows can't be matched with the topic's records"
                    .formatted(external.table(), source.name(), place))
            .withHelp(
                "name its columns in `partition_column` and `offset_column`. If it has none, remove `land: external`, give the source another `identifier`, and bring the rows in with `accrue import %s --from %s --before TIME`"
                    .formatted(source.name(), external.table()));
      }
    }
    for (Column column : source.columns()) {
      if (find(column.name()).isEmpty()) {
        throw new AccrueException(
                ErrorCode.EXTERNAL_TABLE,
                "the table "
                    + external.table()
                    + " lacks the column "
                    + column.name()
                    + " of "
                    + source.name())
            .withHelp("wait for the loader to add it, or leave it out of the source's schema");
      }
    }
  }

  /** Where the followers of any instance learn that a source is external. */
  public static TypedEntry<ExternalTable> entry(Control control, String sourceKey) {
    return control.entry("external_" + sourceKey, ExternalTable.class);
  }

  StreamedSource source() {
    return source;
  }

  TableName loaded() {
    return external.table();
  }

  /** Whether one record can have several rows: only a table that Accrue lands numbers them. */
  boolean hasIndex() {
    return find(INDEX_COLUMN).isPresent();
  }

  /**
   * Each partition's end, and the records before it that gave no event. With no end, all is shown.
   */
  TableSpec marks() {
    return new TableSpec(control.table("marks_" + SourceState.keyOf(source)), MARKS, Layout.NONE);
  }

  /** Creates the view if it lacks a column of the source, as before the first stream. */
  public void provide() {
    List<Column> shown =
        warehouse.describe(source.table()).map(TableInfo::columns).orElse(List.of());
    if (!source.columns().stream().allMatch(column -> find(shown, column.name()).isPresent())) {
      replace();
    }
  }

  /**
   * A column that the source no longer has stays, for the instances that still run without the
   * change.
   */
  void replace() {
    List<Column> columns = new ArrayList<>(source.columnsWithPlace());
    warehouse
        .describe(source.table())
        .ifPresent(
            view ->
                view.columns().stream()
                    .filter(
                        column ->
                            find(columns, column.name()).isEmpty()
                                && find(column.name()).isPresent())
                    .toList()
                    .forEach(columns::add));
    warehouse.create(marks());
    String select =
        """
        select %1$s
        from %2$s as loaded
        cross join (select count(*) as ends from %3$s where is_end) as followed
        left join (select * from %3$s where is_end) as ends on ends.kafka_partition = loaded.%4$s
        left join (select * from %3$s where not is_end) as skipped
          on skipped.kafka_partition = loaded.%4$s and skipped.kafka_offset = loaded.%5$s
        where skipped.kafka_offset is null and (followed.ends = 0 or loaded.%4$s is null
          or loaded.%4$s < 0 or loaded.%5$s < ends.kafka_offset)"""
            .formatted(
                columns.stream()
                    .map(column -> "loaded." + dialect.quote(column.name()))
                    .collect(joining(", ")),
                once(columns, "true"),
                dialect.quote(marks().name()),
                PARTITION_COLUMN,
                OFFSET_COLUMN);
    warehouse.replace(
        source.table(), new Definition.View(select, dialect.has(Capability.LATE_BINDING_VIEWS)));
  }

  /** The statements that make the view end at these offsets. */
  List<String> endAt(Offsets ends) {
    String table = dialect.quote(marks().name());
    return List.of(
        "delete from " + table + " where is_end",
        ends.byPartition().entrySet().stream()
            .map(end -> "(" + end.getKey() + ", " + end.getValue() + ", true)")
            .collect(
                joining(
                    ", ",
                    "insert into " + table + " (kafka_partition, kafka_offset, is_end) values ",
                    "")));
  }

  /** A relation of the loader's rows with the raw table's names and types, duplicates included. */
  String rows(List<Column> columns) {
    String values =
        columns.stream()
            .map(column -> value(column) + " as " + dialect.quote(column.name()))
            .collect(joining(", "));
    return "(select %s from %s as source_rows where %s)"
        .formatted(
            values,
            dialect.quote(external.table()),
            Partitions.everyRow(
                dialect, new TableSpec(external.table(), stored, source.layout()), ""));
  }

  /** The same without duplicates, as far as they meet a condition. */
  String once(List<Column> columns, String condition) {
    String all = rows(columns) + " as loaded where " + condition;
    if (hasIndex()) {
      return "(select * from " + all + ")";
    }
    // A filter gets below the window only on the columns that it is partitioned by. PostgreSQL can
    // then use any index; elsewhere more columns would be more to read.
    String same =
        columns.stream()
            .filter(
                column ->
                    StreamedSource.PLACE_COLUMNS.subList(0, 2).contains(column)
                        || column.name().equals(source.eventTime())
                        || (dialect.has(Capability.INDEXES)
                            && Rewrites.canBeKey(column.type())
                            && !StreamedSource.PLACE_COLUMNS.contains(column)))
            .map(column -> dialect.quote(column.name()))
            .collect(joining(", "));
    return "(select %s from (select *, row_number() over (partition by %s order by %s) as _accrue_copy from %s) as copies where _accrue_copy = 1 or %s is null)"
        .formatted(
            columns.stream().map(column -> dialect.quote(column.name())).collect(joining(", ")),
            same,
            OFFSET_COLUMN,
            all,
            PARTITION_COLUMN);
  }

  /**
   * The rows that meet a condition, as the view will show them once it has been moved past them.
   */
  String counted(String condition) {
    return "(select * from %s as loaded where not exists (select 1 from %s as marks where not marks.is_end and marks.kafka_partition = loaded.%s and marks.kafka_offset = loaded.%s))"
        .formatted(
            once(source.columnsWithPlace(), condition),
            dialect.quote(marks().name()),
            PARTITION_COLUMN,
            OFFSET_COLUMN);
  }

  private String value(Column column) {
    String type = TypeNames.write(dialect, column.type());
    String path =
        column.name().equals(PARTITION_COLUMN)
            ? external.partitionColumn()
            : column.name().equals(OFFSET_COLUMN) ? external.offsetColumn() : column.name();
    Column found = find(path).orElse(null);
    if (found == null) {
      String field =
          Splitter.on('.')
              .splitToStream(path)
              .map(dialect::quote)
              .collect(joining(".", "source_rows.", ""));
      return "cast(" + (column.name().equals(INDEX_COLUMN) ? "0" : field) + " as " + type + ")";
    }
    boolean isSame =
        TypeNames.write(dialect, found.type()).equals(type)
            || (found.type().kind() == SqlType.Kind.STRING
                && column.type().kind() == SqlType.Kind.STRING);
    String name = "source_rows." + dialect.quote(found.name());
    return isSame ? name : "cast(" + name + " as " + type + ")";
  }

  private Optional<Column> find(String name) {
    return find(stored, name);
  }

  private static Optional<Column> find(List<Column> columns, String name) {
    return columns.stream().filter(column -> column.name().equalsIgnoreCase(name)).findFirst();
  }
}
