package dev.accrue.compiler.job;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.rewrite.Lineage;
import dev.accrue.compiler.type.TableName;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A comparison of a table's times with the clock. When the clock moves, only the rows whose value
 * lies between the old threshold and the new one can compare otherwise, so they count as changed.
 *
 * @param value over the table's columns, by position
 * @param threshold reads the clock, and no row
 */
public record Crossing(TableName table, Expr value, Expr threshold) {
  private static final Set<String> COMPARISONS = Set.of("<", "<=", ">", ">=", "=", "<>", "between");

  /**
   * All that the plan does with the clock, or none if it does anything else with it.
   *
   * @param stamps the items of the outermost SELECT that only record when a row was written
   */
  static List<Crossing> in(Plan plan, Set<Integer> stamps) {
    List<Plan> nodes = Plans.nodes(plan);
    // A column of a union has several origins.
    if (nodes.stream().anyMatch(Plan.SetOperation.class::isInstance)) {
      return List.of();
    }
    List<Expr> ignored =
        plan instanceof Select select
            ? stamps.stream().map(column -> select.items().get(column).expr()).toList()
            : List.of();
    Lineage lineage = new Lineage(plan);
    Set<Crossing> found = new LinkedHashSet<>();
    for (Plan node : nodes) {
      for (Expr expr : node.expressions()) {
        boolean isStamp = node.equals(plan) && ignored.contains(expr);
        if (!isStamp && !collect(expr, lineage, found)) {
          return List.of();
        }
      }
    }
    return List.copyOf(found);
  }

  /** The threshold at a moment. */
  public Literal thresholdAt(Instant now) {
    return new Literal(ClockUse.valueAt(threshold, now), threshold.type());
  }

  private static boolean collect(Expr expr, Lineage lineage, Set<Crossing> found) {
    if (expr instanceof Call call
        && COMPARISONS.contains(call.function())
        && Rewrites.readsClock(call)) {
      Expr first = call.arguments().get(0);
      for (Expr other : call.arguments().subList(1, call.arguments().size())) {
        Optional<Crossing> crossing = of(first, other, lineage).or(() -> of(other, first, lineage));
        crossing.ifPresent(found::add);
        if (crossing.isEmpty() && (Rewrites.readsClock(first) || Rewrites.readsClock(other))) {
          return false;
        }
      }
      return true;
    }
    return !(expr instanceof Call call && Functions.readsClock(call))
        && expr.children().stream().allMatch(child -> collect(child, lineage, found));
  }

  private static Optional<Crossing> of(Expr rowSide, Expr threshold, Lineage lineage) {
    Expr value = lineage.resolve(rowSide);
    List<Lineage.Origin> origins = lineage.origins(value);
    if (!threshold.type().hasDate()
        || threshold.type().kind() != value.type().kind()
        || !Rewrites.readsClock(threshold)
        || !Rewrites.isConstant(threshold)
        || Rewrites.readsClock(value)
        || Rewrites.isVolatile(value)
        || origins.size() != 1
        || !Rewrites.builtFrom(value, List.of(origins.get(0).column().ref()))
        || !List.of(threshold, value).stream().allMatch(Crossing::runsOnJvm)
        || !keepsNull(value)) {
      return Optional.empty();
    }
    Lineage.Origin origin = origins.get(0);
    return Optional.of(
        new Crossing(
            origin.table(),
            Rewrites.columns(value, column -> new ColumnRef(origin.position(), column.type())),
            threshold));
  }

  private static boolean runsOnJvm(Expr expr) {
    return expr.find(Call.class).stream().allMatch(Functions::runsOnJvm);
  }

  /** Otherwise an outer join could give a value that no row of the table has. */
  private static boolean keepsNull(Expr value) {
    return value.find(Call.class).stream()
        .filter(call -> !Rewrites.isConstant(call))
        .map(call -> Rewrites.columns(call, column -> new Literal(null, column.type())))
        .allMatch(ofNull -> ClockUse.valueAt(ofNull, Instant.EPOCH) == null);
  }
}
