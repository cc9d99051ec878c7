package dev.accrue.engine.jobs;

import static dev.accrue.engine.jobs.TestProjects.SOURCE;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.stream.Intercepted;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.warehouse.Ledger;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** A project over events with an id and an amount, and a stream that the test moves. */
abstract class JobsFixture {
  static final String TABLE = "materialized='table'";
  static final String FACTS = "select id, amount from EVENTS";

  @TempDir Path directory;

  TestWorkspace test;
  SteppedStream stream;

  /** Acts on the next commits of jobs. */
  Function<Callable<Object>, Callable<Object>> onCommit = Function.identity();

  final List<String> statements = new ArrayList<>();

  @AfterEach
  void close() {
    if (stream != null) {
      stream.close();
    }
    test.close();
  }

  JobsFixture project() {
    return project(Dialect.DUCKDB);
  }

  JobsFixture project(Dialect target) {
    test =
        TestProjects.create(
            directory, target, target, new TreeMap<>(Map.of("id", "bigint", "amount", "bigint")));
    test.wrapWarehouse(
        Intercepted.by(
            (method, arguments, proceed) -> {
              if (!method.equals("commit")
                  || !((Ledger.Entry) arguments.get(0)).name().startsWith("job_")) {
                return proceed.call();
              }
              ((List<?>) arguments.get(2)).forEach(sql -> statements.add((String) sql));
              return onCommit.apply(proceed).call();
            }));
    return this;
  }

  JobsFixture model(String name, String config, String sql) {
    TestProjects.model(test, name, config, sql);
    return this;
  }

  void start(int... ids) {
    stream = new SteppedStream(test);
    send(ids);
    stream.jobs().drain();
  }

  void send(int... ids) {
    stream.send(
        SOURCE, IntStream.of(ids).mapToObj(id -> "{\"id\": " + id + ", \"amount\": 1}").toList());
  }

  List<Object> ids(String model) {
    return test.rows("select id from {{ ref('" + model + "') }} order by id").stream()
        .map(row -> row.get(0))
        .toList();
  }

  JobStatus status(String model) {
    return new Jobs(test.workspace())
        .status().stream().filter(job -> job.model().equals(model)).findFirst().orElseThrow();
  }
}
