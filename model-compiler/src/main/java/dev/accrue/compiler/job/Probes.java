package dev.accrue.compiler.job;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.WindowCall;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.model.ModelPlans;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.rewrite.Slots;
import dev.accrue.compiler.rewrite.Trees;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The parts of a plan that are computed for each event by itself. Only their failure is one event's
 * fault: a ratio of two sums may fail for a single event, and be fine for all together.
 */
final class Probes {
  private final Set<TableName> rawTables;
  private final Slots slots;
  private final List<Plan> probes = new ArrayList<>();

  private Probes(Plan plan, Set<TableName> rawTables) {
    this.rawTables = rawTables;
    slots = new Slots(plan);
  }

  /** Each probe gives one row of counts. The plan has its views inlined, and no unused column. */
  static List<JobQuery.Sql> of(Plan plan, ModelPlans plans, Upstream upstream) {
    Set<TableName> rawTables =
        Plans.scans(plan).stream()
            .map(Plan.Scan::table)
            .filter(upstream::isRaw)
            .collect(Collectors.toSet());
    Probes found = new Probes(plan, rawTables);
    found.visit(plan);
    return found.probes.stream()
        .<JobQuery.Sql>map(probe -> relation -> plans.write(probe, relation))
        .toList();
  }

  private void visit(Plan node) {
    if (node instanceof Plan.Derived derived && derived.lateral()) {
      return;
    }
    if (node instanceof Select select && select.from() != null) {
      Select filtered =
          Select.of(select.from(), List.of(), select.location()).withWhere(select.where());
      if (RowByRow.testThroughPicks(select, rawTables)) {
        Plan rows = slots.derived(select, "computed");
        add(
            Select.of(rows, List.of(), select.location()),
            rows.outputs().stream().<Expr>map(Slot::ref).toList());
        return;
      }
      if (RowByRow.testThroughPicks(filtered, rawTables)) {
        add(filtered, ofEachRow(select));
        return;
      }
    }
    node.inputs().forEach(this::visit);
  }

  private static List<Expr> ofEachRow(Select select) {
    List<Expr> values = new ArrayList<>();
    List<AggregateCall> calls = new ArrayList<>();
    if (select.groupBy() != null) {
      values.addAll(select.groupBy().keys());
      select.expressions().forEach(expr -> calls.addAll(expr.find(AggregateCall.class)));
    } else {
      for (WindowCall window : Trees.windows(select)) {
        values.addAll(window.partitionBy());
        window.orderBy().forEach(key -> values.add(key.expr()));
        calls.add(window.function());
      }
      if (select.qualify() == null) {
        select.items().stream()
            .map(Select.Item::expr)
            .filter(item -> item.find(WindowCall.class).isEmpty())
            .forEach(values::add);
      }
    }
    for (AggregateCall call : calls) {
      Expr filter = call.filter() == null ? Expr.Literal.TRUE : call.filter();
      values.add(filter);
      call.arguments().forEach(argument -> values.add(Exprs.when(filter, argument)));
      call.order().forEach(key -> values.add(Exprs.when(filter, key.expr())));
    }
    return values;
  }

  private void add(Select rows, List<Expr> values) {
    List<Select.Item> counts = new ArrayList<>();
    for (Expr value : Stream.concat(Stream.of(Expr.Literal.of(1)), values.stream()).toList()) {
      if (counts.isEmpty() || (!Rewrites.isConstant(value) && Plans.subqueries(value).isEmpty())) {
        Expr count = new AggregateCall("count", List.of(value), SqlType.INT64);
        counts.add(slots.item("count_" + counts.size(), count, rows.location()));
      }
    }
    Select.GroupBy all = new Select.GroupBy(List.of(), List.of(), rows.location());
    probes.add(
        new Select(
            rows.from(),
            rows.where(),
            all,
            null,
            null,
            false,
            counts,
            List.of(),
            null,
            rows.location()));
  }
}
