package dev.accrue.engine.differential;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.type.Dialect;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;

/**
 * The dialect's own engine, in a database of its own. It gets the events as INSERTs and each
 * model's text as a view, so nothing of Accrue's stands between them and its answer.
 */
final class JdbcOracle extends Oracle {
  private final Connection connection;
  private long added;

  JdbcOracle(Dialect dialect, List<Model> models) throws SQLException {
    connection =
        dialect == Dialect.DUCKDB
            ? DriverManager.getConnection("jdbc:duckdb:")
            : TestPostgres.shared().connect("postgres");
    execute(dialect == Dialect.DUCKDB ? "set timezone = 'UTC'; set threads = 1" : "set jit = off");
    execute(
        Events.ATTRIBUTES.stream()
            .map(each -> each.field().name() + " " + each.type())
            .collect(
                joining(
                    ", ",
                    "create temporary table placed_events (",
                    ", kafka_partition integer, kafka_offset bigint)")));
    execute(
        Events.FIELDS.stream()
            .map(Field::name)
            .collect(
                joining(", ", "create temporary view events as select ", " from placed_events")));
    execute("create temporary table people (who bigint, team text)");
    for (Model model : models) {
      String sql = withPlaces(model);
      execute("create temporary view " + model.name() + " as " + sql);
    }
  }

  @Override
  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    } catch (SQLException e) {
      throw new SQLException(e.getMessage() + "\n" + sql, e);
    }
  }

  @Override
  void add(List<Events.Event> events, List<Delivery.Placed> places) throws SQLException {
    List<String> rows = new ArrayList<>();
    for (Events.Event event : events) {
      rows.add(
          "(" + event.sql() + ", " + places.get(rows.size()).partition() + ", " + added++ + ")");
    }
    execute("insert into placed_events values " + String.join(", ", rows));
  }

  @Override
  List<List<Object>> rows(Model model) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery("select * from " + model.name())) {
      List<List<Object>> rows = new ArrayList<>();
      while (result.next()) {
        List<Object> row = new ArrayList<>();
        for (Field field : model.fields()) {
          int column = row.size() + 1;
          row.add(
              result.getObject(column) == null
                  ? null
                  : switch (field.kind()) {
                    case DATE -> result.getObject(column, LocalDate.class);
                    case INSTANT -> result.getObject(column, OffsetDateTime.class).toInstant();
                    default -> result.getObject(column);
                  });
        }
        rows.add(row);
      }
      return rows;
    }
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
