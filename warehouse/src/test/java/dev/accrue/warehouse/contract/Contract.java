package dev.accrue.warehouse.contract;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.compiler.type.UpdateJob;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.publish.Partitions;
import dev.accrue.warehouse.publish.StagedRows;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What every adapter must do. Each test has a warehouse connection and a schema of its own. */
@ParameterizedClass(name = "{0}")
@MethodSource("dev.accrue.warehouse.contract.Targets#all")
abstract class Contract {
  static final Column ID = new Column("id", SqlType.INT64);
  static final Column DAY = new Column("day", SqlType.DATE);
  static final Column NAME = new Column("name", SqlType.STRING);
  static final Column TOTAL = new Column("total", SqlType.INT64);

  @Parameter Dialect dialect;
  @TempDir Path directory;
  Warehouse warehouse;
  Ledger ledger;
  String schema;

  @BeforeEach
  void connect() {
    schema = "accrue_test_" + DerivedNames.unique();
    warehouse = open();
    ledger = warehouse.ledger(schema);
  }

  @AfterEach
  void dropSchema() {
    try (Warehouse closing = warehouse) {
      closing.execute("drop schema if exists " + dialect.quote(schema) + " cascade");
    }
  }

  Warehouse open() {
    return Targets.open(dialect, directory);
  }

  TableName name(String table) {
    return TableName.of(schema, table);
  }

  String sql(String table) {
    return dialect.quote(name(table));
  }

  TableSpec create(String table, Layout layout, Column... columns) {
    TableSpec spec = new TableSpec(name(table), List.of(columns), layout);
    warehouse.create(spec);
    return spec;
  }

  List<List<Object>> rows(String table) {
    return warehouse.query("select * from " + sql(table)).rows();
  }

  List<List<Object>> rows(TableSpec table) {
    String everyRow = Partitions.everyRow(dialect, table, "");
    return warehouse
        .query("select * from " + dialect.quote(table.name()) + " where " + everyRow)
        .rows();
  }

  /** Stages the rows and commits them under the entry {@code test}. */
  Writer.Committed write(Destination destination, List<List<Object>> rows) {
    Ledger.Entry from = ledger.create("test", "");
    try (Writer writer = ledger.writer("test", List.of(destination))) {
      writer.stage(0, batch(destination, rows));
      return writer.commit(from, "written", List.of()).orElseThrow();
    }
  }

  static Batch batch(Destination destination, List<List<Object>> rows) {
    return Batch.ofRows(new StagedRows(destination).columns(), rows);
  }

  static Destination.Keyed merged(TableSpec table, String... keys) {
    return new Destination.Keyed(table, List.of(keys), UpdateJob.MERGE, false);
  }

  static List<Object> row(Object... values) {
    return Arrays.asList(values);
  }

  static Layout partitioned(Column column, Layout.Granularity granularity, boolean requireFilter) {
    Layout.Partitioning by =
        new Layout.Partitioning(column.name(), column.type(), granularity, null);
    return new Layout(by, requireFilter, List.of(), null, List.of(), false);
  }
}
