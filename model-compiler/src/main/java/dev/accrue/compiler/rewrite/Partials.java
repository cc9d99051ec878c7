package dev.accrue.compiler.rewrite;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.Subquery;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.SqlType;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The keys and aggregates of a query over facts, collected as the query above it asks for them. */
final class Partials {
  /** Functions that fail for no value that is met in practice, and give NULL for NULL. */
  private static final Set<String> SAFE_AND_STRICT =
      Set.of(
          "+",
          "-",
          "*",
          "negate",
          "=",
          "<>",
          "<",
          "<=",
          ">",
          ">=",
          "not",
          "date_trunc",
          "extract",
          "to_local",
          "lower",
          "upper",
          "length",
          "like",
          "starts_with",
          "ends_with",
          "days_between");

  private static final Set<String> SAFE =
      Set.of("and", "or", "in", "is null", "not distinct", "case", "coalesce", "nullif");

  private final Select select;
  private final FactJoin join;
  private final Slots slots;
  private final Set<ColumnRef> factColumns;
  private final Map<Expr, Slot> keys = new LinkedHashMap<>();
  private final Map<Expr, Slot> aggregates = new LinkedHashMap<>();

  Partials(Select select, FactJoin join, Slots slots) {
    this.select = select;
    this.join = join;
    this.slots = slots;
    factColumns = join.facts().outputs().stream().map(Slot::ref).collect(Collectors.toSet());
  }

  List<Expr> keys() {
    return List.copyOf(keys.keySet());
  }

  /** The keys and then the aggregates, each with the column by which it is read. */
  Map<Expr, Slot> all() {
    Map<Expr, Slot> all = new LinkedHashMap<>(keys);
    all.putAll(aggregates);
    return all;
  }

  Expr aggregate(AggregateCall call) {
    return aggregates.computeIfAbsent(call, this::slot).ref();
  }

  Expr rows() {
    return aggregate(new AggregateCall("count", List.of(), SqlType.INT64));
  }

  /**
   * The expression as the query above computes it, with what it takes from the facts made keys.
   *
   * @param always whether the original is computed for each row that passes the WHERE clause
   */
  Expr keyed(Expr expr, boolean always) {
    if (factColumns.contains(expr)
        || (isEarly(expr, always) && Rewrites.canBeKey(expr.type()) && !isWidening(expr))) {
      return keys.computeIfAbsent(expr, this::slot).ref();
    }
    Expr mapped = expr.mapChildren(child -> keyed(child, false));
    return mapped instanceof Subquery subquery
        ? Trees.withRows(subquery, keyed(Plan.of(subquery)))
        : mapped;
  }

  /** Such a cast joins no groups, and its operand may be a key already. */
  private static boolean isWidening(Expr expr) {
    return expr instanceof Call call
        && call.function().equals("cast")
        && widens(call.arguments().get(0).type(), call.type());
  }

  Plan keyed(Plan node) {
    return node instanceof Plan.Derived derived
            && !derived.lateral()
            && Plans.outerColumns(node).isEmpty()
        ? node
        : Trees.map(node, this::keyed, expr -> keyed(expr, false));
  }

  /**
   * Whether the value may be computed from the facts before anything else. It then meets rows that
   * a join or a CASE would have kept from it, so it must not fail on them.
   */
  boolean isEarly(Expr expr, boolean always) {
    return readsFacts(expr)
        && expr.descendants()
            .allMatch(
                part ->
                    part instanceof Call call
                        ? (always && join.isAlone()) || isSafe(call)
                        : part instanceof Literal || factColumns.contains(part))
        && Trees.isSteady(expr);
  }

  boolean readsFacts(Expr expr) {
    return Trees.columns(List.of(expr)).stream().anyMatch(factColumns::contains);
  }

  private boolean isSafe(Call call) {
    if (!call.function().equals("cast")) {
      return SAFE_AND_STRICT.contains(call.function())
          || (!join.mayBeAbsent() && SAFE.contains(call.function()));
    }
    SqlType from = call.arguments().get(0).type();
    SqlType to = call.type();
    return (from.hasDate() && to.hasDate()) || to.equals(SqlType.STRING) || widens(from, to);
  }

  /** Whether the cast changes no number. */
  static boolean widens(SqlType from, SqlType to) {
    if (to.kind() == SqlType.Kind.DECIMAL) {
      return (from.isInteger() || from.kind() == SqlType.Kind.DECIMAL)
          && (to.precision() == 0
              || (from.isInteger()
                  ? to.precision() - to.scale() >= (from.equals(SqlType.INT64) ? 19 : 10)
                  : from.precision() > 0
                      && to.scale() >= from.scale()
                      && to.precision() - to.scale() >= from.precision() - from.scale()));
    }
    return to.equals(SqlType.INT64)
        ? from.isInteger()
        : to.equals(SqlType.FLOAT64) && from.isNumeric();
  }

  private Slot slot(Expr value) {
    return slots.slot(Layers.nameOf(value, select), value.type());
  }
}
