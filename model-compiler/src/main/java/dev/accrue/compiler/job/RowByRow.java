package dev.accrue.compiler.job;

import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.rewrite.Trees;
import dev.accrue.compiler.type.TableName;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;

/** Whether each of a model's rows comes from one event, so that new events only add rows. */
final class RowByRow {
  private final Inlined model;
  private final Set<TableName> rawTables;
  private final boolean throughPicks;
  private final IdentityHashMap<Plan, Boolean> known = new IdentityHashMap<>();

  private RowByRow(Inlined model, Set<TableName> rawTables, boolean throughPicks) {
    this.throughPicks = throughPicks;
    this.model = model;
    this.rawTables = rawTables;
  }

  static boolean test(Inlined model, Set<TableName> rawTables) {
    return new RowByRow(model, rawTables, false).holds(model.plan());
  }

  /** The same where a row may be dropped for another, by DISTINCT or {@code row_number}. */
  static boolean testThroughPicks(Plan plan, Set<TableName> rawTables) {
    return new RowByRow(new Inlined(plan, Map.of()), rawTables, true).holds(plan);
  }

  private boolean holds(Plan node) {
    Boolean holds = known.get(node);
    if (holds == null) {
      holds = Inlined.subqueries(node).stream().noneMatch(this::readsEvents) && passesRows(node);
      known.put(node, holds);
    }
    return holds;
  }

  private boolean passesRows(Plan node) {
    if (node instanceof Plan.Scan scan) {
      Plan inner = model.above().get(scan.table());
      return inner == null ? rawTables.contains(scan.table()) : holds(inner);
    }
    if (node instanceof Plan.Join join) {
      return join.kind() != Plan.Join.Kind.FULL
          && ((join.kind() != Plan.Join.Kind.RIGHT
                  && holds(join.left())
                  && !readsEvents(join.right()))
              || (join.kind() != Plan.Join.Kind.LEFT
                  && holds(join.right())
                  && !readsEvents(join.left())));
    }
    return !combinesRows(node)
        && !node.inputs().isEmpty()
        && node.inputs().stream().allMatch(this::holds);
  }

  private boolean combinesRows(Plan node) {
    if (node instanceof Select select) {
      return throughPicks
          ? select.groupBy() != null
              || select.limit() != null
              || Trees.windows(select).stream()
                  .anyMatch(window -> !window.function().function().equals("row_number"))
          : !Trees.isRowByRow(select);
    }
    if (node instanceof Plan.SetOperation operation) {
      return operation.kind() != Plan.SetOperation.Kind.UNION || !operation.all();
    }
    return node instanceof Plan.CteScan scan && scan.cte().recursive();
  }

  private boolean readsEvents(Plan node) {
    return model.scans(node).stream().anyMatch(scan -> rawTables.contains(scan.table()));
  }
}
