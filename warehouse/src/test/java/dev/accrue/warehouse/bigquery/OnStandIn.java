package dev.accrue.warehouse.bigquery;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.compiler.type.UpdateJob;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.publish.StagedRows;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;

/** A stand-in of the test's own, with a table of totals by user and a ledger entry. */
abstract class OnStandIn {
  static final Column USER = new Column("user_id", SqlType.INT64);
  static final Column DAY = new Column("day", SqlType.DATE);
  static final Column LIKES = new Column("likes", SqlType.INT64);

  final BigQueryStandIn standIn = new BigQueryStandIn();
  final Warehouse warehouse = open(Map.of());
  final Ledger ledger = warehouse.ledger(BigQueryStandIn.DATASET);
  final Destination.Keyed totals = keyed("totals", Layout.NONE, USER, LIKES);
  Ledger.Entry entry = ledger.create("test", "");

  @AfterEach
  void close() {
    warehouse.close();
    standIn.close();
  }

  Warehouse open(Map<String, Object> changes) {
    Map<String, Object> settings = standIn.profile();
    settings.putAll(changes);
    return BigQueryWarehouse.open(new Profile(settings), Path.of("."));
  }

  /** Creates a table whose key is all but its last column. */
  Destination.Keyed keyed(String table, Layout layout, Column... columns) {
    TableSpec spec = new TableSpec(name(table), List.of(columns), layout);
    warehouse.create(spec);
    List<String> keys = Arrays.stream(columns, 0, columns.length - 1).map(Column::name).toList();
    return new Destination.Keyed(spec, keys, UpdateJob.MERGE, false);
  }

  Writer writer(Destination... destinations) {
    return ledger.writer("test", List.of(destinations));
  }

  /** Stages a user's total, with that number as its version. */
  void stageTotal(Writer writer, Long user, long likes) {
    writer.stage(
        0,
        batch(totals, List.of(Arrays.asList(user, likes, likes == 0, likes == 0 ? 1000 : likes))));
  }

  Work commit(Writer writer) {
    Writer.Committed committed = writer.commit(entry, "", List.of()).orElseThrow();
    entry = committed.entry();
    return committed.work();
  }

  List<List<Object>> rows(String table) {
    return warehouse.query("select * from " + name(table)).rows();
  }

  static Batch batch(Destination destination, List<List<Object>> rows) {
    return Batch.ofRows(new StagedRows(destination).columns(), rows);
  }

  static TableName name(String table) {
    return TableName.of(BigQueryStandIn.DATASET, table);
  }

  static Layout by(Layout.Granularity granularity) {
    return new Layout(
        new Layout.Partitioning("day", SqlType.DATE, granularity, null),
        true,
        List.of("user_id"),
        null,
        List.of(),
        false);
  }
}
