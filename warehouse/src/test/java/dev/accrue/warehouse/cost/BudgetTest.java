package dev.accrue.warehouse.cost;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class BudgetTest {
  private static final long MB = 1_000_000;
  private static final Duration DAY = Duration.ofDays(1);

  private Instant now = Instant.EPOCH;
  private final Budget budget = new Budget(30_000 * MB, () -> now);

  @Test
  void jobsOfVeryDifferentCostsAllRunAndNoDayGoesOver() {
    Map<String, Long> costs =
        new TreeMap<>(Map.of("land", 40 * MB, "join", 400 * MB, "publish", 2000 * MB));
    TreeMap<Instant, Long> billed = new TreeMap<>();
    Map<String, Integer> runs = new HashMap<>();

    for (int minute = 0; minute < 4 * 1440; minute++, now = now.plusSeconds(60)) {
      costs.forEach(
          (job, bytes) -> {
            if (budget.allows(job)) {
              budget.record(job, bytes);
              billed.merge(now, bytes, Long::sum);
              runs.merge(job, 1, Integer::sum);
            }
          });
      assertThat(sum(billed.tailMap(now.minus(DAY), false))).isLessThanOrEqualTo(30_000 * MB);
    }

    assertThat(sum(billed)).isGreaterThan(4 * 27_000 * MB);
    assertThat(runs.get("publish")).isGreaterThan(4 * 8);
    assertThat(runs.get("land")).isGreaterThan(4 * 55);
  }

  @Test
  void jobDearerThanADayWaitsUntilItIsPaidFor() {
    budget.record("rebuild", 90_000 * MB);

    assertThat(budget.nextRun("rebuild")).isEqualTo(now.plus(Duration.ofDays(3)));
  }

  @Test
  void runFromBeforeARestartStillCounts() {
    budget.record("publish", 2500 * MB, now.minus(Duration.ofHours(1)));

    assertThat(budget.nextRun("publish")).isEqualTo(now.plus(Duration.ofHours(1)));
  }

  @Test
  void jobThatBillsNothingNeverWaits() {
    budget.record("rebuild", 90_000 * MB);
    budget.record("free", 0);

    assertThat(budget.allows("free")).isTrue();
  }

  private static long sum(Map<Instant, Long> billed) {
    return billed.values().stream().mapToLong(Long::longValue).sum();
  }
}
