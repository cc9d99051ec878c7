package dev.accrue.compiler.rewrite;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;

/** Makes the new columns of one plan, each with an id of its own. */
public final class Slots {
  private int next;

  /** For a plan that has no columns yet. */
  public Slots() {}

  /** For columns that are added to this plan. */
  public Slots(Plan plan) {
    next =
        1
            + Plans.nodes(plan).stream()
                .flatMap(node -> node.outputs().stream())
                .mapToInt(Slot::id)
                .max()
                .orElse(0);
  }

  int nextId() {
    return next++;
  }

  public Slot slot(String name, SqlType type) {
    return new Slot(nextId(), name, type);
  }

  public List<Slot> like(List<Slot> slots) {
    return slots.stream().map(slot -> slot(slot.name(), slot.type())).toList();
  }

  public Select.Item item(String name, Expr value, Location location) {
    return new Select.Item(slot(name, value.type()), value, location);
  }

  /** The query as an entry of a FROM clause. */
  public Plan.Derived derived(Plan query, String alias) {
    return new Plan.Derived(query, false, alias, like(query.outputs()), query.location());
  }

  /** Selects the first columns of a FROM clause, under the names and ids of {@code outputs}. */
  public static Select selectAs(List<Slot> outputs, Plan from) {
    List<Select.Item> items = new ArrayList<>();
    for (Slot output : outputs) {
      items.add(new Select.Item(output, from.outputs().get(items.size()).ref(), from.location()));
    }
    return Select.of(from, items, from.location());
  }
}
