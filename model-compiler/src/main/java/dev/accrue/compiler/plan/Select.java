package dev.accrue.compiler.plan;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One SELECT. Every expression in it reads the columns of {@code from} (or of an enclosing query),
 * never an item: stars, aliases, positions and ALL are already expanded, and DISTINCT ON is a
 * QUALIFY. Aggregates and windows stand where they were written.
 *
 * @param groupBy present whenever the query aggregates, with no keys if it has no GROUP BY; then a
 *     column of {@code from} occurs only inside an aggregate or an expression equal to a key
 */
public record Select(
    @Nullable Plan from,
    @Nullable Clause where,
    @Nullable GroupBy groupBy,
    @Nullable Clause having,
    @Nullable Clause qualify,
    boolean distinct,
    List<Item> items,
    List<Expr.SortKey> orderBy,
    @Nullable Limit limit,
    Location location)
    implements Plan {
  public Select {
    items = List.copyOf(items);
    orderBy = List.copyOf(orderBy);
  }

  /** A SELECT with no clause but FROM. */
  public static Select of(@Nullable Plan from, List<Item> items, Location location) {
    return new Select(from, null, null, null, null, false, items, List.of(), null, location);
  }

  /** One column of the result. */
  public record Item(Slot slot, Expr expr, Location location) {}

  /**
   * The groups.
   *
   * @param keys no two are equal
   * @param sets for ROLLUP, CUBE and GROUPING SETS, each set's positions in {@code keys}; else
   *     empty
   */
  public record GroupBy(List<Expr> keys, List<List<Integer>> sets, Location location) {
    public GroupBy {
      keys = List.copyOf(keys);
      sets = List.copyOf(sets);
    }
  }

  /** At most {@code count} rows (any number if null), after skipping {@code offset}. */
  public record Limit(@Nullable Long count, long offset, Location location) {}

  public Select withItems(List<Item> other) {
    return new Select(
        from, where, groupBy, having, qualify, distinct, other, orderBy, limit, location);
  }

  public Select withWhere(@Nullable Clause other) {
    return new Select(
        from, other, groupBy, having, qualify, distinct, items, orderBy, limit, location);
  }

  @Override
  public List<Slot> outputs() {
    return items.stream().map(Item::slot).toList();
  }

  @Override
  public List<Plan> inputs() {
    return from == null ? List.of() : List.of(from);
  }

  @Override
  public List<Expr> expressions() {
    List<Expr> all = new ArrayList<>();
    items.forEach(item -> all.add(item.expr()));
    Stream.of(where, having, qualify).flatMap(Stream::ofNullable).forEach(c -> all.add(c.expr()));
    if (groupBy != null) {
      all.addAll(groupBy.keys());
    }
    orderBy.forEach(key -> all.add(key.expr()));
    return all;
  }
}
