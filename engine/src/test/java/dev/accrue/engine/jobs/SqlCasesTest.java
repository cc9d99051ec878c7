package dev.accrue.engine.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import com.fasterxml.jackson.dataformat.toml.TomlReadFeature;
import dev.accrue.compiler.Placement;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.warehouse.Warehouse;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Runs every case under {@code resources/cases}; the README there describes their keys. */
class SqlCasesTest {
  private static final String DEFAULTS = "defaults";
  private static final String TABLE = "materialized='table'";
  private static final TomlMapper TOML =
      TomlMapper.builder()
          .enable(TomlReadFeature.PARSE_JAVA_TIME)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .build();

  record Above(String config, String model) {}

  record Case(
      String dialect,
      String target,
      Map<String, String> columns,
      Map<String, Above> above,
      String config,
      String model,
      List<String> users,
      List<String> rounds,
      String runsIn,
      String job,
      String says,
      Integer line,
      String error,
      List<List<Object>> expect) {}

  @TempDir Path directory;

  @TestFactory
  List<DynamicTest> cases() throws IOException, URISyntaxException {
    List<DynamicTest> tests = new ArrayList<>();
    try (Stream<Path> files =
        Files.list(Path.of(SqlCasesTest.class.getResource("/cases").toURI()))) {
      for (Path file : files.filter(each -> each.toString().endsWith(".toml")).sorted().toList()) {
        ObjectNode all = (ObjectNode) TOML.readTree(file.toFile());
        JsonNode defaults = all.remove(DEFAULTS);
        for (Map.Entry<String, JsonNode> entry : all.properties()) {
          ObjectNode keys = defaults == null ? TOML.createObjectNode() : defaults.deepCopy();
          Case example = TOML.treeToValue(keys.setAll((ObjectNode) entry.getValue()), Case.class);
          tests.add(DynamicTest.dynamicTest(entry.getKey(), () -> run(entry.getKey(), example)));
        }
      }
    }
    assertThat(tests).isNotEmpty();
    return tests;
  }

  private void run(String name, Case example) {
    Dialect dialect = Dialect.named(example.dialect());
    try (TestWorkspace test =
        TestProjects.create(
            directory.resolve(name),
            dialect,
            Dialect.named(Objects.requireNonNullElse(example.target(), "duckdb")),
            example.columns())) {
      above(example)
          .forEach(
              (parent, above) ->
                  TestProjects.model(test, parent, config(above.config()), above.model()));
      TestProjects.model(test, "result", config(example.config()), example.model());
      if (example.users() != null) {
        test.workspace().warehouse().execute("create schema app");
        test.workspace().warehouse().execute("create table app.users as " + example.users().get(0));
      }
      if (example.error() != null) {
        assertThatThrownBy(() -> test.workspace().compiled().placement("result"))
            .isInstanceOf(AccrueException.class)
            .hasMessageContaining(example.error());
        return;
      }
      checkPlacement(test.workspace().compiled().placement("result"), example);
      if (example.rounds() != null && !example.rounds().isEmpty()) {
        stream(test, example);
      }
    }
  }

  private static void checkPlacement(Placement placement, Case example) {
    assertThat(placement.runsIn())
        .as("%s", placement)
        .hasToString(Objects.requireNonNullElse(example.runsIn(), "stream"));
    if (example.job() != null) {
      assertThat(placement.job()).as("%s", placement).isEqualTo(example.job());
    }
    if (example.says() != null) {
      assertThat(placement.toString()).contains(example.says());
    }
    if (example.line() != null) {
      assertThat(placement.location().line()).as("%s", placement).isEqualTo(example.line() + 1);
    }
  }

  private static void stream(TestWorkspace test, Case example) {
    Warehouse warehouse = test.workspace().warehouse();
    try (SteppedStream stream = new SteppedStream(test)) {
      stream.jobs().drain();
      if (example.expect() == null) {
        TestProjects.createOracle(warehouse, example.columns());
        above(example)
            .forEach(
                (name, above) ->
                    warehouse.execute(
                        "create view oracle."
                            + name
                            + " as "
                            + TestProjects.oracle(above.model())));
      }
      for (int round = 0; round < example.rounds().size(); round++) {
        if (round > 0) {
          stream.restart();
          if (example.users() != null && round < example.users().size()) {
            warehouse.execute("create or replace table app.users as " + example.users().get(round));
          }
        }
        stream.send(TestProjects.SOURCE, example.rounds().get(round).strip().lines().toList());
        stream.jobs().drain();
        if (example.expect() == null) {
          Bags.assertSame(
              "round " + round,
              result(test),
              warehouse.query(TestProjects.oracle(example.model())).rows());
        }
      }
      if (example.expect() != null) {
        List<List<Object>> expected =
            example.expect().stream()
                .map(row -> row.stream().map(value -> "NULL".equals(value) ? null : value).toList())
                .toList();
        Bags.assertSame("the result", result(test), expected);
      }
      if (example.job() != null && example.runsIn() != null) {
        assertThat(stream.jobs().status())
            .filteredOn(status -> status.model().equals("result"))
            .allSatisfy(
                status ->
                    assertThat(status.last().job())
                        .as("the job that ran last")
                        .isEqualTo(example.job()));
      }
    }
  }

  private static List<List<Object>> result(TestWorkspace test) {
    return test.rows("select * from {{ ref('result') }}");
  }

  private static Map<String, Above> above(Case example) {
    return Objects.requireNonNullElse(example.above(), Map.of());
  }

  private static String config(String given) {
    return Objects.requireNonNullElse(given, TABLE);
  }
}
