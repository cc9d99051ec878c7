package dev.accrue.engine.run;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.project.Invocation;
import dev.accrue.compiler.project.Materialization;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.python.Tuple;
import dev.accrue.compiler.python.Values;
import dev.accrue.engine.datatest.DataTest;
import dev.accrue.engine.materialize.ModelRunner;
import dev.accrue.engine.run.Outcome.Status;
import dev.accrue.engine.run.RunRequest.Task;
import dev.accrue.engine.snapshot.Snapshot;
import dev.accrue.engine.unittest.UnitTestRun;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Work;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Runs {@code seed}, {@code run}, {@code test}, {@code build} or {@code source freshness}. */
public final class Runner {
  private final Workspace workspace;
  private final RunRequest request;
  private final List<Node> selected;
  private final Invocation invocation;
  private final Project project;
  private final Artifacts artifacts;
  private final Set<String> skippedPackages = ConcurrentHashMap.newKeySet();

  public Runner(Workspace workspace, RunRequest request) {
    this(
        workspace,
        request,
        request.selection().nodes(workspace.project(), workspace.reporter()::warn));
  }

  Runner(Workspace workspace, RunRequest request, List<Node> nodes) {
    this.workspace = workspace;
    this.request = request;
    selected = nodes.stream().filter(request.task()::covers).toList();
    invocation = Invocation.start(request.task().toString(), request.fullRefresh(), selected);
    project = workspace.project().during(invocation);
    artifacts = new Artifacts(project, invocation);
  }

  /** The nodes that will run, parents first. */
  public List<Node> selected() {
    return selected;
  }

  /**
   * Tells the listener of each node as it ends, on the calling thread. False if anything failed.
   */
  public boolean run(Consumer<Outcome> listener) throws InterruptedException {
    artifacts.writeManifest();
    List<Outcome> outcomes = new ArrayList<>();
    boolean finished = true;
    if (!selected.isEmpty()) {
      // A warehouse that can't be reached is one error, not one for each node.
      workspace.warehouse();
      if (request.task() != Task.FRESHNESS) {
        project.runHooks("on-run-start", workspace.templateAccess(), skippedPackages);
      }
      StreamTables streams = new StreamTables(workspace, selected, request);
      int threads = request.threads() > 0 ? request.threads() : project.target().threads();
      new Schedule(project, selected, request.task() == Task.BUILD, request.failFast())
          .run(
              threads,
              node -> Outcome.attempt(node, () -> execute(node, streams)),
              listener.andThen(outcomes::add));
      finished = finish(streams::finish);
      if (request.task() != Task.FRESHNESS) {
        finished &=
            finish(
                () ->
                    project
                        .during(invocation.with(endVariables(outcomes)))
                        .runHooks("on-run-end", workspace.templateAccess(), skippedPackages));
      }
    }
    artifacts.writeResults(
        request.task() == Task.FRESHNESS ? "sources.json" : "run_results.json", outcomes);
    return finished && outcomes.stream().noneMatch(outcome -> outcome.status().isFailure());
  }

  private boolean finish(Runnable step) {
    try {
      step.run();
      return true;
    } catch (AccrueException e) {
      workspace.reporter().error(e.diagnostic());
      return false;
    }
  }

  private Outcome execute(Node node, StreamTables streams) {
    Optional<String> lacking = lacking(node);
    if (lacking.isPresent()) {
      return Outcome.skipped(
          node, "Accrue doesn't build " + lacking.get() + "; its table serves as it is");
    } else if (skippedPackages.contains(node.packageName())) {
      return Outcome.skipped(node, "its package needs dbt");
    } else if (node.kind() == Node.Kind.SOURCE) {
      return Freshness.check(workspace, project, node);
    }
    Artifacts.Script script = artifacts.script(node);
    try {
      if (node.kind() == Node.Kind.TEST) {
        return dataTest(node, script);
      }
      if (node.kind() == Node.Kind.UNIT_TEST) {
        return unitTest(node, script);
      }
      ModelRunner runner = new ModelRunner(workspace, project, request.window(), script);
      return streams.update(
          node,
          () ->
              built(
                  node,
                  node.kind() == Node.Kind.SNAPSHOT
                      ? runner.around(node, () -> Snapshot.take(workspace, project, node, script))
                      : runner.run(node, request.fullRefresh())));
    } finally {
      script.write();
    }
  }

  private Outcome dataTest(Node test, ModelRunner.Log log) {
    DataTest.Result result = new DataTest(workspace, project, test, log).run(log);
    if (result.status() == DataTest.Status.PASS) {
      return Outcome.of(test, Status.PASS, "", new Work(result.failures(), 0));
    }
    String where =
        result.isStored()
            ? "the rows are in " + test.table()
            : "its query is in "
                + project.dir().relativize(Artifacts.path(project, "compiled", test));
    String rows = Outcome.rows(result.failures());
    return new Outcome(
        test,
        result.status() == DataTest.Status.FAIL ? Status.FAIL : Status.WARN,
        rows,
        result.failures(),
        0,
        Duration.ZERO,
        new Diagnostic(
            "test " + test + " found " + rows, test.location(), where, ErrorCode.TEST_FAILED));
  }

  private Outcome unitTest(Node test, ModelRunner.Log log) {
    UnitTestRun run =
        new UnitTestRun(project, workspace.compiled().tables(), workspace.templateAccess(), test);
    SqlText select = run.select();
    log.compiled(select.text());
    UnitTestRun.Difference difference = run.compare(select);
    if (difference.size() == 0) {
      return Outcome.of(test, Status.PASS, "", Work.NONE);
    }
    String reason =
        "in the unit test %s, %s gives other rows than expected%s"
            .formatted(test, project.parents(test).get(0), difference.lines());
    return new Outcome(
        test,
        Status.FAIL,
        Outcome.rows(difference.size()),
        difference.size(),
        0,
        Duration.ZERO,
        new Diagnostic(reason, test.location(), null, ErrorCode.TEST_FAILED));
  }

  /** The kind of thing that the node is, if Accrue can't build it. */
  static Optional<String> lacking(Node node) {
    return switch (node.kind()) {
      case SNAPSHOT ->
          Optional.of("snapshots with a custom strategy")
              .filter(any -> Snapshot.hasCustomStrategy(node));
      case PYTHON_MODEL -> Optional.of("Python models");
      case MODEL ->
          Optional.of("the materialization '" + node.config().values().text("materialized") + "'")
              .filter(any -> node.config().materialization() == Materialization.CUSTOM);
      default -> Optional.empty();
    };
  }

  private static Outcome built(Node node, Work work) {
    Materialization kind = node.config().materialization();
    boolean counts =
        kind != Materialization.VIEW
            && (kind != Materialization.MATERIALIZED_VIEW || work.rows() > 0);
    return Outcome.of(node, Status.SUCCESS, counts ? Outcome.rows(work.rows()) : "", work);
  }

  /** What on-run-end hooks can see of the run. */
  private Map<String, Object> endVariables(List<Outcome> outcomes) {
    List<Object> results = new ArrayList<>();
    Set<Object> schemas = new LinkedHashSet<>();
    Set<Object> withDatabases = new LinkedHashSet<>();
    for (Outcome outcome : outcomes) {
      Map<Object, Object> node = project.describe(outcome.node());
      Map<Object, Object> result = Artifacts.describe(outcome);
      result.put("node", node);
      results.add(result);
      if (outcome.status() == Status.SUCCESS) {
        schemas.add(node.get("schema"));
        withDatabases.add(Tuple.of(Values.item(node, "database"), Values.item(node, "schema")));
      }
    }
    return Map.of(
        "results",
        results,
        "schemas",
        List.copyOf(schemas),
        "database_schemas",
        List.copyOf(withDatabases));
  }
}
