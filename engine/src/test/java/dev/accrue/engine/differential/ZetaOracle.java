package dev.accrue.engine.differential;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.zetasql.ZetaSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** ZetaSQL. It has no views, so each model's answer becomes a table for those below it. */
final class ZetaOracle extends Oracle {
  private static final String COLUMNS =
      Events.ATTRIBUTES.stream()
          .map(
              each ->
                  "cast(%1$s as %2$s) as %1$s"
                      .formatted(each.field().name(), BigQueryText.type(each.type())))
          .collect(joining(", "));

  private final List<Model> models;

  /** Only keeps the people. */
  private final JdbcOracle people = new JdbcOracle(Dialect.DUCKDB, List.of());

  private final List<String> events = new ArrayList<>();
  private final Map<String, ZetaSql.Result> tables = new HashMap<>();

  ZetaOracle(List<Model> models) throws SQLException {
    this.models = models;
  }

  @Override
  void execute(String sql) throws SQLException {
    people.execute(sql);
  }

  @Override
  void add(List<Events.Event> added, List<Delivery.Placed> places) throws SQLException {
    for (int i = 0; i < added.size(); i++) {
      Map<String, String> values = added.get(i).values();
      events.add(
          Events.FIELDS.stream()
              .map(field -> text(values.get(field.name())) + " as " + field.name())
              .collect(
                  joining(
                      ", ",
                      "select ",
                      ", "
                          + places.get(i).partition()
                          + " as kafka_partition, "
                          + events.size()
                          + " as kafka_offset")));
    }
    String all = " from (" + String.join(" union all ", events) + ")";
    String team =
        people.rows(Model.PEOPLE).stream()
            .map(row -> "(" + row.get(0) + ", " + text(row.get(1)) + ")")
            .collect(
                joining(", ", "select * from unnest(array<struct<who int64, team string>>[", "])"));
    ZetaSql zeta = ZetaSql.shared();
    tables.clear();
    tables.put("events", zeta.query("select " + COLUMNS + all));
    tables.put(
        "placed_events", zeta.query("select " + COLUMNS + ", kafka_partition, kafka_offset" + all));
    tables.put("people", zeta.query(team));
  }

  @Override
  List<List<Object>> rows(Model model) throws SQLException {
    return answer(model.name()).rows();
  }

  private ZetaSql.Result answer(String name) throws SQLException {
    if (!tables.containsKey(name)) {
      Model model =
          models.stream().filter(each -> each.name().equals(name)).findFirst().orElseThrow();
      Map<String, ZetaSql.Result> read =
          new HashMap<>(Map.of("placed_events", answer("placed_events")));
      for (String parent : model.parents()) {
        read.put(parent, answer(parent));
      }
      try (ZetaSql.Database database = ZetaSql.shared().database(read)) {
        tables.put(name, database.query(withPlaces(model)));
      } catch (SQLException e) {
        throw new AssertionError("ZetaSQL refuses " + name + ": " + e.getMessage(), e);
      }
    }
    return tables.get(name);
  }

  private static String text(Object value) {
    return value == null
        ? "cast(null as string)"
        : "'"
            + value.toString().replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n")
            + "'";
  }

  @Override
  public void close() throws SQLException {
    people.close();
  }
}
