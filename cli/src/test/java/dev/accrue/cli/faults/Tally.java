package dev.accrue.cli.faults;

import java.time.LocalDate;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** The judge: a plain count and sum of the payments that were sent, by customer and day. */
final class Tally {
  static final int CUSTOMERS = 2000;
  static final int DAYS = 100;
  static final LocalDate FIRST_DAY = LocalDate.of(2024, 1, 1);

  record Totals(long payments, long cents) {
    Totals plus(Totals other) {
      return new Totals(payments + other.payments, cents + other.cents);
    }
  }

  private final long[][] payments = new long[CUSTOMERS][DAYS];
  private final long[][] cents = new long[CUSTOMERS][DAYS];
  private long events;

  synchronized void add(Payment payment) {
    payments[payment.customer()][payment.day()]++;
    cents[payment.customer()][payment.day()] += payment.cents();
    events++;
  }

  synchronized long events() {
    return events;
  }

  /** By customer and the period that a day falls in, as in "17 2024-02-01". */
  synchronized Map<String, Totals> by(Function<LocalDate, String> period) {
    Map<String, Totals> totals = new TreeMap<>();
    for (int customer = 0; customer < CUSTOMERS; customer++) {
      for (int day = 0; day < DAYS; day++) {
        if (payments[customer][day] > 0) {
          totals.merge(
              customer + " " + period.apply(FIRST_DAY.plusDays(day)),
              new Totals(payments[customer][day], cents[customer][day]),
              Totals::plus);
        }
      }
    }
    return totals;
  }
}
