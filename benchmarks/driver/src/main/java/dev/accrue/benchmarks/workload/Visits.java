package dev.accrue.benchmarks.workload;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/**
 * The storefront's events, as CSV files. Its history spans 60 days, with 20 events for each user.
 */
public final class Visits {
  private static final Duration HISTORY = Duration.ofDays(60);
  private static final List<String> EVENTS =
      List.of("view", "view", "view", "view", "view", "view", "cart", "cart", "purchase", "signup");
  private static final List<String> PAGES = List.of("home", "search", "product", "basket");
  private static final List<String> PLACES = List.of("DE,EUR", "FR,EUR", "GB,GBP", "US,USD");
  private static final List<String> STATUSES = List.of("placed", "paid", "shipped", "cancelled");

  private final SplittableRandom random = new SplittableRandom(1);
  private final Instant start = Instant.now().truncatedTo(ChronoUnit.DAYS).minus(HISTORY);
  private final int history;
  private long next;

  public Visits(int history) {
    this.history = history;
  }

  /** Writes the next events into a file for each source, and returns the sources' names. */
  public List<String> write(Path folder, int events) throws IOException {
    try (PrintWriter web = open(folder, "web.events");
        PrintWriter changes = open(folder, "shop.order_changes");
        PrintWriter lines = open(folder, "shop.order_lines")) {
      web.println(
          "message_id,user_id,event,page,country,currency,product_id,quantity,load_ms,sent_at,received_at");
      changes.println("lsn,op,order_id,customer_id,status,total,ordered_at,changed_at");
      lines.println("order_id,product_id,quantity,added_at");
      for (long end = next + events; next < end; next++) {
        Instant now = timeOf(next);
        int user = random.nextInt(Math.max(1, history / 20));
        String product = (1 + random.nextInt(40)) + "," + (1 + random.nextInt(4));
        long order = Math.max(0, next / 40 - random.nextInt(20));
        if (next % 10 == 0) {
          changes.println(
              row(
                  next,
                  "u",
                  order,
                  order % Math.max(1, history / 100),
                  any(STATUSES),
                  5 + order % 300,
                  timeOf(order * 40),
                  now));
        } else if (next % 10 == 5) {
          lines.println(row(order, product, now));
        } else {
          // One message in a hundred is a retry of the one before.
          long message = next % 100 == 2 ? next - 1 : next;
          web.println(
              row(
                  "m" + message,
                  user,
                  any(EVENTS),
                  any(PAGES),
                  any(PLACES),
                  product,
                  40 + random.nextInt(860),
                  now,
                  now));
        }
      }
    }
    return List.of("web.events", "shop.order_changes", "shop.order_lines");
  }

  private Instant timeOf(long event) {
    return start.plusMillis(HISTORY.toMillis() * event / history);
  }

  private String any(List<String> values) {
    return values.get(random.nextInt(values.size()));
  }

  private static String row(Object... cells) {
    return String.join(",", Arrays.stream(cells).map(String::valueOf).toList());
  }

  private static PrintWriter open(Path folder, String source) throws IOException {
    return new PrintWriter(Files.newBufferedWriter(folder.resolve(source + ".csv")));
  }
}
