package dev.accrue.compiler.flatten;

import static java.util.Objects.requireNonNull;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.plan.Cte;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Flattens one model's plan, or throws the {@link Refusal} of the first line that prevents it. */
final class Flattener {
  private static final int MOST_WAYS = 256;

  private final Function<Plan.Scan, Flat> tables;
  private final Map<Cte, Flat> ctes = new HashMap<>();

  Flattener(Function<Plan.Scan, Flat> tables) {
    this.tables = tables;
  }

  Flat flatten(Plan plan) {
    if (plan instanceof Select select) {
      return select(select);
    }
    if (plan instanceof Plan.SetOperation operation) {
      return union(operation);
    }
    if (plan instanceof Plan.Scan scan) {
      return tables.apply(scan);
    }
    if (plan instanceof Plan.Derived derived) {
      return flatten(derived.query());
    }
    if (plan instanceof Plan.CteScan scan) {
      return cte(scan);
    }
    if (plan instanceof Plan.Join join) {
      throw new Refusal(
          join.right() instanceof Plan.Unnest ? "it unnests an array" : "it has a join",
          join.location());
    }
    throw constantRows(plan);
  }

  private Flat cte(Plan.CteScan scan) {
    if (scan.cte().recursive()) {
      throw new Refusal("it has a recursive CTE", scan.location());
    }
    Flat flat = ctes.get(scan.cte());
    if (flat == null) {
      flat = flatten(scan.cte().query());
      ctes.put(scan.cte(), flat);
    }
    return flat;
  }

  private Flat select(Select select) {
    if (select.qualify() != null) {
      throw new Refusal("it keeps rows by a window function", select.qualify().location());
    }
    if (select.limit() != null) {
      throw new Refusal("it has a LIMIT", select.limit().location());
    }
    if (select.from() == null) {
      throw constantRows(select);
    }
    List<Slot> slots = select.from().outputs();
    UnaryOperator<Expr> positional = expr -> Rewrites.positional(expr, slots);
    Flat rows = flatten(select.from());
    if (select.where() != null) {
      rows = rows.filter(positional.apply(select.where().expr()), select.where().location());
    }
    List<Expr> items = select.items().stream().map(Select.Item::expr).map(positional).toList();
    List<Location> places = select.items().stream().map(Select.Item::location).toList();
    rows =
        select.groupBy() == null
            ? rows.project(items, places)
            : group(rows, select, positional, items, places);
    return select.distinct() ? distinct(rows, select.location()) : rows;
  }

  private static Flat group(
      Flat rows,
      Select select,
      UnaryOperator<Expr> positional,
      List<Expr> items,
      List<Location> places) {
    Select.GroupBy groupBy = requireNonNull(select.groupBy());
    if (!groupBy.sets().isEmpty()) {
      throw new Refusal("it has grouping sets", groupBy.location());
    }
    List<Expr> keys = groupBy.keys().stream().map(positional).toList();
    Aggregation aggregation = new Aggregation(rows, keys, groupBy.location());
    Map<Expr, Expr> grouped = new HashMap<>();
    keys.forEach(key -> grouped.put(key, new ColumnRef(keys.indexOf(key), key.type())));
    BiFunction<Expr, Location, Expr> above =
        (expr, location) -> {
          for (AggregateCall call : expr.find(AggregateCall.class)) {
            grouped.computeIfAbsent(call, added -> aggregation.add(call, location));
          }
          return Rewrites.replace(expr, grouped);
        };
    List<Expr> outputs =
        IntStream.range(0, items.size())
            .mapToObj(i -> above.apply(items.get(i), places.get(i)))
            .toList();
    Clause having = select.having();
    if (having == null) {
      return aggregation.rows().project(outputs, places);
    }
    Expr condition = above.apply(positional.apply(having.expr()), having.location());
    return aggregation.rows().filter(condition, having.location()).project(outputs, places);
  }

  private static Flat distinct(Flat rows, Location location) {
    Branch first = rows.branches().get(0);
    if (rows.branches().size() == 1
        && first.groups() != null
        && first.groups().toldApartBy(first.outputs())) {
      return rows;
    }
    List<Expr> columns =
        IntStream.range(0, first.outputs().size())
            .<Expr>mapToObj(column -> new ColumnRef(column, first.outputs().get(column).type()))
            .toList();
    return new Aggregation(rows, columns, location).rows();
  }

  private Flat union(Plan.SetOperation operation) {
    if (operation.kind() != Plan.SetOperation.Kind.UNION) {
      throw new Refusal("it has an " + operation.kind(), operation.location());
    }
    List<Flat> inputs = operation.inputs().stream().map(this::flatten).toList();
    List<Branch> branches = new ArrayList<>();
    Map<Integer, Refusal> blocked = new TreeMap<>();
    for (Flat input : inputs) {
      if (!input.source().equals(inputs.get(0).source())) {
        throw new Refusal(
            "it combines two sources, " + inputs.get(0).source() + " and " + input.source(),
            operation.location());
      }
      branches.addAll(input.branches());
      input.blocked().forEach(blocked::putIfAbsent);
    }
    if (branches.stream().mapToInt(b -> b.groups() == null ? 1 : b.groups().ways().size()).sum()
        > MOST_WAYS) {
      throw new Refusal("its UNION has more than " + MOST_WAYS + " parts", operation.location());
    }
    Flat all = new Flat(inputs.get(0).source(), inputs.get(0).collation(), branches, blocked);
    return operation.all() ? all : distinct(all, operation.location());
  }

  private static Refusal constantRows(Plan plan) {
    return new Refusal("it has rows that come from no event", plan.location());
  }
}
