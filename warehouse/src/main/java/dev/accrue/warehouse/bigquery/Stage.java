package dev.accrue.warehouse.bigquery;

import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.publish.TableSql;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A staging table. Rows are only ever appended to it, since a transaction can't change rows that
 * were just streamed; each carries its batch's id and start, and old partitions expire.
 */
final class Stage implements AutoCloseable {
  static final String BATCH = "_accrue_batch";
  static final String ROUND = "_accrue_round";
  private static final String STARTED = "_accrue_started";
  private static final int KEPT_DAYS = 7;

  /** The rows between two commits. All lie in the one partition of their start. */
  record BatchId(long id, Instant started) {}

  private final BigQueryWarehouse warehouse;
  private final TableName name;
  private final List<Column> columns;
  private final List<Column> allColumns;
  private final String description;
  private @Nullable AppendStream stream;

  Stage(BigQueryWarehouse warehouse, TableName name, List<Column> columns, String description) {
    this.warehouse = warehouse;
    this.name = name;
    this.columns = columns;
    this.description = description;
    allColumns = new ArrayList<>(columns);
    allColumns.add(new Column(BATCH, SqlType.INT64));
    allColumns.add(new Column(ROUND, SqlType.INT64));
    allColumns.add(new Column(STARTED, SqlType.TIMESTAMP));
  }

  /** The table's name for SQL. It exists from now on. */
  String table() {
    stream();
    return warehouse.rest().quote(name);
  }

  /** A relation of one batch's rows, which bills just their partition. */
  String rowsOf(BatchId batch) {
    return "(select %s from %s where %s = %s and %s = %s)"
        .formatted(
            TableSql.names(Dialect.BIGQUERY, columns),
            table(),
            STARTED,
            Literals.write(Dialect.BIGQUERY, SqlType.TIMESTAMP, batch.started()),
            BATCH,
            batch.id());
  }

  /** Adds a row to a batch, of which {@code round} reveals have gone before. */
  void add(List<? extends @Nullable Object> values, BatchId batch, long round) {
    List<@Nullable Object> row = new ArrayList<>(values);
    Collections.addAll(row, batch.id(), round, batch.started());
    stream().add(row);
  }

  void flush() {
    if (stream != null) {
      stream.flush();
    }
  }

  /** Deletes the partition of an hour, at no charge. */
  void deleteHour(Instant hour) {
    if (stream != null) {
      String partition = hour.toString().replaceAll("\\D", "").substring(0, "yyyymmddhh".length());
      warehouse.rest().delete(name.sibling(name.name() + "$" + partition));
    }
  }

  private AppendStream stream() {
    if (stream == null) {
      boolean isNew = warehouse.rest().table(name).isEmpty();
      if (isNew) {
        warehouse.execute(
            """
            create table if not exists %s %s
            partition by timestamp_trunc(%s, hour)
            options (partition_expiration_days = %s, description = %s)"""
                .formatted(
                    warehouse.rest().quote(name),
                    TableSql.columns(Dialect.BIGQUERY, allColumns),
                    STARTED,
                    KEPT_DAYS,
                    Literals.string(Dialect.BIGQUERY, description)));
      }
      stream =
          new AppendStream(
              warehouse.storageApi(), warehouse.rest().resource(name), allColumns, isNew);
    }
    return stream;
  }

  @Override
  public void close() {
    if (stream != null) {
      stream.close();
    }
  }
}
