package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.SqlType.BYTES;
import static dev.accrue.compiler.type.SqlType.JSON;
import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.compiler.type.Vector;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.StringJoiner;

/** DuckDB or PostgreSQL. */
final class JdbcEngine implements Engine {

  private final Dialect dialect;
  private final Connection connection;

  private JdbcEngine(Dialect dialect, Connection connection, String zone) throws SQLException {
    this.dialect = dialect;
    this.connection = connection;
    execute("set time zone '" + zone + "'");
    Batch batch = Sample.BATCH;
    execute(
        batch.columns().stream()
            .map(c -> c.name() + " " + TypeNames.write(dialect, c.type()))
            .collect(joining(", ", "create temporary table samples (id integer, ", ")")));
    StringJoiner rows = new StringJoiner(", ", "insert into samples values ", "");
    for (int row = 0; row < batch.size(); row++) {
      StringJoiner values = new StringJoiner(", ", "(" + row + ", ", ")");
      for (Vector vector : batch.vectors()) {
        values.add(Literals.write(dialect, vector.type(), vector.get(row)));
      }
      rows.add(values.toString());
    }
    execute(rows.toString());
  }

  static JdbcEngine duckDb(String zone) throws SQLException {
    JdbcEngine engine = new JdbcEngine(DUCKDB, DriverManager.getConnection("jdbc:duckdb:"), zone);
    engine.execute("set threads = 1");

    return engine;
  }

  static JdbcEngine postgres(String zone) throws SQLException {
    return new JdbcEngine(POSTGRES, TestPostgres.shared().connect("postgres"), zone);
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(sql);
    }
  }

  @Override
  public Dialect dialect() {
    return dialect;
  }

  @Override
  public Answer ask(String query, SqlType expected) throws SQLException {
    String text =
        switch (expected.kind()) {
          case ARRAY, MAP, STRUCT -> "to_json(x)";
          case BYTES -> dialect == DUCKDB ? "to_base64(x)" : "x";
          case TIMESTAMP -> "timezone('UTC', x)";
          default -> "x";
        };
    String typeOf = dialect == DUCKDB ? "typeof" : "pg_typeof";
    SqlType type = expected;
    Map<Integer, Object> values = new HashMap<>();
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      try (ResultSet rows =
          statement.executeQuery(
              "select id, cast("
                  + text
                  + " as varchar), cast("
                  + typeOf
                  + "(x) as varchar) from ("
                  + query
                  + " offset 0) as q")) {
        while (rows.next()) {
          type = values.isEmpty() ? TypeNames.parseOrOther(dialect, rows.getString(3)) : type;
          values.put(
              rows.getInt(1),
              read(
                  expected.isNested() || expected.equals(JSON) ? expected : type,
                  rows.getString(2)));
        }
      }
    }
    return new Answer(type, values);
  }

  private static Object read(SqlType type, String text) {
    try {
      return text == null
          ? null
          : ValueText.parse(type.kind() == Kind.DECIMAL ? Decimals.UNLIMITED : type, text);
    } catch (AccrueException unreadable) {
      return text;
    }
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
