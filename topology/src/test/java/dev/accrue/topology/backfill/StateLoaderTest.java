package dev.accrue.topology.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.Pipeline;
import dev.accrue.topology.Sale;
import dev.accrue.topology.Sales;
import dev.accrue.topology.SalesOracle;
import dev.accrue.topology.StreamPlan;
import dev.accrue.topology.Tables;
import dev.accrue.topology.stream.Generation;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Date;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A seed publishes nothing, so its events come once more, with new ones, to touch every group. */
class StateLoaderTest {
  @TempDir Path directory;
  private final Random random = new Random(3);
  private final List<Sale> history =
      Sale.random(random, 1_500, 40).stream().filter(sale -> !sale.fails()).toList();
  private final List<Sale> later = new ArrayList<>(history);

  StateLoaderTest() {
    later.addAll(Sale.random(random, 300, 60));
  }

  @ParameterizedTest
  @CsvSource({"DUCKDB, 0", "DUCKDB, 1", "POSTGRES, 1"})
  void seededStateEqualsReplayedState(Dialect dialect, int shuffleKeys) {
    Family family = Sales.family(shuffleKeys);
    StateLayout layout = new StateLayout(StreamPlan.of(family).steps().get(0));
    try (Pipeline seeded = new Pipeline(family, 2, directory.resolve("seeded"), 64 << 20);
        Pipeline replayed = new Pipeline(family, 2, directory.resolve("replayed"), 64 << 20)) {
      seeded.seed(
          directory.resolve("seed"),
          seed ->
              query(
                  dialect,
                  layout,
                  sorted(seed.select(0, dialect, "sales")),
                  rows -> seed.accept(0, rows)));
      Tables tables = replayed.run(history);

      // What the seeded generation publishes goes on top of the tables as of the cut.
      seeded.run(later);
      seeded.changes().forEach(tables::applyRows);

      SalesOracle.assertMatches(tables, Stream.concat(history.stream(), later.stream()).toList());
    }
  }

  @Test
  void aGenerationStartsFromItsSeedAtTheCut() {
    Family family = Sales.family(1);
    try (Generation generation = new Generation(family, directory);
        Pipeline replayed = new Pipeline(family, 1, directory.resolve("replayed"), 64 << 20)) {
      generation.send(0, history);
      generation.create(Map.of(0, (long) history.size()));
      try (StateLoader loader = new StateLoader(StreamPlan.of(family), generation.settings())) {
        query(
            Dialect.DUCKDB,
            new StateLayout(StreamPlan.of(family).steps().get(0)),
            sorted(loader.select(0, Dialect.DUCKDB, "sales")),
            rows -> loader.accept(0, rows));
        loader.finish();
      }
      generation.start();
      generation.send(0, List.of(history.get(0)));

      Tables tables = generation.awaitOffset(0, history.size() + 1);

      List<Sale> all = Stream.concat(history.stream(), Stream.of(history.get(0))).toList();
      List<Object> expected = replayed.run(all).rows(0).get(history.get(0).row().subList(0, 1));
      assertThat(tables.rows(0)).hasSize(1);
      assertThat(tables.rows(0).values().iterator().next().subList(0, 4))
          .isEqualTo(expected.subList(0, 4));
    }
  }

  private void query(Dialect dialect, StateLayout layout, String sql, Consumer<Batch> batches) {
    List<Column> columns = layout.types().stream().map(type -> new Column("", type)).toList();
    try (Connection connection =
            dialect == Dialect.DUCKDB
                ? DriverManager.getConnection("jdbc:duckdb:")
                : TestPostgres.shared().connect("postgres");
        Statement statement = connection.createStatement()) {
      statement.execute(
          Sales.COLUMNS.stream()
              .map(
                  column ->
                      dialect.quote(column.name()) + " " + TypeNames.write(dialect, column.type()))
              .collect(Collectors.joining(", ", "create temporary table sales (", ")")));
      statement.execute(
          history.stream()
              .map(sale -> values(dialect, sale))
              .collect(Collectors.joining(", ", "insert into sales values ", "")));
      try (ResultSet rows = statement.executeQuery(sql)) {
        // One row a batch, so that every group and key crosses batches.
        while (rows.next()) {
          List<Vector> vectors = Batch.vectorsFor(columns, 1);
          for (int column = 0; column < vectors.size(); column++) {
            Object read = rows.getObject(column + 1);
            Object value = read instanceof BigInteger whole ? new BigDecimal(whole) : read;
            vectors.get(column).add(value instanceof Date day ? day.toLocalDate() : value);
          }
          batches.accept(new Batch(columns, vectors, 1));
        }
      }
    } catch (SQLException e) {
      throw new AssertionError(sql, e);
    }
  }

  private static String values(Dialect dialect, Sale sale) {
    return IntStream.range(0, Sales.COLUMNS.size())
        .mapToObj(i -> Literals.write(dialect, Sales.COLUMNS.get(i).type(), sale.row().get(i)))
        .collect(Collectors.joining(", ", "(", ")"));
  }

  private static String sorted(StateSelect select) {
    String order = String.join(", ", Iterables.concat(select.together(), select.order()));
    return "select * from ("
        + select.sql()
        + ") as parts"
        + (order.isEmpty() ? "" : " order by " + order);
  }
}
