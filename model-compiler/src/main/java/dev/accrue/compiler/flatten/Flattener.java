package dev.accrue.compiler.flatten;

import static java.util.Objects.requireNonNull;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.WindowCall;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.plan.Cte;
import dev.accrue.compiler.plan.ElementQueries;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Flattens one model's plan, or throws the {@link Refusal} of the first line that prevents it. */
final class Flattener {
  private static final int MOST_WAYS = 256;

  private final Function<Plan.Scan, Flat> tables;
  private final boolean withSteps;
  private final Map<Cte, Flat> ctes = new HashMap<>();

  /** Without steps, it gives only plain aggregates of the events. */
  Flattener(Function<Plan.Scan, Flat> tables, boolean withSteps) {
    this.tables = tables;
    this.withSteps = withSteps;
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
      if (withSteps && join.right() instanceof Plan.Unnest unnest) {
        return Joins.unnest(flatten(join.left()), join, unnest);
      }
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
    if (select.qualify() != null && !withSteps) {
      throw new Refusal("it keeps rows by a window function", select.qualify().location());
    }
    if (select.limit() != null) {
      throw new Refusal("it has a LIMIT", select.limit().location());
    }
    if (select.from() == null) {
      throw constantRows(select);
    }
    List<Slot> slots = select.from().outputs();
    UnaryOperator<Expr> positional =
        expr -> Rewrites.positional(withSteps ? ElementQueries.asCalls(expr) : expr, slots);
    Flat rows = from(select, select.from());
    if (select.where() != null) {
      rows = rows.filter(positional.apply(select.where().expr()), select.where().location());
    }
    List<Expr> items =
        new ArrayList<>(select.items().stream().map(Select.Item::expr).map(positional).toList());
    List<Location> places =
        new ArrayList<>(select.items().stream().map(Select.Item::location).toList());
    int shown = items.size();
    Clause qualify = select.qualify();
    if (qualify != null) {
      // Its conditions are columns for now, since they see the same rows as the select list.
      items.addAll(Exprs.conjuncts(positional.apply(qualify.expr())));
      places.addAll(Collections.nCopies(items.size() - shown, qualify.location()));
    }
    Select.GroupBy groupBy = select.groupBy();
    if (groupBy != null) {
      if (!groupBy.sets().isEmpty()) {
        throw new Refusal("it has grouping sets", groupBy.location());
      }
      Clause having = select.having();
      rows =
          group(
              rows,
              groupBy.keys().stream().map(positional).toList(),
              having == null
                  ? null
                  : new Clause(positional.apply(having.expr()), having.location()),
              items,
              places,
              groupBy.location());
    } else if (withSteps && select.distinct() && qualify == null) {
      rows = partitions(rows, items, places, select.location());
    } else {
      rows = project(rows, items, places);
    }
    if (qualify != null) {
      List<Expr> columns = rows.columns();
      rows =
          rows.filter(Exprs.and(columns.subList(shown, columns.size())), qualify.location())
              .project(columns.subList(0, shown), places);
    }
    return select.distinct() ? distinct(rows, select.location()) : rows;
  }

  private Flat from(Select select, Plan from) {
    if (withSteps
        && select.distinct()
        && select.groupBy() == null
        && select.expressions().stream().allMatch(expr -> expr.find(WindowCall.class).isEmpty())
        && from instanceof Plan.Join join
        && !(join.right() instanceof Plan.Unnest)) {
      try {
        return Joins.withItself(flatten(join.left()), flatten(join.right()), join);
      } catch (Refusal other) {
        throw new Refusal("it has a join", join.location());
      }
    }
    return flatten(from);
  }

  private Flat project(Flat rows, List<Expr> items, List<Location> places) {
    return withSteps ? Picks.project(rows, items, places) : rows.project(items, places);
  }

  /**
   * The rows of a SELECT DISTINCT. Where its windows span whole partitions, those are its groups.
   */
  private Flat partitions(Flat rows, List<Expr> items, List<Location> places, Location location) {
    List<WindowCall> windows =
        items.stream().flatMap(item -> item.find(WindowCall.class).stream()).toList();
    Map<Expr, Expr> aggregates = new HashMap<>();
    windows.forEach(
        window -> Picks.asAggregate(window).ifPresent(call -> aggregates.put(window, call)));
    if (windows.stream().map(window -> Set.copyOf(window.partitionBy())).distinct().count() == 1
        && aggregates.keySet().containsAll(windows)) {
      // The constant keeps a window over all rows from giving a row before the first event.
      List<Expr> keys =
          Stream.concat(windows.get(0).partitionBy().stream(), Stream.of(Literal.TRUE))
              .distinct()
              .toList();
      List<Expr> parts = Stream.concat(keys.stream(), windows.stream()).toList();
      if (items.stream().allMatch(item -> Rewrites.builtFrom(item, parts))) {
        return group(
            rows,
            keys,
            null,
            items.stream().map(item -> Rewrites.replace(item, aggregates)).toList(),
            places,
            location);
      }
    }
    return project(rows, items, places);
  }

  private Flat group(
      Flat rows,
      List<Expr> keys,
      @Nullable Clause having,
      List<Expr> items,
      List<Location> places,
      Location location) {
    UnaryOperator<Expr> withPicks =
        withSteps && !keys.isEmpty() ? Picks::firstElements : UnaryOperator.identity();
    List<Expr> exprs =
        Stream.concat(items.stream(), Stream.ofNullable(having).map(Clause::expr))
            .map(withPicks)
            .toList();
    Map<AggregateCall, Location> calls = new LinkedHashMap<>();
    for (int i = 0; i < exprs.size(); i++) {
      Location place = i < items.size() ? places.get(i) : requireNonNull(having).location();
      exprs.get(i).find(AggregateCall.class).forEach(call -> calls.putIfAbsent(call, place));
    }
    Flat groups = aggregate(rows, keys, calls, location);
    Map<Expr, Expr> grouped = new HashMap<>();
    Iterator<Expr> columns = groups.columns().iterator();
    Stream.concat(keys.stream(), calls.keySet().stream())
        .forEachOrdered(part -> grouped.put(part, columns.next()));
    List<Expr> outputs = exprs.stream().map(expr -> Rewrites.replace(expr, grouped)).toList();
    if (having != null) {
      groups = groups.filter(outputs.get(items.size()), having.location());
    }
    return project(groups, outputs.subList(0, items.size()), places);
  }

  /**
   * The keys and then the aggregates. Groups of groups stay one step where that gives every
   * aggregate, since it keeps no state for the inner ones.
   */
  private Flat aggregate(
      Flat rows, List<Expr> keys, Map<AggregateCall, Location> calls, Location location) {
    if (withSteps && rows.hasGroups()) {
      try {
        Aggregation merged = aggregation(rows, keys, calls, location);
        if (!merged.hasBlocked()) {
          return merged.rows(location);
        }
      } catch (Refusal needsAStep) {
        // Anything else that is wrong is refused again below.
      }
      return aggregation(rows.cut(location), keys, calls, location).rows(location);
    }
    return aggregation(rows, keys, calls, location).rows(location);
  }

  private Aggregation aggregation(
      Flat rows, List<Expr> keys, Map<AggregateCall, Location> calls, Location location) {
    Aggregation aggregation = new Aggregation(rows, keys, location);
    calls.forEach(
        (call, place) -> {
          if (!withSteps && call.function().equals(Picks.FIRST)) {
            aggregation.block(call, new Refusal("it picks a row", place));
          } else {
            aggregation.add(call, place);
          }
        });
    return aggregation;
  }

  private Flat distinct(Flat rows, Location location) {
    Flat last = rows.uncut();
    Branch first = last.branches().get(0);
    if (last.branches().size() == 1
        && first.groups() != null
        && first.groups().toldApartBy(first.outputs())) {
      return rows.withoutFirstRows();
    }
    return aggregate(rows, rows.columns(), Map.of(), location);
  }

  private Flat union(Plan.SetOperation operation) {
    if (operation.kind() != Plan.SetOperation.Kind.UNION) {
      throw new Refusal("it has an " + operation.kind(), operation.location());
    }
    List<Flat> inputs =
        operation.inputs().stream().map(this::flatten).map(Flat::withoutFirstRows).toList();
    List<Branch> branches = new ArrayList<>();
    Map<Integer, Refusal> blocked = new TreeMap<>();
    for (Flat input : inputs) {
      if (!input.source().equals(inputs.get(0).source())) {
        throw new Refusal(
            "it combines two sources, " + inputs.get(0).source() + " and " + input.source(),
            operation.location());
      }
      if (!input.input().equals(inputs.get(0).input())) {
        throw new Refusal(
            "the parts of its UNION come through different picks, groups or arrays",
            operation.location());
      }
      branches.addAll(input.branches());
      input.blocked().forEach(blocked::putIfAbsent);
    }
    if (branches.stream().mapToInt(b -> b.groups() == null ? 1 : b.groups().ways().size()).sum()
        > MOST_WAYS) {
      throw new Refusal("its UNION has more than " + MOST_WAYS + " parts", operation.location());
    }
    Flat all = new Flat(inputs.get(0).input(), inputs.get(0).collation(), branches, blocked);
    return operation.all() ? all : distinct(all, operation.location());
  }

  private static Refusal constantRows(Plan plan) {
    return new Refusal("it has rows that come from no event", plan.location());
  }
}
