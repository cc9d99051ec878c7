package dev.accrue.warehouse.bigquery;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.UpdateJob;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.cost.Billing;
import dev.accrue.warehouse.cost.Budget;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A few rows stand for tables of 55.5, 14.3 and 1.6 GB that span four and a half years. */
class CostTest extends OnStandIn {
  private static final long GB = 1_000_000_000;
  private static final LocalDate TODAY = LocalDate.of(2024, 6, 30);

  private final Destination.Keyed daily =
      keyed("daily", by(Layout.Granularity.DAY), USER, DAY, LIKES);
  private final Destination.Keyed monthly =
      keyed("monthly", by(Layout.Granularity.MONTH), USER, DAY, LIKES);
  private Instant now = Instant.parse("2024-06-30T00:00:00Z");
  private long likes;

  @BeforeEach
  void fillHistory() {
    warehouse.execute("insert into analytics.totals values (1, 0)");
    warehouse.execute(history("daily", 1643, TODAY::minusDays));
    warehouse.execute(history("monthly", 54, TODAY.withDayOfMonth(1)::minusMonths));
    standIn.pretendSize(name("daily"), 555 * GB / 10);
    standIn.pretendSize(name("monthly"), 143 * GB / 10);
    standIn.pretendSize(name("totals"), 16 * GB / 10);
  }

  @Test
  void oneUpdateOfThreeTablesBillsAboutTwoGigabytesAsEstimated() {
    long estimate = Billing.COMMIT_BYTES;
    for (String table : List.of("totals", "daily", "monthly")) {
      estimate += Billing.publish(warehouse, name(table));
    }
    assertThat(warehouse.estimateBytes("select user_id from analytics.totals"))
        .isEqualTo(8 * GB / 10);
    long before = standIn.bytesBilled();
    long beforeHere = warehouse.bytesBilledOnThisThread();

    try (Writer writer = writer(totals, daily, monthly)) {
      like(writer);
      long billed = commit(writer).bytesBilled();

      assertThat(warehouse.bytesBilledOnThisThread() - beforeHere).isEqualTo(billed);

      assertThat(billed).isEqualTo(standIn.bytesBilled() - before).isBetween(19 * GB / 10, 2 * GB);
      assertThat(estimate).isBetween(billed, billed * 103 / 100);
    }
  }

  @Test
  void pinnedOverwriteBillsOnlyItsPartitionToo() {
    Destination overwritten =
        new Destination.Keyed(daily.table(), daily.keyColumns(), UpdateJob.INSERT_OVERWRITE, true);

    try (Writer writer = writer(overwritten)) {
      writer.stage(0, batch(daily, List.of(List.of(1L, TODAY, 1L, false, 1L))));
      assertThat(commit(writer).bytesBilled()).isLessThan(GB / 5);
    }
  }

  @Test
  void dayOfUpdatesEveryFiveMinutesStaysWithinTheBudgetAndFresh() {
    Budget budget = new Budget(30 * GB, () -> now);
    long before = standIn.bytesBilled();
    int commits = 0;

    try (Writer writer = writer(totals, daily, monthly)) {
      for (int step = 0; step < 288; step++, now = now.plus(Duration.ofMinutes(5))) {
        like(writer);
        writer.reveal(entry);
        if (budget.allows("publish")) {
          budget.record("publish", commit(writer).bytesBilled());
          commits++;
        }
      }
    }

    assertThat(standIn.bytesBilled() - before).isBetween(26 * GB, 30 * GB);
    assertThat(commits).isBetween(14, 15);
    assertThat(rows("totals_live")).containsExactly(List.of(1L, 288L));
    assertThat(
            warehouse
                .query("select likes from analytics.daily_live where day = date '2024-06-30'")
                .rows())
        .containsExactly(List.of(288L));
  }

  @Test
  void jobOverMaximumBytesBilledChangesNothing() {
    try (Warehouse capped = open(Map.of("maximum_bytes_billed", GB));
        Writer writer = capped.ledger(BigQueryStandIn.DATASET).writer("test", List.of(totals))) {
      stageTotal(writer, 1L, 5);

      assertThatThrownBy(() -> commit(writer))
          .isExactlyInstanceOf(AccrueException.class)
          .hasMessageContaining("maximum_bytes_billed");
    }
    assertThat(rows("totals")).containsExactly(List.of(1L, 0L));
  }

  private void like(Writer writer) {
    stageTotal(writer, 1L, ++likes);
    writer.stage(1, batch(daily, List.of(List.of(1L, TODAY, likes, false, likes))));
    writer.stage(
        2, batch(monthly, List.of(List.of(1L, TODAY.withDayOfMonth(1), likes, false, likes))));
  }

  private static String history(String table, int periods, Function<Integer, LocalDate> period) {
    return IntStream.range(0, periods)
        .mapToObj(i -> "(1, date '" + period.apply(i) + "', 0)")
        .collect(joining(", ", "insert into analytics." + table + " values ", ""));
  }
}
