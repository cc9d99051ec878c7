package dev.accrue.engine.verify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.refresh.FullRefresh;
import dev.accrue.engine.stream.Intercepted;
import dev.accrue.engine.stream.StreamService;
import dev.accrue.engine.stream.Visits;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class VerifierTest {
  @TempDir Path directory;

  private static Map<String, Long> differing(Visits visits, LocalDate since) {
    return new Verifier(visits.workspace(), since)
        .verify(model -> true).stream()
            .filter(Verdict::differs)
            .collect(Collectors.toMap(Verdict::model, Verdict::differing));
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void changedMissingAndRepeatedRowsAreFoundAndARepairLasts(Dialect target) {
    try (Visits visits = new Visits(directory, target)) {
      visits.model(
          "means",
          "select visitor, avg(pages / 7) as mean, approx_count_distinct(seen) as days, current_timestamp() as loaded_at from {{ source('site', 'visits') }} group by 1");
      visits.model(
          "spreads",
          "select visitor, stddev(pages) as spread, (select count(*) from {{ ref('total') }}) as visitors from {{ source('site', 'visits') }} group by 1");
      visits.model(
          "latest",
          "select visitor from {{ source('site', 'visits') }} order by seen desc, visitor limit 3");
      visits.send(1000);
      visits.send(List.of(new Visits.Visit(77, LocalDate.of(2020, 5, 5), 1)));
      visits.catchUp();
      assertThat(differing(visits, null)).isEmpty();
      assertThat(new Verifier(visits.workspace(), null).verify(model -> true))
          .allMatch(verdict -> verdict.unchecked() == null);

      // With no key of its own, a changed row is one too many and one missing.
      visits.execute("update {{ ref('spreads') }} set visitors = 0 where visitor = 77");
      visits.execute("update {{ ref('total') }} set visits = visits + 1 where visitor = 77");
      visits.execute("delete from {{ ref('daily') }} where visitor = 77");
      visits.execute(
          "insert into {{ ref('monthly') }} select * from {{ ref('monthly') }} where visitor = 77");
      visits.execute(
          "update {{ ref('means') }} set mean = mean * (case visitor when 77 then 1.000001 else 1.000000000001 end)");
      assertThat(differing(visits, null))
          .isEqualTo(Map.of("total", 1L, "daily", 1L, "monthly", 1L, "means", 1L, "spreads", 2L));
      assertThat(differing(visits, LocalDate.of(2024, 1, 1))).isEmpty();
      assertThat(new Verifier(visits.workspace(), null).verify("total"::equals).get(0).examples())
          .containsExactly(
              new Verdict.Difference(
                  Map.of("visitor", "77"),
                  List.of(Map.of("visits", "2")),
                  List.of(Map.of("visits", "1"))));

      FullRefresh.run(visits.workspace(), Set.of("total"), Recovery.NONE);
      visits.send(List.of(new Visits.Visit(77, LocalDate.of(2020, 5, 5), 1)));
      visits.catchUp();
      assertThat(differing(visits, null)).isEmpty();
      visits.assertExact();
    }
  }

  @Test
  void onlyTheKeysThatATieDecidesAreLeftOut() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      String pick =
          "select visitor, pages from {{ source('site', 'visits') }} qualify row_number() over (partition by visitor order by seen desc) = ";
      visits.model("newest", pick + 1);
      visits.model("second", pick + 2);
      LocalDate day = LocalDate.of(2024, 1, 1);
      visits.send(
          List.of(
              new Visits.Visit(1, day, 1),
              new Visits.Visit(1, day, 2),
              new Visits.Visit(2, day, 3),
              new Visits.Visit(2, day.plusDays(1), 4)));
      visits.catchUp();
      assertThat(differing(visits, null)).isEmpty();

      // Either of visitor 1's rows is a right answer in the warehouse, but the stream has a rule.
      visits.execute("update {{ ref('newest') }} set pages = 3 - pages where visitor = 1");
      visits.execute("update {{ ref('second') }} set pages = 3 - pages where visitor = 1");
      assertThat(differing(visits, null)).doesNotContainKey("second");
      visits.execute("update {{ ref('newest') }} set pages = 9 where visitor = 1");
      visits.execute("update {{ ref('second') }} set pages = 4 where visitor = 2");
      assertThat(differing(visits, null)).containsOnlyKeys("newest", "second");
    }
  }

  @Test
  void theGroupsThatALateWinnerLeavesAndJoinsAreInFlight() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.model(
          "by_pages",
          "select pages, count(*) as visitors from (select * from {{ source('site', 'visits') }} qualify row_number() over (partition by visitor order by seen desc) = 1) group by 1");
      LocalDate day = LocalDate.of(2024, 1, 1);
      visits.send(
          List.of(
              new Visits.Visit(1, day, 1),
              new Visits.Visit(2, day, 2),
              new Visits.Visit(3, day, 3)));
      try (StreamService stream = visits.start()) {
        stream.awaitIdle();
        visits.execute("update {{ ref('by_pages') }} set visitors = 7 where pages = 3");
        visits.project.wrapWarehouse(
            Intercepted.by(
                (method, arguments, proceed) -> {
                  if (method.equals("replace") && arguments.toString().contains("verify_")) {
                    visits.send(List.of(new Visits.Visit(1, day.plusDays(1), 2)));
                    stream.awaitIdle();
                  }
                  return proceed.call();
                }));
        Verdict verdict = new Verifier(visits.workspace(), null).verify("by_pages"::equals).get(0);
        assertThat(verdict.inFlight()).isEqualTo(2);
        assertThat(verdict.examples())
            .extracting(Verdict.Difference::key)
            .containsExactly(Map.of("pages", "3"));
      }
    }
  }
}
