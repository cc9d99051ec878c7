package dev.accrue.compiler.rewrite;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.rewrite.Layers.Split;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Aggregates a query's facts before all else that it does (Yan and Larson's eager aggregation).
 * They are grouped by whatever the rest of the query asks of them, and counted. The rest then joins
 * those groups, compares them with the clock, rolls them up, or takes percentiles of their counts.
 */
public final class PreAggregation {
  /**
   * How to aggregate.
   *
   * @param dialect the project's, whose arithmetic is kept
   * @param isFact tells the entries of a FROM clause, and the subqueries, that hold facts
   * @param signed whether rows may be taken back, which leaves only counts and exact sums
   */
  public record Options(Dialect dialect, Dialect target, Predicate<Plan> isFact, boolean signed) {}

  private PreAggregation() {}

  /**
   * Nothing if it can't be done, or would leave about a row for each fact. The inner query has its
   * keys first, and a count of its rows among its aggregates.
   *
   * @param original it aggregates, or else it doesn't matter how often it gives a row
   */
  public static Optional<Split> of(Select original, Options options, Slots slots) {
    Select select = Layers.joinsUp(original);
    if (select.groupBy() == null && !Trees.windows(select).isEmpty()) {
      return Optional.empty();
    }
    return FactJoin.of(select, options.isFact())
        .flatMap(join -> split(select, join, options, slots));
  }

  private static Optional<Split> split(Select select, FactJoin join, Options options, Slots slots) {
    Partials partials = new Partials(select, join, slots);
    Select.GroupBy groups = select.groupBy();
    List<Expr> own =
        groups != null ? groups.keys() : select.items().stream().map(Select.Item::expr).toList();
    Map<Expr, Expr> above = new HashMap<>();
    own.forEach(key -> above.put(key, partials.keyed(key, true)));
    WeightedAggregates weighted =
        new WeightedAggregates(
            partials,
            join,
            options,
            own.stream().map(above::get).filter(key -> !(key instanceof Literal)).toList());
    for (Expr expr : select.expressions()) {
      for (AggregateCall call : expr.find(AggregateCall.class)) {
        Optional<Expr> same = weighted.of(call, groups != null && !groups.sets().isEmpty());
        if (same.isEmpty()) {
          return Optional.empty();
        }
        above.put(call, same.get());
      }
    }
    List<Expr> rest = join.rest().stream().map(c -> partials.keyed(c, false)).toList();
    // The facts' place is held by a row of nothing until their columns are known.
    Plan holder =
        new Plan.Values(
            List.of(), "facts", List.of(slots.slot("facts", SqlType.INT64)), select.location());
    Plan from = partials.keyed(join.from().apply(holder));
    var unused = partials.rows();
    if (!partials.keys().stream()
            .allMatch(key -> own.contains(key) ? Rewrites.canBeKey(key.type()) : repeats(key))
        || select.expressions().stream().anyMatch(Rewrites::isVolatile)) {
      return Optional.empty();
    }
    Map<Expr, Slot> columns = partials.all();
    Select outer =
        Trees.over(select.withWhere(null), null, expr -> Layers.replaceAbove(expr, above))
            .withWhere(Trees.clause(rest, select));
    List<Slot> outputs = List.copyOf(columns.values());
    return Optional.of(
        new Split(
            inner(select, join, partials.keys(), columns, slots),
            query -> {
              Plan facts = new Plan.Derived(query, false, "facts", outputs, select.location());
              return Layers.windowsBelow(
                  Trees.withFrom(outer, Layers.with(from, holder, facts)), slots);
            }));
  }

  private static Select inner(
      Select select, FactJoin join, List<Expr> keys, Map<Expr, Slot> columns, Slots slots) {
    Location location = select.location();
    List<Select.Item> items = new ArrayList<>();
    columns.forEach((value, slot) -> items.add(slots.item(slot.name(), value, location)));
    // With no keys there is a row even for no facts, which must not be joined.
    Expr any =
        Exprs.not(Exprs.equal(new AggregateCall("count", List.of(), SqlType.INT64), Literal.of(0)));
    return new Select(
        join.facts(),
        Trees.clause(join.filter(), select),
        new Select.GroupBy(keys, List.of(), location),
        keys.isEmpty() ? new Clause(any, location) : null,
        null,
        false,
        items,
        List.of(),
        null,
        location);
  }

  /** Few events share a moment, so a table with that key would be as long as the raw one. */
  private static boolean repeats(Expr key) {
    boolean isMoment = key.type().hasDate() && !key.type().equals(SqlType.DATE);
    return Rewrites.canBeKey(key.type())
        && (!isMoment
            || key.descendants()
                .anyMatch(
                    part ->
                        part.type().equals(SqlType.DATE)
                            || (part instanceof Call call
                                && call.function().equals("date_trunc"))));
  }
}
