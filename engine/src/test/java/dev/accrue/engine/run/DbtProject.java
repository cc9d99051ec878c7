package dev.accrue.engine.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.project.Selection;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.yaml.Yaml;
import dev.accrue.engine.run.RunRequest.Task;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.bigquery.BigQueryStandIn;
import dev.accrue.warehouse.redshift.RedshiftStandIn;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/** A project on a new database, and its commands. */
final class DbtProject implements AutoCloseable {
  /** The dialect that the project is written in, and its warehouse. */
  enum Setting {
    DUCKDB(Dialect.DUCKDB, Dialect.DUCKDB),
    POSTGRES(Dialect.POSTGRES, Dialect.POSTGRES),
    REDSHIFT_STAND_IN(Dialect.REDSHIFT, Dialect.REDSHIFT),
    BIGQUERY_STAND_IN(Dialect.BIGQUERY, Dialect.BIGQUERY),
    BIGQUERY_ON_DUCKDB(Dialect.BIGQUERY, Dialect.DUCKDB);

    private final Dialect written;
    private final Dialect target;

    Setting(Dialect written, Dialect target) {
      this.written = written;
      this.target = target;
    }
  }

  private static final AtomicInteger SCHEMAS = new AtomicInteger();
  private static final Map<Dialect, Map<String, Object>> SERVERS = new ConcurrentHashMap<>();

  private final TestWorkspace files;

  DbtProject(Path dir, Setting setting) {
    Map<String, Object> output =
        new HashMap<>(SERVERS.computeIfAbsent(setting.target, DbtProject::start));
    output.put("type", setting.target.adapterType());
    output.remove("dataset");
    output.put("schema", "run_" + SCHEMAS.incrementAndGet());
    files =
        TestWorkspace.in(dir)
            .write(
                "profiles.yml",
                Yaml.write(Map.of("test", Map.of("outputs", Map.of("dev", output)))))
            .write("accrue.yml", "dialect: " + setting.written.adapterType());
  }

  private static Map<String, Object> start(Dialect target) {
    return switch (target) {
      case POSTGRES -> TestPostgres.shared().profile(TestPostgres.shared().newDatabase());
      case REDSHIFT -> new RedshiftStandIn().profile();
      case BIGQUERY -> new BigQueryStandIn().profile();
      case DUCKDB -> Map.of("path", "test.duckdb");
    };
  }

  DbtProject write(String file, String text) {
    files.write(file, text);
    return this;
  }

  Workspace workspace() {
    return files.workspace();
  }

  String said() {
    return files.reporter().text();
  }

  /** The outcomes by node name, in the order in which they ended. */
  Map<String, Outcome> attempt(RunRequest request) {
    Map<String, Outcome> outcomes = new LinkedHashMap<>();
    try {
      new Runner(workspace(), request).run(outcome -> outcomes.put(outcome.node().name(), outcome));
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
    return outcomes;
  }

  Map<String, Outcome> attempt(Task task) {
    return attempt(RunRequest.of(task, Selection.ALL, false));
  }

  DbtProject succeed(RunRequest request) {
    assertThat(attempt(request).values())
        .isNotEmpty()
        .allSatisfy(outcome -> assertThat(outcome.problem()).isNull());
    return this;
  }

  DbtProject build() {
    return succeed(RunRequest.of(Task.BUILD, Selection.ALL, false));
  }

  /** The problem of the node in a build in which it must fail. */
  String failureOf(String node) {
    Outcome outcome = attempt(Task.BUILD).get(node);
    assertThat(outcome.status()).isEqualTo(Outcome.Status.ERROR);
    return String.valueOf(outcome.problem());
  }

  /** A model's rows, each as its values with commas between. */
  List<String> rows(String model) {
    return query("select * from {{ ref('" + model + "') }}");
  }

  List<String> query(String sql) {
    return files.rows(sql).stream()
        .map(row -> row.stream().map(String::valueOf).collect(Collectors.joining(",")))
        .toList();
  }

  @Override
  public void close() {
    files.close();
  }
}
