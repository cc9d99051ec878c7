package dev.accrue.engine.jobs;

import static dev.accrue.engine.jobs.TestProjects.SOURCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.project.Selection;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.run.RunRequest;
import dev.accrue.engine.run.Runner;
import dev.accrue.engine.workspace.TestWorkspace;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** DuckDB names its catalog after the file, and people name their schema the same. */
class DuckDbFileNameTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({
    "DUCKDB, shop.duckdb, shop",
    "BIGQUERY, data/Shop.v2.duckdb, shop",
    "DUCKDB, app.duckdb, main",
    "DUCKDB, main.duckdb, main"
  })
  void aSchemaMayBeCalledAsTheFileIs(Dialect dialect, String path, String schema)
      throws InterruptedException {
    try (TestWorkspace test =
        TestProjects.create(
            directory, dialect, Dialect.DUCKDB, new TreeMap<>(Map.of("id", "int64")))) {
      TestProjects.useTarget(test, Map.of("type", "duckdb", "path", path, "schema", schema));
      test.write("seeds/names.csv", "id,name\n1,one\n2,two\n");
      String table = "materialized='table'";
      TestProjects.model(test, "totals", table, "select id, count(*) as n from EVENTS group by 1");
      TestProjects.model(
          test, "named", table, "select name, n from @totals join @names using (id)");
      assertThat(
              new Runner(
                      test.workspace(), RunRequest.of(RunRequest.Task.SEED, Selection.ALL, false))
                  .run(outcome -> {}))
          .isTrue();
      try (SteppedStream stream = new SteppedStream(test)) {
        for (int id : List.of(1, 2, 1)) {
          stream.send(SOURCE, List.of("{\"id\": " + id + "}"));
          stream.jobs().drain();
        }
      }

      assertThat(test.rows("select name, n from {{ ref('named') }} order by 1"))
          .map(List::toString)
          .containsExactly("[one, 2]", "[two, 1]");
      assertThat(test.workspace().warehouse().list(schema))
          .contains(test.workspace().project().node("named").table());
    }
  }
}
