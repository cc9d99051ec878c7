package dev.accrue.engine.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.verify.Verifier;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class WarehouseZoneTest extends JobsFixture {
  private static final String DAILY =
      "select ts::date as day, count(*) as n from EVENTS group by 1";

  @Test
  void rollupsJobsAndViewsAgreeOnTheDayInTheDatabasesZone() {
    Map<String, String> columns = new TreeMap<>(Map.of("id", "bigint", "ts", "timestamptz"));
    test = TestProjects.create(directory, Dialect.POSTGRES, Dialect.POSTGRES, columns);
    model("rolled_up", TABLE, DAILY)
        .model("viewed", "materialized='view'", DAILY)
        .model(
            "counted",
            TABLE,
            "select distinct ts::date as day, count(*) over (partition by ts::date order by id desc) as n from EVENTS")
        .model("by_id", TABLE, "select id, max(ts) as latest from EVENTS group by 1");
    List<Family> inUtc = test.workspace().compiled().families();
    Object database = test.rows("select current_database()::text").get(0).get(0);
    test.workspace()
        .warehouse()
        .execute("alter database " + database + " set timezone to 'Europe/Berlin'");
    test.close();

    assertThat(test.workspace().compiled().families())
        .filteredOn(inUtc::contains)
        .flatMap(Family::models)
        .contains("by_id")
        .doesNotContain("rolled_up");

    stream = new SteppedStream(test);
    for (String ts : List.of("2024-03-01T23:30:00Z", "2024-07-01T22:30:00Z")) {
      stream.send(TestProjects.SOURCE, List.of("{\"id\": 1, \"ts\": \"" + ts + "\"}"));
      stream.jobs().drain();
    }
    for (String model : List.of("rolled_up", "viewed", "counted")) {
      assertThat(test.rows("select day, n from {{ ref('" + model + "') }} order by 1"))
          .as(model)
          .containsExactly(
              List.of(LocalDate.of(2024, 3, 2), 1L), List.of(LocalDate.of(2024, 7, 2), 1L));
    }
    assertThat(new Verifier(test.workspace(), null).verify("counted"::equals))
        .singleElement()
        .matches(verdict -> verdict.differing() == 0 && verdict.unchecked() == null);
  }
}
