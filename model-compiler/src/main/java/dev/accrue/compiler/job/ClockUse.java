package dev.accrue.compiler.job;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.eval.Evaluator;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.model.ModelSettings;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Cte;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a model's rows depend on the current time. A column that holds nothing but the time is a
 * stamp; it counts only if something computes with it, or if it is part of the model's answer.
 */
public final class ClockUse {
  public static final Expr NOW = new Call("now", List.of(), SqlType.TIMESTAMP);

  private final Set<Expr> readings = new LinkedHashSet<>();
  private final Map<TableName, List<Optional<Expr>>> stampsAbove = new HashMap<>();
  private final Map<Integer, Expr> stampsById = new HashMap<>();
  private final Set<Cte> visited = new HashSet<>();
  private final Set<Integer> stampColumns = new TreeSet<>();
  private final Set<Integer> auditColumns = new TreeSet<>();
  private @Nullable Location location;

  ClockUse(Inlined model, ModelSettings settings) {
    model.above().forEach((name, plan) -> stampsAbove.put(name, visitModel(plan)));
    List<Optional<Expr>> stamps = visitModel(model.plan());
    for (int column = 0; column < stamps.size(); column++) {
      if (stamps.get(column).isPresent()) {
        stampColumns.add(column);
        if (settings.isAuditStamp(model.plan().columns().get(column), stamps.get(column).get())) {
          auditColumns.add(column);
        } else {
          use(stamps.get(column).get(), model.plan().location());
        }
      }
    }
  }

  /** The largest expressions that read the clock and no row; none if time changes nothing. */
  List<Expr> readings() {
    return List.copyOf(readings);
  }

  /** The first place that depends on the clock. */
  @Nullable Location location() {
    return location;
  }

  Set<Integer> stampColumns() {
    return stampColumns;
  }

  /** The stamps that only record when a row was written. */
  Set<Integer> auditColumns() {
    return auditColumns;
  }

  /** The value of an expression that reads no row, at a moment. */
  static @Nullable Object valueAt(Expr expr, Instant now) {
    Expr fixed = Rewrites.replace(expr, Map.of(NOW, new Expr.Literal(now, SqlType.TIMESTAMP)));
    return Evaluator.of(fixed).evaluate(new Batch(List.of(), List.of(), 1)).get(0);
  }

  private List<Optional<Expr>> visitModel(Plan plan) {
    stampsById.clear();
    visited.clear();
    visit(plan);
    return stamps(plan);
  }

  private void visit(Plan node) {
    if (!(node instanceof Plan.CteScan scan) || visited.add(scan.cte())) {
      node.inputs().forEach(this::visit);
    }
    for (Plan subquery : Inlined.subqueries(node)) {
      visit(subquery);
      stamps(subquery).forEach(stamp -> stamp.ifPresent(read -> use(read, subquery.location())));
    }
    if (node instanceof Select select) {
      visitSelect(select);
    } else if (node instanceof Plan.Scan scan) {
      pass(stampsAbove.getOrDefault(scan.table(), List.of()), scan);
    } else {
      node.expressions().forEach(expr -> use(expr, node.location()));
      if (!(node instanceof Plan.Join)) {
        node.inputs().forEach(input -> pass(stamps(input), node));
      }
    }
  }

  private void visitSelect(Select select) {
    for (Select.Item item : select.items()) {
      Expr value = withStamps(item.expr());
      if (Rewrites.isConstant(value) && Rewrites.readsClock(value)) {
        stampsById.put(item.slot().id(), value);
      } else {
        use(value, item.location());
      }
    }
    Stream.of(select.where(), select.having(), select.qualify())
        .flatMap(Stream::ofNullable)
        .forEach(clause -> use(clause.expr(), clause.location()));
    select.expressions().stream()
        .filter(expr -> !Rewrites.isConstant(withStamps(expr)))
        .forEach(expr -> use(expr, select.location()));
  }

  private void pass(List<Optional<Expr>> stamps, Plan to) {
    for (int column = 0; column < stamps.size(); column++) {
      int id = to.outputs().get(column).id();
      stamps.get(column).ifPresent(stamp -> stampsById.put(id, stamp));
    }
  }

  private List<Optional<Expr>> stamps(Plan node) {
    return node.outputs().stream()
        .map(slot -> Optional.ofNullable(stampsById.get(slot.id())))
        .toList();
  }

  private Expr withStamps(Expr expr) {
    return Rewrites.columns(expr, column -> stampsById.getOrDefault(column.id(), column));
  }

  private void use(Expr expr, Location place) {
    Expr value = withStamps(expr);
    if (Rewrites.readsClock(value)) {
      location = location == null ? place : location;
      addReadings(value);
    }
  }

  private void addReadings(Expr expr) {
    if (!Rewrites.isConstant(expr)
        || !expr.find(Call.class).stream().allMatch(Functions::runsOnJvm)) {
      expr.children().forEach(this::addReadings);
    } else if (Rewrites.readsClock(expr)) {
      readings.add(expr);
    }
  }
}
