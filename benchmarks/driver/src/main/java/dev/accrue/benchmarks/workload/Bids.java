package dev.accrue.benchmarks.workload;

import static dev.accrue.benchmarks.job.Like.DAY_MICROS;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Bids as JSON, for a model like Nexmark's query 17. About 2,000 auctions are open at a time, and
 * each gets about 50 bids, half of them from its ten keenest bidders.
 */
public final class Bids implements Workload {
  private static final List<String> CHANNELS = List.of("web", "android", "ios", "partner");

  private record Bid(int auction, int bidder, String channel, long cents, long micros) {}

  private record Group(int auction, long day) {}

  private final int events;
  private final Supplier<List<Table>> tables = Suppliers.memoize(this::count);

  public Bids(int events) {
    this.events = events;
  }

  private Stream<Bid> bids() {
    SplittableRandom random = new SplittableRandom(1);
    return IntStream.range(0, events)
        .mapToObj(
            i -> {
              int auction = i / 50 + random.nextInt(2_000);
              return new Bid(
                  auction,
                  random.nextBoolean()
                      ? auction * 7 + random.nextInt(10)
                      : random.nextInt(1_000_000),
                  CHANNELS.get(random.nextInt(CHANNELS.size())),
                  (long) Math.pow(10, 2 + 4 * random.nextDouble()),
                  Likes.START + (long) ((double) i / events * 60 * DAY_MICROS));
            });
  }

  @Override
  public String source() {
    return "bids";
  }

  @Override
  public int events() {
    return events;
  }

  @Override
  public void generate(int schemaId, BiConsumer<byte[], byte[]> out) {
    bids()
        .forEach(
            bid -> out.accept(("bidder-" + bid.bidder).getBytes(UTF_8), json(bid).getBytes(UTF_8)));
  }

  private static String json(Bid bid) {
    return "{\"auction\":\"auction-"
        + bid.auction
        + "\",\"bidder\":\"bidder-"
        + bid.bidder
        + "\",\"channel\":\""
        + bid.channel
        + "\",\"price\":"
        + BigDecimal.valueOf(bid.cents, 2)
        + ",\"bid_at\":\""
        + Instant.ofEpochMilli(bid.micros / 1000)
        + "\"}";
  }

  @Override
  public String project() {
    return "benchmarks/projects/bids";
  }

  @Override
  public List<Table> tables() {
    return tables.get();
  }

  private List<Table> count() {
    Map<Group, List<Bid>> groups =
        bids()
            .collect(Collectors.groupingBy(bid -> new Group(bid.auction, bid.micros / DAY_MICROS)));
    Digest digest = Digest.EMPTY;
    for (Map.Entry<Group, List<Bid>> group : groups.entrySet()) {
      List<Bid> bids = group.getValue();
      LongSummaryStatistics cents = bids.stream().mapToLong(Bid::cents).summaryStatistics();
      digest =
          digest.with(
              Digest.hash(Digest.text("auction-" + group.getKey().auction), group.getKey().day),
              Digest.hash(
                  bids.size(),
                  bids.stream().filter(bid -> bid.cents < 10_000).count(),
                  bids.stream().filter(bid -> bid.cents >= 10_000 && bid.cents < 100_000).count(),
                  bids.stream().filter(bid -> bid.channel.equals("web")).count(),
                  bids.stream().map(Bid::bidder).distinct().count(),
                  cents.getMin(),
                  cents.getMax(),
                  cents.getSum()));
    }
    return List.of(new Table("auction_daily", "SI", "LLLLLLLL", digest));
  }
}
