package dev.accrue.compiler.rewrite;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Subquery;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.plan.Cte;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.TableName;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Makes one tree of a plan, its CTEs and the models that it reads, so that each use can be changed
 * by itself. What recurs, draws random values or would make the tree huge stays a shared CTE.
 */
public final class Inliner {
  private static final int MOST_NODES = 2_000;

  private final Function<TableName, Optional<Plan>> models;
  private final Slots slots = new Slots();
  private final IdentityHashMap<Plan, Cte> shared = new IdentityHashMap<>();
  private int nodes;

  private Inliner(Function<TableName, Optional<Plan>> models) {
    this.models = models;
  }

  /**
   * The plan with new ids for all its columns.
   *
   * @param models the plan that is to stand for a table, if one is
   */
  public static Plan inline(Plan plan, Function<TableName, Optional<Plan>> models) {
    return new Inliner(models).new Copy(new HashMap<>()).of(plan);
  }

  /** One use of a query. A column is always met before the expressions that read it. */
  private final class Copy {
    private final Map<Integer, Integer> ids = new HashMap<>();
    private final Map<Cte, Integer> recursions;

    Copy(Map<Cte, Integer> recursions) {
      this.recursions = recursions;
    }

    Plan of(Plan node) {
      nodes++;
      if (node instanceof Plan.Scan scan) {
        return models
            .apply(scan.table())
            .map(model -> use(scan, scan.table().name(), model, new Copy(new HashMap<>())))
            .orElseGet(
                () ->
                    new Plan.Scan(
                        scan.table(), scan.alias(), renamed(scan.outputs()), scan.location()));
      }
      if (node instanceof Plan.CteScan scan) {
        Cte cte = scan.cte();
        if (!cte.recursive()) {
          return use(scan, cte.name(), cte.query(), new Copy(recursions));
        }
        int id = recursions.computeIfAbsent(cte, first -> slots.nextId());
        return scan(scan, new Cte(id, cte.name(), new Copy(recursions).of(cte.query()), true));
      }
      return withNewOutputs(Trees.map(node, this::of, this::of));
    }

    private Plan use(Plan.Source use, String name, Plan query, Copy copy) {
      if (nodes < MOST_NODES && !isVolatile(query)) {
        return new Plan.Derived(
            copy.of(query), false, use.alias(), renamed(use.outputs()), use.location());
      }
      Cte cte = shared.get(query);
      if (cte == null) {
        cte = new Cte(slots.nextId(), name, copy.of(query), false);
        shared.put(query, cte);
      }
      return scan(use, cte);
    }

    private Plan scan(Plan.Source use, Cte cte) {
      return new Plan.CteScan(cte, use.alias(), renamed(use.outputs()), use.location());
    }

    private Expr of(Expr expr) {
      if (expr instanceof ColumnRef column) {
        return new ColumnRef(ids.getOrDefault(column.id(), column.id()), column.type());
      }
      Expr copy = expr.mapChildren(this::of);
      return copy instanceof Subquery subquery
          ? Trees.withRows(subquery, of(Plan.of(subquery)))
          : copy;
    }

    private Plan withNewOutputs(Plan node) {
      if (node instanceof Select select) {
        return select.withItems(
            select.items().stream()
                .map(item -> new Select.Item(renamed(item.slot()), item.expr(), item.location()))
                .toList());
      }
      if (node instanceof Plan.Derived d) {
        return new Plan.Derived(
            d.query(), d.lateral(), d.alias(), renamed(d.outputs()), d.location());
      }
      if (node instanceof Plan.SetOperation s) {
        return new Plan.SetOperation(
            s.kind(), s.all(), s.inputs(), renamed(s.outputs()), s.location());
      }
      if (node instanceof Plan.Values v) {
        return new Plan.Values(v.rows(), v.alias(), renamed(v.outputs()), v.location());
      }
      if (node instanceof Plan.Unnest u) {
        Slot position = u.position() == null ? null : renamed(u.position());
        return new Plan.Unnest(
            u.array(), u.alias(), renamed(u.element()), position, u.firstPosition(), u.location());
      }
      return node;
    }

    private List<Slot> renamed(List<Slot> outputs) {
      return outputs.stream().map(this::renamed).toList();
    }

    private Slot renamed(Slot old) {
      Slot slot = slots.slot(old.name(), old.type());
      ids.put(old.id(), slot.id());
      return slot;
    }
  }

  private static boolean isVolatile(Plan query) {
    return Plans.expressions(query)
        .anyMatch(expr -> expr instanceof Call call && Functions.isVolatile(call));
  }
}
