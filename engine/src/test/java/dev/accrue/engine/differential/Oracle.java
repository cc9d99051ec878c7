package dev.accrue.engine.differential;

import dev.accrue.compiler.type.Dialect;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** The dialect's own engine. Nothing of Accrue's stands between the events and its answer. */
abstract class Oracle implements AutoCloseable {
  /** After the events' name in a model: for the oracle, they have their places. */
  static final String WITH_PLACES = " /* with places */";

  private static final String TIES = " /* then by place";

  /** At the end of an order: for the oracle, it goes on by partition and offset. */
  static String tiesByPlace(boolean descending) {
    return TIES + (descending ? " desc" : "") + " */";
  }

  static Oracle of(Dialect dialect, List<Model> models) throws SQLException {
    return dialect == Dialect.BIGQUERY ? new ZetaOracle(models) : new JdbcOracle(dialect, models);
  }

  /** The model's SELECT, over {@code placed_events} where it breaks ties by place. */
  static String withPlaces(Model model) {
    return model
        .sql(name -> name)
        .replace("events" + WITH_PLACES, "placed_events")
        .replace(tiesByPlace(true), ", kafka_partition desc, kafka_offset desc")
        .replace(tiesByPlace(false), ", kafka_partition, kafka_offset");
  }

  /** Changes the table {@code people}. */
  abstract void execute(String sql) throws SQLException;

  /** Adds the events, each after all that its partition has. */
  abstract void add(List<Events.Event> events, List<Delivery.Placed> places) throws SQLException;

  abstract List<List<Object>> rows(Model model) throws SQLException;

  @Override
  public abstract void close() throws SQLException;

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
}
