package dev.accrue.engine.differential;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.type.Dialect;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * The dialect's own engine, in a database of its own. It gets the events as INSERTs and each
 * model's text as a view, so nothing of Accrue's stands between them and its answer.
 */
final class Oracle implements AutoCloseable {
  /** After the events' name in a model: for the oracle, they have their places. */
  static final String WITH_PLACES = " /* with places */";

  private static final String TIES = " /* then by place";

  private final Connection connection;
  private long added;

  /** At the end of an order: for the oracle, it goes on by partition and offset. */
  static String tiesByPlace(boolean descending) {
    return TIES + (descending ? " desc" : "") + " */";
  }

  Oracle(Dialect dialect, List<Model> models) throws SQLException {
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
      String sql =
          model
              .sql(name -> name)
              .replace("events" + WITH_PLACES, "placed_events")
              .replace(tiesByPlace(true), ", kafka_partition desc, kafka_offset desc")
              .replace(tiesByPlace(false), ", kafka_partition, kafka_offset");
      execute("create temporary view " + model.name() + " as " + sql);
    }
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    } catch (SQLException e) {
      throw new SQLException(e.getMessage() + "\n" + sql, e);
    }
  }

  /** Adds the events, each after all that its partition has. */
  void add(List<Events.Event> events, List<Delivery.Placed> places) throws SQLException {
    List<String> rows = new ArrayList<>();
    for (Events.Event event : events) {
      rows.add(
          "(" + event.sql() + ", " + places.get(rows.size()).partition() + ", " + added++ + ")");
    }
    execute("insert into placed_events values " + String.join(", ", rows));
  }

  /** How {@code actual} differs from the model's rows, in any order. */
  Optional<String> difference(Model model, List<List<Object>> actual) throws SQLException {
    List<List<Object>> surplus = new ArrayList<>(actual);
    List<List<Object>> missing = new ArrayList<>();
    for (List<Object> row : rows(model)) {
      surplus.stream()
          .filter(other -> same(model.fields(), row, other))
          .findFirst()
          .ifPresentOrElse(surplus::remove, () -> missing.add(row));
    }
    return surplus.isEmpty() && missing.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "missing "
                + missing.stream().limit(3).toList()
                + ", surplus "
                + surplus.stream().limit(3).toList());
  }

  private List<List<Object>> rows(Model model) throws SQLException {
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

  private static boolean same(List<Field> fields, List<Object> expected, List<Object> actual) {
    for (int i = 0; i < fields.size(); i++) {
      if (!same(fields.get(i).kind(), expected.get(i), actual.get(i))) {
        return false;
      }
    }
    return actual.size() == fields.size();
  }

  private static boolean same(Field.Kind kind, Object expected, Object actual) {
    if (!(expected instanceof Number a && actual instanceof Number b)) {
      return Objects.equals(expected, actual);
    }
    return kind == Field.Kind.INEXACT
        ? Math.abs(a.doubleValue() - b.doubleValue())
            <= 1e-9 * Math.max(1e-3, Math.abs(a.doubleValue()))
        : new BigDecimal(a.toString()).compareTo(new BigDecimal(b.toString())) == 0;
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
