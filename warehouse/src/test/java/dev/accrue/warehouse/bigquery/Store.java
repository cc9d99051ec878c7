package dev.accrue.warehouse.bigquery;

import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.plan.Tables;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.duckdb.DuckDbFunctions;
import dev.accrue.warehouse.jdbc.Session;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The stand-in's one project: its tables' rows in DuckDB, and their settings. Lock it to use it.
 */
final class Store implements Tables, AutoCloseable {
  static final String PROJECT = "test-project";
  static final String RESULTS_DATASET = "_results";

  /** When each was created. */
  final Map<String, Long> datasets = new HashMap<>();

  final Map<TableName, StoredTable> tables = new LinkedHashMap<>();
  final Map<TableName, Double> scales = new HashMap<>();

  /** What each job's query gave, by the job's id. */
  final Map<String, Wire.Result> results = new HashMap<>();

  /**
   * For how many rows each row stands, in results and in tables that have no scale of their own.
   */
  double scale = 1;

  private final Session duckDb;

  Store() {
    try {
      duckDb = new Session(DriverManager.getConnection("jdbc:duckdb:"));
      DuckDbFunctions.register(duckDb.connection());
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    update(
        "attach ':memory:' as \""
            + PROJECT
            + "\"; use \""
            + PROJECT
            + "\"; set TimeZone = 'UTC'; set threads = 1");
    update("create macro to_json_string(x) as coalesce(cast(to_json(x) as varchar), 'null')");
    update("create macro farm_fingerprint(x) as accrue_farm_fingerprint(hex(cast(x as varchar)))");
    update("set default_null_order = 'nulls_first_on_asc_last_on_desc'");
  }

  long update(String sql, Object... parameters) {
    try {
      return parameters.length == 0 ? duckDb.update(sql) : duckDb.update(sql, parameters);
    } catch (SQLException e) {
      throw Refusal.invalid(e.getMessage());
    }
  }

  List<List<String>> rows(String sql) {
    try {
      return duckDb.rows(sql);
    } catch (SQLException e) {
      throw Refusal.invalid(e.getMessage());
    }
  }

  boolean binds(String select) {
    try {
      duckDb.update("describe " + select);
      return true;
    } catch (SQLException e) {
      return false;
    }
  }

  /** The columns of a table or a query. */
  List<Column> describe(String relation) {
    return rows("describe " + relation).stream()
        .map(
            row ->
                new Column(
                    row.get(0),
                    row.get(1).equals("HUGEINT")
                        ? SqlType.INT64
                        : TypeNames.parseOrOther(Dialect.DUCKDB, row.get(1))))
        .toList();
  }

  StoredTable table(TableName name) {
    StoredTable table = tables.get(name);
    if (table == null) {
      throw Refusal.notFound("Table " + PROJECT + ":" + name);
    }
    return table;
  }

  void createDataset(String dataset) {
    update("create schema if not exists " + Dialect.DUCKDB.quote(dataset));
    datasets.putIfAbsent(dataset, StoredTable.CLOCK.incrementAndGet());
  }

  void drop(StoredTable table) {
    update("drop " + (table.query == null ? "table " : "view ") + table.sql());
    tables.remove(table.name);
  }

  static TableName nameOf(List<String> parts) {
    if (parts.size() < 2 || (parts.size() > 2 && !parts.get(0).equals(PROJECT))) {
      throw Refusal.invalid(
          "Table " + String.join(".", parts) + " must be qualified with a dataset of " + PROJECT);
    }
    return TableName.of(parts.get(parts.size() - 2), parts.get(parts.size() - 1));
  }

  /** A name without a dataset is a script's temporary table. */
  @Override
  public List<Column> columns(TableName name) {
    String sql = Dialect.DUCKDB.quote(name);
    return binds(sql) ? describe(sql) : null;
  }

  @Override
  public void close() {
    duckDb.close();
  }
}
