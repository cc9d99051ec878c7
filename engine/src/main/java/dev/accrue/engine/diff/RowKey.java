package dev.accrue.engine.diff;

import dev.accrue.compiler.bind.SqlCompiler;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.project.Node;
import java.util.ArrayList;
import java.util.List;

/** The columns that name a model's row, by which a changed row is told from a new one. */
final class RowKey {
  private RowKey() {}

  /** What the project says of them, the surest first. */
  static List<List<String>> candidates(Version version, Node node) {
    List<List<String>> keys = new ArrayList<>(List.of(node.config().uniqueKey()));
    for (Node test : version.project().children(node)) {
      Node.Check check = test.check();
      if (check != null
          && check.attachedTo().equals(node.id())
          && test.config().values().get("where") == null) {
        if (check.test().equals("unique") && check.column() != null) {
          keys.add(List.of(check.column()));
        } else if (check.test().endsWith("unique_combination_of_columns")) {
          keys.add(check.arguments().texts("combination_of_columns"));
        }
      }
    }
    if (node.kind() == Node.Kind.MODEL) {
      try {
        Plan plan =
            SqlCompiler.plan(
                version.render(node), version.project().dialect(), version.compiled().tables());
        keys.add(
            groupKey(plan).stream().map(position -> plan.outputs().get(position).name()).toList());
      } catch (OutageException e) {
        throw e;
      } catch (AccrueException unreadable) {
        // The warehouse has run it, so it is right, and only its key is unknown.
      }
    }
    return keys.stream().filter(key -> !key.isEmpty()).toList();
  }

  /** The positions of the outputs that a GROUP BY makes unique, through any SELECTs above it. */
  private static List<Integer> groupKey(Plan plan) {
    if (plan instanceof Plan.CteScan || plan instanceof Plan.Derived) {
      return groupKey(plan.inputs().get(0));
    }
    if (!(plan instanceof Select select) || select.from() == null) {
      return List.of();
    }
    Plan from = select.from();
    List<? extends Expr> keys =
        select.groupBy() != null
            ? select.groupBy().keys()
            : groupKey(from).stream().map(position -> from.outputs().get(position).ref()).toList();
    List<Expr> items = select.items().stream().map(Select.Item::expr).toList();
    return items.containsAll(keys) ? keys.stream().map(items::indexOf).toList() : List.of();
  }
}
