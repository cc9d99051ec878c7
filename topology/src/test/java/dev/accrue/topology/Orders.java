package dev.accrue.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Accumulator.Kind;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.rollup.Step;
import dev.accrue.compiler.type.SqlType;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A family of three steps over {@link Sale}s, read as versions of orders: the shop is an order's
 * id, and the day its version. The latest versions are grouped by name, and the names by their
 * number of orders. {@link #assertMatches} computes the same from lists.
 */
public final class Orders {
  private static final int SHOP = 0;
  private static final int NAME = 1;
  private static final int DAY = 2;
  private static final int AMOUNT = 3;

  private Orders() {}

  /**
   * The last step's key is {@code 12 div (orders - divisorOffset)}, or with null just the orders.
   */
  public static Family family(Integer divisorOffset) {
    List<Expr> kept =
        Stream.of(DAY, NAME, AMOUNT).map(i -> column(i, Sales.COLUMNS.get(i).type())).toList();
    Grouping latest =
        grouping(
            column(SHOP, SqlType.INT64),
            List.of(
                new Accumulator(
                    Kind.PICK,
                    kept.stream().map(Expr::type).toList(),
                    SqlType.NULL,
                    List.of(new Accumulator.Direction(true, false)))),
            List.of(kept));
    List<Expr> amount = List.of(column(3, SqlType.INT64));
    List<SqlType> number = List.of(SqlType.INT64);
    Grouping byName =
        grouping(
            column(2, SqlType.STRING),
            List.of(
                new Accumulator(Kind.COUNT, List.of(), SqlType.INT64),
                new Accumulator(Kind.SUM, number, SqlType.INT64),
                new Accumulator(Kind.MIN, number, SqlType.INT64),
                new Accumulator(Kind.MAX, number, SqlType.INT64)),
            List.of(List.of(), amount, amount, amount));
    Expr orders = column(1, SqlType.INT64);
    Grouping bySize =
        grouping(
            divisorOffset == null
                ? orders
                : Sales.call(
                    "div",
                    Expr.Literal.of(12),
                    Sales.call("-", orders, Expr.Literal.of(divisorOffset))),
            List.of(new Accumulator(Kind.COUNT, List.of(), SqlType.INT64)),
            List.of(List.of()));
    return new Family(
        "shop.sales",
        Sales.COLUMNS,
        1,
        List.of(latest, byName, bySize),
        List.of(
            Sales.rollup("by_name", 1, byName, Expr.Literal.TRUE),
            Sales.rollup("by_size", 2, bySize, Expr.Literal.TRUE)),
        IntStream.range(0, 3).mapToObj(i -> new Step(i - 1, List.of(), 1, List.of(i))).toList());
  }

  public static Sale version(long id, int version, String name, long amount) {
    return new Sale(id, name, LocalDate.ofEpochDay(version), amount, null, null, null, null, null);
  }

  /** No two have the same version, and they come in any order of it. */
  public static List<Sale> random(Random random, int count, int ids, int names) {
    return IntStream.range(0, count)
        .mapToObj(
            i ->
                version(
                    random.nextInt(ids),
                    random.nextInt(10) * count + i,
                    "n" + random.nextInt(names),
                    random.nextInt(100_000)))
        .toList();
  }

  /** The family's two tables are the first of these. */
  public static void assertMatches(Tables tables, List<Sale> versions) {
    Map<String, LongSummaryStatistics> amounts =
        versions.stream()
            .collect(
                Collectors.toMap(
                    Sale::shop,
                    sale -> sale,
                    (one, other) -> one.day().isAfter(other.day()) ? one : other))
            .values()
            .stream()
            .collect(Collectors.groupingBy(Sale::name, Collectors.summarizingLong(Sale::amount)));
    Map<List<Object>, List<Object>> byName = new HashMap<>();
    amounts.forEach(
        (name, all) ->
            byName.put(
                List.of(name), List.of(all.getCount(), all.getSum(), all.getMin(), all.getMax())));
    Map<List<Object>, List<Object>> bySize = new HashMap<>();
    amounts.values().stream()
        .collect(Collectors.groupingBy(LongSummaryStatistics::getCount, Collectors.counting()))
        .forEach((size, names) -> bySize.put(List.of(size), List.of(names)));
    assertThat(tables.rows(0)).isEqualTo(byName);
    assertThat(tables.rows(1)).isEqualTo(bySize);
  }

  private static Grouping grouping(
      Expr key, List<Accumulator> accumulators, List<List<Expr>> arguments) {
    List<Feed.Contribution> contributions =
        IntStream.range(0, arguments.size())
            .mapToObj(i -> new Feed.Contribution(i, arguments.get(i)))
            .toList();
    return new Grouping(
        List.of(key.type()),
        accumulators,
        List.of(new Feed(Expr.Literal.TRUE, List.of(key), null, contributions)));
  }

  private static Expr column(int position, SqlType type) {
    return new Expr.ColumnRef(position, type);
  }
}
