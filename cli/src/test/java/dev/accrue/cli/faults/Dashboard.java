package dev.accrue.cli.faults;

import dev.accrue.schemas.TestKafka;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Reads snapshots of all three rollups, again and again. In each they must agree for every
 * customer, and no customer's count may be lower than it was.
 */
final class Dashboard implements AutoCloseable {
  private static final String SNAPSHOT =
      """
      select customer, total.payments, daily.payments, monthly.payments
      from total
      full join (select customer, sum(payments) as payments from daily group by 1) daily using (customer)
      full join (select customer, sum(payments) as payments from monthly group by 1) monthly using (customer)
      """;

  private final Tables tables;
  private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
  private final Future<?> watching;
  private Map<String, Long> before = Map.of();

  Dashboard(Tables tables) {
    this.tables = tables;
    watching = clock.scheduleWithFixedDelay(this::look, 0, 700, TimeUnit.MILLISECONDS);
  }

  private void look() {
    if (before.isEmpty() && tables.published() == 0) {
      return;
    }
    Map<String, Long> now = new HashMap<>();
    for (List<String> row : tables.rows(SNAPSHOT)) {
      if (row.get(1) == null || !row.get(1).equals(row.get(2)) || !row.get(1).equals(row.get(3))) {
        throw new AssertionError("customer, total, daily and monthly disagree: " + row);
      }
      now.put(row.get(0), Long.parseLong(row.get(1)));
    }
    before.forEach(
        (customer, count) -> {
          if (now.getOrDefault(customer, 0L) < count) {
            throw new AssertionError(customer + " fell from " + count + " to " + now.get(customer));
          }
        });
    before = now;
  }

  /** Throws what a snapshot showed to be wrong, if any did. */
  @Override
  public void close() {
    try {
      if (!watching.cancel(false)) {
        TestKafka.await(watching);
      }
      TestKafka.await(clock.submit(this::look));
    } finally {
      clock.shutdownNow();
    }
  }
}
