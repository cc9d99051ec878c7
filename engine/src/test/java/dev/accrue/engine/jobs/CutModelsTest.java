package dev.accrue.engine.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import dev.accrue.compiler.job.HiddenTable;
import dev.accrue.compiler.job.JobPlanner;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Warehouse;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Models that are cut into steps equal the warehouse's answer to their own text, change by change.
 */
class CutModelsTest {
  private static final int ROUNDS = Integer.getInteger("accrue.rounds", 3);
  private static final long SEED = Long.getLong("accrue.seed", 1);
  private static final Map<String, String> COLUMNS =
      new TreeMap<>(
          Map.of(
              "id",
              "integer",
              "who",
              "integer",
              "friend",
              "integer",
              "page",
              "varchar",
              "amount",
              "integer",
              "price",
              "numeric(8,2)",
              "ms",
              "bigint",
              "seen",
              "timestamp"));

  record Model(String config, String model, String grows) {}

  @TempDir Path directory;

  private final Random random = new Random(SEED);

  @ParameterizedTest
  @CsvSource({"DUCKDB, true", "POSTGRES, true", "POSTGRES, false"})
  void eachModelEqualsItsPlainSelect(Dialect target, boolean streams) throws IOException {
    Map<String, Model> models =
        new TomlMapper()
            .readValue(
                CutModelsTest.class.getResourceAsStream("/cut-models.toml"),
                new TypeReference<LinkedHashMap<String, Model>>() {});
    try (TestWorkspace test = TestProjects.create(directory, target, target, COLUMNS)) {
      String table =
          "materialized='table'" + (streams ? "" : ", meta={'accrue': {'stream': false}}");
      models.forEach(
          (name, model) ->
              TestProjects.model(
                  test, name, Objects.requireNonNullElse(model.config(), table), model.model()));
      Warehouse warehouse = test.workspace().warehouse();
      warehouse.execute("create schema app");
      warehouse.execute(
          "create table app.users (id integer, plan varchar, rate numeric(6,2), region varchar)");
      try (SteppedStream stream = new SteppedStream(test)) {
        TestProjects.createOracle(warehouse, COLUMNS);
        models.forEach(
            (name, model) ->
                warehouse.execute(
                    "create view oracle." + name + " as " + TestProjects.oracle(model.model())));
        for (int round = 0; round < ROUNDS; round++) {
          changeUsers(warehouse, round == 0 ? 7 : round % 2);
          for (int batch = 0; batch < 2; batch++) {
            stream.send(
                TestProjects.SOURCE,
                Stream.generate(this::event).limit(round == 0 ? 20 : 4).toList());
          }
          stream.jobs().drain();
          compare(test, models.keySet(), "round " + round + " of seed " + SEED);
        }
        assertThat(test.reporter().text()).doesNotContain("set aside");
        if (streams) {
          checkGrowth(test.workspace(), models);
        }
      }
    }
  }

  private static void compare(TestWorkspace test, Set<String> models, String when) {
    Workspace workspace = test.workspace();
    Warehouse warehouse = workspace.warehouse();
    SoftAssertions all = new SoftAssertions();
    for (String name : models) {
      String table = warehouse.dialect().quote(workspace.project().node(name).table());
      all.check(
          () ->
              Bags.assertSame(
                  name + " in " + when,
                  warehouse.query("select * from " + table).rows(),
                  warehouse.query("select * from oracle." + name).rows()));
    }
    all.assertAll();
  }

  private static void checkGrowth(Workspace workspace, Map<String, Model> models) {
    JobPlanner planner = workspace.compiled().jobs();
    SoftAssertions all = new SoftAssertions();
    for (WarehouseJob job : planner.all()) {
      if (job.kind().isTriggered()) {
        all.assertThat(planner.growth(job))
            .as(
                "%s, a %s over %s",
                job.name(), job.kind(), planner.steps(job).stream().map(HiddenTable::does).toList())
            .hasToString(models.get(job.name()).grows());
      }
    }
    all.assertAll();
  }

  private void changeUsers(Warehouse warehouse, int changes) {
    for (int change = 0; change < changes; change++) {
      warehouse.execute("delete from app.users where id = " + random.nextInt(14));
      warehouse.execute(
          "insert into app.users values (%s, %s, %s, 'r%s')"
              .formatted(
                  orNull(random.nextInt(6)),
                  orNull(random.nextBoolean() ? "'paid'" : "'free'"),
                  orNull(random.nextInt(4) + ".25"),
                  random.nextInt(3)));
    }
  }

  private String event() {
    Map<String, Object> event = new TreeMap<>();
    event.put("id", orNull(random.nextInt(40)));
    event.put("who", orNull(random.nextInt(6)));
    event.put("friend", orNull(random.nextInt(6)));
    event.put("page", orNull("p" + random.nextInt(4)));
    event.put("amount", orNull(random.nextInt(13) - 3));
    event.put("price", orNull(random.nextInt(20) + ".50"));
    event.put("ms", orNull(random.nextInt(6) * 10));
    event.put(
        "seen",
        orNull(
            "%s-03-0%sT1%s:00:00"
                .formatted(
                    random.nextInt(9) == 0 ? 2999 : 2024,
                    1 + random.nextInt(3),
                    random.nextInt(10))));
    return TestProjects.json(event);
  }

  private Object orNull(Object value) {
    return random.nextInt(9) == 0 ? null : value;
  }
}
