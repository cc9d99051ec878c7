package dev.accrue.compiler.bind;

import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.plan.Tables;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import java.math.BigDecimal;
import java.math.MathContext;
import java.sql.Array;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** DuckDB and PostgreSQL, both holding the tables of {@code sql/tables.sql}. */
final class Engines implements AutoCloseable {
  static final List<Dialect> DIALECTS = List.of(Dialect.DUCKDB, Dialect.POSTGRES);

  private static final Map<String, List<Column>> COLUMNS =
      Map.of(
          "t",
          List.of(
              new Column("id", SqlType.INT32),
              new Column("k", SqlType.STRING),
              new Column("v", SqlType.INT32),
              new Column("day", SqlType.DATE)),
          "u",
          List.of(
              new Column("id", SqlType.INT64),
              new Column("k", SqlType.STRING),
              new Column("w", SqlType.INT32)),
          "posts",
          List.of(
              new Column("id", SqlType.INT32),
              new Column("tags", SqlType.array(SqlType.STRING)),
              new Column("p", SqlType.JSON)),
          "labels",
          List.of(new Column("m", SqlType.map(SqlType.STRING, SqlType.INT64))),
          "my.table",
          List.of(new Column("a.b", SqlType.INT32), new Column("Mixed", SqlType.INT32)));

  static final Tables TABLES = (TableName table) -> COLUMNS.get(table.name());

  record Result(List<String> names, List<String> rows) {}

  private final Connection duckDb = DriverManager.getConnection("jdbc:duckdb:");
  private final Connection postgres =
      TestPostgres.shared().connect(TestPostgres.shared().newDatabase());

  Engines() throws SQLException {
    String tables = SqlCase.read("tables");
    try (Statement one = duckDb.createStatement();
        Statement other = postgres.createStatement()) {
      one.execute("set timezone = 'UTC'; set threads = 1; " + tables);
      one.execute("create table labels as select map {'a': 1, 'b': 2} as m");
      other.execute(
          "create schema main; set search_path = main; " + tables.replace(" json", " jsonb"));
      other.execute("create table labels as select jsonb_build_object('a', 1, 'b', 2) as m");
    }
  }

  Result run(Dialect engine, String sql) {
    try (Statement statement = (engine == Dialect.DUCKDB ? duckDb : postgres).createStatement()) {
      statement.setEscapeProcessing(false);
      ResultSet result = statement.executeQuery(sql);
      List<String> names = new ArrayList<>();
      while (names.size() < result.getMetaData().getColumnCount()) {
        names.add(result.getMetaData().getColumnLabel(names.size() + 1));
      }
      List<String> rows = new ArrayList<>();
      while (result.next()) {
        List<String> values = new ArrayList<>();
        while (values.size() < names.size()) {
          values.add(text(result.getObject(values.size() + 1)));
        }
        rows.add(String.join("|", values));
      }
      return new Result(names, rows);
    } catch (SQLException e) {
      throw new AssertionError(engine + " refused: " + e.getMessage() + "\n" + sql, e);
    }
  }

  private static String text(@Nullable Object value) throws SQLException {
    if (value instanceof Number number) {
      return new BigDecimal(number.toString(), new MathContext(value instanceof Long ? 0 : 12))
          .stripTrailingZeros()
          .toPlainString();
    }
    return value instanceof Array array
        ? Arrays.toString((Object[]) array.getArray())
        : String.valueOf(value);
  }

  @Override
  public void close() throws SQLException {
    duckDb.close();
    postgres.close();
  }
}
