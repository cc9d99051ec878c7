package dev.accrue.engine.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.Placement;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.jobs.RandomModels.Model;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Warehouse;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestReporter;
import org.junit.jupiter.api.io.TempDir;

/**
 * Streams random events through random projects, and compares every table with the warehouse's own
 * answer to the model's text, which the compiler never sees. {@code -Ddifferential.projects} and
 * {@code -Ddifferential.seed} choose a longer run.
 */
class DifferentialTest {
  private static final int MODELS = 20;
  private static final int ROUNDS = 3;

  @TempDir Path directory;

  private final Map<String, Integer> checked = new TreeMap<>();

  @TestFactory
  Stream<DynamicTest> tablesEqualTheirPlainSelect() {
    int first = Integer.getInteger("differential.seed", 0);
    return IntStream.range(first, first + Integer.getInteger("differential.projects", 4))
        .mapToObj(seed -> DynamicTest.dynamicTest("seed " + seed, () -> run(seed)));
  }

  @AfterEach
  void bothPathsWereChecked(TestReporter reporter) {
    reporter.publishEntry("models checked", checked.toString());
    assertThat(checked).containsKeys("stream merge", "warehouse merge");
  }

  private void run(int seed) {
    Random random = new Random(seed * 0x9E3779B97F4A7C15L);
    RandomModels generator = new RandomModels(random);
    List<Model> models = generator.models(MODELS);
    Dialect dialect = seed % 2 == 0 ? Dialect.DUCKDB : Dialect.POSTGRES;
    try (TestWorkspace test =
        TestProjects.create(
            directory.resolve("p" + seed), dialect, dialect, RandomModels.COLUMNS)) {
      models.forEach(
          model -> TestProjects.model(test, model.name(), model.config(), model.query().sql()));
      Warehouse warehouse = test.workspace().warehouse();
      Stream.of("create schema app", "create table app.users (" + RandomModels.USERS + ")")
          .forEach(warehouse::execute);
      Map<Model, Placement> exact = exactModels(test.workspace(), models);
      try (SteppedStream stream = new SteppedStream(test)) {
        TestProjects.createOracle(warehouse, RandomModels.COLUMNS);
        models.forEach(
            model ->
                warehouse.execute(
                    "create view oracle."
                        + model.name()
                        + " as "
                        + TestProjects.oracle(model.query().sql())));
        for (int round = 0; round <= ROUNDS; round++) {
          for (int batch = round == 0 ? random.nextInt(2) : 1 + random.nextInt(2);
              batch > 0;
              batch--) {
            stream.send(
                TestProjects.SOURCE,
                Stream.generate(generator::event)
                    .limit(1 + random.nextInt(round < 2 ? 20 : 3))
                    .toList());
            Stream.generate(generator::userChange)
                .limit(random.nextInt(round < 2 ? 6 : 2))
                .forEach(warehouse::execute);
          }
          if (random.nextInt(3) == 0) {
            stream.restart();
          }
          stream.jobs().drain();
          compare(test, exact, stream.jobs(), "seed " + seed + ", round " + round);
        }
      }
      exact
          .values()
          .forEach(
              placement ->
                  checked.merge(placement.runsIn() + " " + placement.job(), 1, Integer::sum));
    }
  }

  /** A model that runs as written promises no more than dbt does, nor do those that read it. */
  private static Map<Model, Placement> exactModels(Workspace workspace, List<Model> models) {
    Map<Model, Placement> exact = new LinkedHashMap<>();
    Set<Node> loose = new HashSet<>();
    for (Model model : models) {
      Node node = workspace.project().node(model.name());
      Placement placement = workspace.compiled().placement(model.name());
      assertThat(placement.toString()).as(model.query().sql()).doesNotContain("can't be analysed");
      if (Set.of("as_written", "run").contains(placement.job())
          || !Collections.disjoint(loose, workspace.project().parents(node))) {
        loose.add(node);
      } else if (!node.isEphemeral()) {
        exact.put(model, placement);
      }
    }
    return exact;
  }

  private static void compare(
      TestWorkspace test, Map<Model, Placement> exact, Jobs jobs, String when) {
    Workspace workspace = test.workspace();
    Warehouse warehouse = workspace.warehouse();
    String schema = workspace.project().target().schema();
    exact.forEach(
        (model, placement) ->
            Bags.assertSame(
                when + ": " + model + "\n" + placement,
                warehouse.query("select * from " + schema + "." + model.name()).rows(),
                warehouse.query("select * from oracle." + model.name()).rows()));
    assertThat(jobs.status())
        .allSatisfy(
            job -> assertThat(job.phase()).as("%s", job).isEqualTo(JobStatus.Phase.CURRENT));
  }
}
