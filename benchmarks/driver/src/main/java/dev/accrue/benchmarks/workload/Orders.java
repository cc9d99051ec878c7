package dev.accrue.benchmarks.workload;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.services.bigquery.model.Table;
import com.google.common.primitives.Longs;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Changes of orders as JSON. An order changes about four times, among 50,000 that are open. */
public final class Orders implements Workload {
  private static final List<String> STATUSES =
      List.of("placed", "paid", "packed", "shipped", "delivered", "returned");
  private static final int OPEN = 50_000;

  private record Change(int order, String status, long cents, long millis) {}

  private final int events;

  public Orders(int events) {
    this.events = events;
  }

  private void changes(Consumer<Change> each) {
    SplittableRandom random = new SplittableRandom(1);
    byte[] earlier = new byte[events / 4 + OPEN];
    for (int i = 0; i < events; i++) {
      int order = i / 4 + random.nextInt(OPEN);
      String status = STATUSES.get(Math.min(earlier[order]++, STATUSES.size() - 1));
      each.accept(
          new Change(order, status, 100 + random.nextInt(50_000), Likes.START / 1000 + i * 1000L));
    }
  }

  @Override
  public String source() {
    return "orders";
  }

  @Override
  public int events() {
    return events;
  }

  /** Keyed by order, so that a peer may take each one's changes in the order in which they come. */
  @Override
  public void generate(int schemaId, BiConsumer<byte[], byte[]> out) {
    changes(
        change -> {
          String json =
              "{\"order_id\":"
                  + change.order
                  + ",\"status\":\""
                  + change.status
                  + "\",\"cents\":"
                  + change.cents
                  + ",\"changed_at\":\""
                  + Instant.ofEpochMilli(change.millis)
                  + "\"}";
          out.accept(Longs.toByteArray(change.order), json.getBytes(UTF_8));
        });
  }

  @Override
  public String project() {
    return "benchmarks/projects/orders";
  }

  @Override
  public List<Table> tables() {
    Map<Integer, Change> latest = new HashMap<>();
    changes(change -> latest.put(change.order, change));
    Digest digest = Digest.EMPTY;
    for (var status :
        latest.values().stream()
            .collect(
                Collectors.groupingBy(Change::status, Collectors.summarizingLong(Change::cents)))
            .entrySet()) {
      digest =
          digest.with(
              Digest.hash(Digest.text(status.getKey())),
              Digest.hash(status.getValue().getCount(), status.getValue().getSum()));
    }
    return List.of(new Table("orders_by_status", "S", "LL", digest));
  }
}
