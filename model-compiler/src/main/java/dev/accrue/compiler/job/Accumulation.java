package dev.accrue.compiler.job;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.job.JobQuery.Sql;
import dev.accrue.compiler.model.ModelPlans;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.rewrite.Slots;
import dev.accrue.compiler.type.TableSpec;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a table follows from its own rows and its SELECT over the changed rows alone. Both queries
 * read the table's name, for which any relation with its columns may stand.
 *
 * @param combined makes one result of several
 * @param negated gives the rows that cancel a result; null where no row is ever taken back
 */
public record Accumulation(Sql combined, @Nullable Sql negated) {
  /** For a table of keys, counts and sums. A group whose count comes to zero is left out. */
  static Accumulation ofTotals(Select totals, TableSpec table, ModelPlans plans) {
    Slots slots = new Slots();
    Plan rows = scan(table, slots, totals.location());
    List<Expr> keys = new ArrayList<>();
    List<Select.Item> combined = new ArrayList<>();
    List<Select.Item> negated = new ArrayList<>();
    Clause any = null;
    for (Select.Item item : totals.items()) {
      Slot column = rows.outputs().get(combined.size());
      Expr merged = column.ref();
      Expr opposite = column.ref();
      if (item.expr() instanceof AggregateCall call) {
        String function = call.function().equals("count") ? "sum" : call.function();
        merged = new AggregateCall(function, List.of(merged), call.type());
        opposite = new Expr.Call("negate", List.of(opposite), call.type());
        if (call.arguments().isEmpty()) {
          any = new Clause(Exprs.not(Exprs.equal(merged, Literal.of(0))), item.location());
        }
      } else {
        keys.add(merged);
      }
      combined.add(slots.item(column.name(), merged, item.location()));
      negated.add(slots.item(column.name(), opposite, item.location()));
    }
    Location place = totals.location();
    Select.GroupBy groups = new Select.GroupBy(keys, List.of(), place);
    Select sum = new Select(rows, null, groups, any, null, false, combined, List.of(), null, place);
    return new Accumulation(
        relation -> plans.write(sum, relation),
        relation -> plans.write(Select.of(rows, negated, place), relation));
  }

  /** For the first rows in an order, each of whose keys is a column. */
  static Accumulation ofFirstRows(Select first, TableSpec table, ModelPlans plans) {
    Slots slots = new Slots();
    Plan rows = scan(table, slots, first.location());
    List<Expr> values = first.items().stream().map(Select.Item::expr).toList();
    Select again =
        new Select(
            rows,
            null,
            null,
            null,
            null,
            false,
            Slots.selectAs(slots.like(rows.outputs()), rows).items(),
            first.orderBy().stream()
                .map(key -> key.map(value -> rows.outputs().get(values.indexOf(value)).ref()))
                .toList(),
            first.limit(),
            first.location());
    return new Accumulation(relation -> plans.write(again, relation), null);
  }

  private static Plan scan(TableSpec table, Slots slots, Location location) {
    List<Slot> outputs = table.columns().stream().map(c -> slots.slot(c.name(), c.type())).toList();
    return new Plan.Scan(table.name(), "parts", outputs, location);
  }
}
