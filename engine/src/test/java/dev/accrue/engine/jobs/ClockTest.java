package dev.accrue.engine.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.topic.Pause;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.warehouse.Warehouse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** As time passes, a job recomputes the rows that cross the clock, and rebuilds only if it must. */
class ClockTest {
  private static final Map<String, String> COLUMNS =
      new TreeMap<>(Map.of("id", "integer", "who", "integer", "due", "timestamptz"));

  /** By the start of its name, the job that follows the clock. */
  private static final Map<String, String> MODELS =
      Map.of(
          "append_due",
          "select id, due from EVENTS where due <= now()",
          "append_flag",
          "select id, now() - interval '1 hour' > due - interval '1 hour' as is_over from EVENTS",
          "merge_open",
          "select who, count(*) as n from EVENTS where due between now() and now() + interval '1 day' group by who",
          "merge_valid",
          "select e.who, count(*) as n from EVENTS e join USERS u on u.id = e.who and u.until > now() group by 1",
          "rebuild_unmatched",
          "select e.id from EVENTS e left join USERS u on u.id = e.who where coalesce(u.until, e.due) > now()",
          "rebuild_computed",
          "select id, now() - due > interval '0 seconds' as is_over from EVENTS");

  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void onlyTheRowsThatCrossAreRecomputed(Dialect target) {
    try (TestWorkspace test = TestProjects.create(directory, target, target, COLUMNS)) {
      MODELS.forEach((name, sql) -> TestProjects.model(test, name, JobsFixture.TABLE, sql));
      Warehouse warehouse = test.workspace().warehouse();
      warehouse.execute("create schema app");
      warehouse.execute("create table app.users (id integer, until timestamptz)");
      try (SteppedStream stream = new SteppedStream(test)) {
        TestProjects.createOracle(warehouse, COLUMNS);
        Instant later = Instant.now().plus(5, ChronoUnit.HOURS);
        stream.send(TestProjects.SOURCE, List.of(event(1, 1, Instant.EPOCH), event(2, 2, later)));
        stream.jobs().drain();

        Instant soon = Instant.now().plusSeconds(2).truncatedTo(ChronoUnit.MILLIS);
        warehouse.execute(
            "insert into app.users values (1, '%s'), (2, '%s')".formatted(soon, later));
        stream.send(TestProjects.SOURCE, List.of(event(3, 2, soon), event(4, 3, soon)));
        stream.jobs().drain();
        while (!Instant.now().isAfter(soon.plusMillis(1))) {
          Pause.of(Duration.ofMillis(50));
        }
        stream.jobs().drain();

        MODELS.forEach(
            (name, sql) -> {
              Bags.assertSame(
                  name,
                  test.rows("select * from {{ ref('" + name + "') }}"),
                  warehouse.query(TestProjects.oracle(sql)).rows());
              assertThat(name).startsWith(stream.jobs().status(name).last().job());
            });
      }
    }
  }

  private static String event(int id, int who, Instant due) {
    return TestProjects.json(Map.of("id", id, "who", who, "due", due.toString()));
  }
}
