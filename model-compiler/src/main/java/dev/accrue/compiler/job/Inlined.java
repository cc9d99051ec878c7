package dev.accrue.compiler.job;

import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.type.TableName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A model's plan with those of the views and ephemeral models between it and its tables.
 *
 * @param above by the name under which each is scanned, parents first
 */
record Inlined(Plan plan, Map<TableName, Plan> above) {
  /** The scans of real tables at or below a node. */
  List<Plan.Scan> scans(Plan node) {
    List<Plan.Scan> scans = new ArrayList<>();
    Set<TableName> entered = new HashSet<>();
    Deque<Plan> pending = new ArrayDeque<>(List.of(node));
    while (!pending.isEmpty()) {
      for (Plan.Scan scan : Plans.scans(pending.pop())) {
        Plan inner = above.get(scan.table());
        if (inner == null) {
          scans.add(scan);
        } else if (entered.add(scan.table())) {
          pending.add(inner);
        }
      }
    }
    return scans;
  }

  /** The positions of a table's columns that any expression reads. */
  List<Integer> columnsRead(TableName table) {
    Set<Integer> read = new TreeSet<>();
    for (Plan each : all()) {
      Set<Integer> ids =
          Rewrites.columnsOf(
              Plans.nodes(each).stream().flatMap(n -> n.expressions().stream()).toList());
      for (Plan.Scan scan : Plans.scans(each)) {
        if (scan.table().equals(table)) {
          IntStream.range(0, scan.outputs().size())
              .filter(position -> ids.contains(scan.outputs().get(position).id()))
              .forEach(read::add);
        }
      }
    }
    return List.copyOf(read);
  }

  boolean isVolatile() {
    return all().stream()
        .flatMap(Plans::expressions)
        .anyMatch(expr -> expr instanceof Call call && Functions.isVolatile(call));
  }

  /** The subqueries in a node's own expressions. */
  static List<Plan> subqueries(Plan node) {
    return node.expressions().stream().flatMap(expr -> Plans.subqueries(expr).stream()).toList();
  }

  private List<Plan> all() {
    return Stream.concat(above.values().stream(), Stream.of(plan)).toList();
  }
}
