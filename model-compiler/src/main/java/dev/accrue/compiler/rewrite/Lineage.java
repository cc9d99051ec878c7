package dev.accrue.compiler.rewrite;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.Subquery;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Where the values in one plan come from. Of a set operation, the first part speaks for all. */
public final class Lineage {
  /** A column of a table. */
  public record Origin(TableName table, int position, Slot column) {}

  private final Map<Integer, Expr> definitions = new HashMap<>();
  private final Map<Integer, Origin> origins = new HashMap<>();

  public Lineage(Plan plan) {
    for (Plan node : Plans.nodes(plan)) {
      List<Slot> outputs = node instanceof Plan.Join ? List.of() : node.outputs();
      for (int column = 0; column < outputs.size(); column++) {
        Slot slot = outputs.get(column);
        if (node instanceof Select select) {
          definitions.put(slot.id(), select.items().get(column).expr());
        } else if (node instanceof Plan.Scan scan) {
          origins.put(slot.id(), new Origin(scan.table(), column, slot));
        } else if (!node.inputs().isEmpty()) {
          definitions.put(slot.id(), node.inputs().get(0).outputs().get(column).ref());
        }
      }
    }
  }

  /** The expression over the columns of tables, with a scalar subquery's value in its place. */
  public Expr resolve(Expr expr) {
    Expr resolved = expr;
    for (Expr before = null; !resolved.equals(before) && !Rewrites.isHuge(resolved); ) {
      before = resolved;
      resolved = unfold(resolved);
    }
    return resolved;
  }

  /** The columns that a {@link #resolve}d expression reads. */
  public List<Origin> origins(Expr resolved) {
    return Rewrites.columnsOf(List.of(resolved)).stream()
        .flatMap(id -> Stream.ofNullable(origins.get(id)))
        .toList();
  }

  /** What a call has in common in two plans of a model, whatever ids their columns got. */
  public static Expr shape(Expr expr) {
    return expr instanceof Call
        ? Rewrites.columns(expr, column -> new ColumnRef(0, column.type()))
        : Literal.TRUE;
  }

  private Expr unfold(Expr expr) {
    if (expr instanceof Subquery subquery && subquery.kind() == Subquery.Kind.SCALAR) {
      return Plan.of(subquery).outputs().get(0).ref();
    }
    return expr instanceof ColumnRef column
        ? definitions.getOrDefault(column.id(), column)
        : expr.mapChildren(this::unfold);
  }
}
