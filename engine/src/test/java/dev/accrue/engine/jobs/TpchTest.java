package dev.accrue.engine.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import com.google.common.io.Resources;
import dev.accrue.compiler.CompiledProject;
import dev.accrue.compiler.job.Growth;
import dev.accrue.engine.materialize.ModelRunner;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.warehouse.Warehouse;
import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * TPC-H's 22 queries as table models, with {@code lineitem} and {@code orders} as streams. Queries
 * and rows come from Trino's generator.
 */
class TpchTest {
  private static final int QUERIES = 22;
  private static final double SCALE = 0.01;
  private static final Set<String> STREAMED = Set.of("lineitem", "orders");

  /** These read neither stream, so they are built by a run and no event costs them anything. */
  private static final Set<String> UNSTREAMED = Set.of("q2", "q11", "q16");

  private static final Pattern VIEW = Pattern.compile("(?s)CREATE OR REPLACE VIEW (\\w+) AS(.*?);");

  /** How many of each stream's events have been sent after a round, in percent. */
  private static final List<Integer> ROUNDS = List.of(90, 99, 100);

  @TempDir Path directory;
  private TestWorkspace test;

  @BeforeEach
  void writeProject() throws IOException {
    test = TestWorkspace.in(directory).write("accrue.yml", "dialect: duckdb\npublish_interval: 0s");
    var tables = TpchTable.getTables().stream().map(TpchTest::source).toList();
    test.write(
        "models/sources.yml",
        TestProjects.json(Map.of("sources", List.of(Map.of("name", "tpch", "tables", tables)))));
    for (int number = 1; number <= QUERIES; number++) {
      TestProjects.model(
          test,
          "q" + number,
          JobsFixture.TABLE,
          query(number, table -> "{{ source('tpch', '" + table + "') }}"));
    }
  }

  @AfterEach
  void close() {
    test.close();
  }

  @Test
  void atLeastEighteenQueriesDoNotGrowWithHistory() {
    CompiledProject compiled = test.workspace().compiled();
    Map<String, Growth> growth = new TreeMap<>();
    for (int number = 1; number <= QUERIES; number++) {
      growth.put("q" + number, compiled.effort("q" + number).growsWith());
    }
    growth.keySet().removeAll(UNSTREAMED);
    assertThat(growth.values()).as("%s", growth).doesNotContainNull();
    assertThat(Collections.frequency(growth.values(), Growth.HISTORY))
        .as("%s", growth)
        .isLessThanOrEqualTo(QUERIES - 18);
  }

  @Test
  @Tag("slow")
  @EnabledIfSystemProperty(named = "slow", matches = ".*")
  void everyAnswerEqualsThatOfThePlainQueryAfterEachRound() throws IOException {
    Warehouse warehouse = test.workspace().warehouse();
    warehouse.execute("create schema tpch");
    warehouse.execute("create schema plain");
    Map<TpchTable<?>, List<String>> streams = new LinkedHashMap<>();
    for (TpchTable<?> table : TpchTable.getTables()) {
      List<String> rows = rows(table);
      if (STREAMED.contains(table.getTableName())) {
        // So lines come both before and after their orders.
        Collections.shuffle(rows, new Random(1));
        streams.put(table, rows);
      } else {
        load("tpch", table, rows);
        load("plain", table, rows);
      }
    }
    for (String model : UNSTREAMED) {
      new ModelRunner(test.workspace()).run(test.workspace().project().node(model), false);
    }
    try (SteppedStream stream = new SteppedStream(test)) {
      int sent = 0;
      for (int percent : ROUNDS) {
        for (var each : streams.entrySet()) {
          List<String> rows = each.getValue();
          List<String> soFar = rows.subList(0, rows.size() * percent / 100);
          load("plain", each.getKey(), soFar);
          stream.send(
              "tpch." + each.getKey().getTableName(),
              soFar.subList(rows.size() * sent / 100, soFar.size()));
        }
        sent = percent;
        stream.jobs().drain();
        for (int number = 1; number <= QUERIES; number++) {
          var expected = warehouse.query(query(number, table -> "plain." + table)).rows();
          assertThat(expected).as("the answer to query %d", number).isNotEmpty();
          Bags.assertSame(
              "query " + number + " at " + percent + "%",
              warehouse.query("select * from q" + number).rows(),
              expected);
        }
      }
    }
  }

  /** The query with a CTE for each table that it reads, as dbt models are usually written. */
  private static String query(int number, UnaryOperator<String> relation) throws IOException {
    String file =
        Resources.toString(
            Resources.getResource(TpchTable.class, "queries/q" + number + ".sql"), UTF_8);
    String sql = file.replaceAll("--.*", "").replaceAll("(?i)decimal '([\\d.]+)'", "$1");
    List<String> ctes = new ArrayList<>();
    for (TpchTable<?> table : TpchTable.getTables()) {
      String name = table.getTableName();
      if (Pattern.compile("\\b" + name + "\\b").matcher(sql).find()) {
        ctes.add(name + " as (select * from " + relation.apply(name) + ")");
      }
    }
    Matcher view = VIEW.matcher(sql);
    if (view.find()) {
      ctes.add(view.group(1) + " as (" + view.group(2) + ")");
    }
    return "with " + String.join(",\n", ctes) + view.replaceFirst("").replace(";", "");
  }

  private static Map<String, Object> source(TpchTable<?> table) {
    String name = table.getTableName();
    Map<String, Object> source = new HashMap<>(Map.of("name", name));
    source.put(
        "columns",
        Lists.transform(
            table.getColumns(), c -> Map.of("name", c.getColumnName(), "data_type", type(c))));
    if (STREAMED.contains(name)) {
      source.put(
          "config", Map.of("meta", Map.of("accrue", Map.of("topic", name, "format", "json"))));
    }
    return source;
  }

  private static String type(TpchColumn<?> column) {
    return switch (column.getType().getBase()) {
      case INTEGER -> "integer";
      case IDENTIFIER -> "bigint";
      case DATE -> "date";
      case DOUBLE -> "decimal(15,2)";
      case VARCHAR -> "varchar";
    };
  }

  /** Each row as a JSON object. */
  private static <E extends TpchEntity> List<String> rows(TpchTable<E> table) {
    List<String> rows = new ArrayList<>();
    for (E entity : table.createGenerator(SCALE, 1, 1)) {
      Map<String, Object> row = new LinkedHashMap<>();
      table.getColumns().forEach(column -> row.put(column.getColumnName(), value(column, entity)));
      rows.add(TestProjects.json(row));
    }
    return rows;
  }

  private static <E extends TpchEntity> Object value(TpchColumn<E> column, E entity) {
    return switch (column.getType().getBase()) {
      case INTEGER -> column.getInteger(entity);
      case IDENTIFIER -> column.getIdentifier(entity);
      case DATE -> LocalDate.ofEpochDay(column.getDate(entity)).toString();
      case DOUBLE -> BigDecimal.valueOf(Math.round(column.getDouble(entity) * 100), 2);
      case VARCHAR -> column.getString(entity);
    };
  }

  /** DuckDB reads the rows itself, so that the expected answers owe nothing to Accrue's decoder. */
  private void load(String schema, TpchTable<?> table, List<String> rows) throws IOException {
    Path file = Files.write(directory.resolve("rows.json"), rows);
    String columns =
        table.getColumns().stream()
            .map(column -> column.getColumnName() + ": '" + type(column) + "'")
            .collect(joining(", "));
    test.workspace()
        .warehouse()
        .execute(
            "create or replace table %s.%s as select * from read_json('%s', columns = {%s})"
                .formatted(schema, table.getTableName(), file, columns));
  }
}
