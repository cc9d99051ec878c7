package dev.accrue.compiler.flatten;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.SortKey;
import dev.accrue.compiler.expr.Expr.WindowCall;
import dev.accrue.compiler.expr.Frame;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.model.Rewrites;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The first row for each key, in the ways that SQL spells it. */
final class Picks {
  /** The aggregate that takes a value from the row that its order puts first. */
  static final String FIRST = "first";

  private Picks() {}

  /** The number that a condition holds to be 1, given that it is a row number. */
  static Optional<Expr> numberTestedBy(Expr condition) {
    if (!(condition instanceof Call call) || call.arguments().size() != 2) {
      return Optional.empty();
    }
    boolean isFlipped = call.arguments().get(0) instanceof Literal;
    Expr number = call.arguments().get(isFlipped ? 1 : 0);
    Object bound =
        call.arguments().get(isFlipped ? 0 : 1) instanceof Literal literal ? literal.value() : null;
    Set<String> tests =
        isFlipped ? Set.of("= 1", ">= 1", "> 2") : Set.of("= 1", "in 1", "<= 1", "< 2");
    return Optional.of(Casts.narrowest(number))
        .filter(
            tested -> tested.type().isInteger() && tests.contains(call.function() + " " + bound));
  }

  /** Projects the rows, and notes for each row number what a filter on it would keep. */
  static Flat project(Flat rows, List<Expr> exprs, List<Location> locations) {
    Flat projected = rows.project(exprs, locations);
    Map<Integer, Refusal> blocked = new TreeMap<>(projected.blocked());
    blocked.replaceAll(
        (column, refusal) -> {
          Expr number = numberTestedBy(exprs.get(column)).orElse(exprs.get(column));
          if (!(number instanceof WindowCall window)
              || !window.function().function().equals("row_number")) {
            return refusal;
          }
          try {
            Map<Expr, Expr> one = Map.of(window, new Literal(1L, window.type()));
            return refusal.withFirstRows(
                first(rows, window, locations.get(column))
                    .project(
                        exprs.stream().map(expr -> outsideWindows(expr, one)).toList(), locations));
          } catch (Refusal impossible) {
            return impossible.withFirstRows(null);
          }
        });
    return new Flat(projected.input(), projected.collation(), projected.branches(), blocked);
  }

  private static Expr outsideWindows(Expr expr, Map<Expr, Expr> replacements) {
    return expr instanceof WindowCall
        ? replacements.getOrDefault(expr, expr)
        : expr.mapChildren(child -> outsideWindows(child, replacements));
  }

  /** The rows that the window numbers 1. */
  private static Flat first(Flat all, WindowCall window, Location location) {
    window.children().forEach(child -> all.requireTimeless(child, "window", location));
    Flat rows = all.withoutFirstRows().cut(location);
    // The input's own columns are kept rather than what is computed from them, so that models share
    // them.
    boolean isSingle = rows.branches().size() == 1;
    Branch branch = rows.branches().get(0);
    Flat carried =
        isSingle
            ? new Flat(
                rows.input(),
                rows.collation(),
                List.of(new Branch(null, branch.filter(), rows.input().row())),
                Map.of())
            : rows;
    window.children().forEach(child -> rows.requireComputable(child, location));
    UnaryOperator<Expr> lowered = isSingle ? branch::below : UnaryOperator.identity();
    List<Expr> keys =
        Stream.concat(window.partitionBy().stream().map(lowered), Stream.of(Literal.TRUE))
            .distinct()
            .toList();
    List<SortKey> order = window.orderBy().stream().map(key -> key.map(lowered)).toList();
    Aggregation aggregation = new Aggregation(carried, keys, location);
    Map<Expr, Expr> picked = new HashMap<>();
    keys.stream()
        .filter(key -> !Rewrites.isConstant(key))
        .forEach(key -> picked.put(key, new ColumnRef(keys.indexOf(key), key.type())));
    aggregation.requireOrder(order, location);
    for (Expr column : carried.columns()) {
      picked.computeIfAbsent(
          column,
          value ->
              aggregation.add(
                  new AggregateCall(FIRST, List.of(value), false, null, order, value.type()),
                  location));
    }
    List<Expr> outputs =
        (isSingle ? branch.outputs() : rows.columns())
            .stream().map(output -> Rewrites.replace(output, picked)).toList();
    Flat first =
        aggregation
            .rows(location)
            .project(outputs, Collections.nCopies(outputs.size(), location))
            .cut(location);
    Map<Integer, Refusal> blocked = new TreeMap<>(first.blocked());
    blocked.putAll(rows.blocked());
    return new Flat(first.input(), first.collation(), first.branches(), blocked);
  }

  /** The expression with each first element of an ordered ARRAY_AGG as a {@link #FIRST}. */
  static Expr firstElements(Expr expr) {
    if (expr instanceof Call call) {
      List<Expr> arguments = call.arguments();
      if (call.function().equals("element")
          && arguments.get(0) instanceof AggregateCall all
          && all.function().equals("array_agg")
          && arguments.get(1).equals(Literal.of(1))) {
        return firstOf(all, all.arguments().get(0));
      }
      // BigQuery checks that the array has the element, which that of all a group's rows does.
      if (call.function().equals("case")
          && arguments.size() == 3
          && arguments.get(1) instanceof Call error
          && error.function().equals("error")
          && arguments.get(2) instanceof Call element
          && element.function().equals("element")
          && element.arguments().get(0) instanceof AggregateCall all
          && all.filter() == null
          && arguments.get(0).find(Call.class).stream()
              .anyMatch(test -> test.function().equals("array_length"))
          && !firstElements(element).equals(element)) {
        return firstElements(element);
      }
    }
    return expr.mapChildren(Picks::firstElements);
  }

  /** A row is picked field by field, so that only those in use are kept. */
  private static Expr firstOf(AggregateCall all, Expr value) {
    if (all.filter() == null && value instanceof Call row && row.function().equals("struct")) {
      return row.mapChildren(field -> firstOf(all, field));
    }
    return new AggregateCall(FIRST, List.of(value), false, all.filter(), all.order(), value.type());
  }

  /** A window over whole partitions as the aggregate of each, if it is one. */
  static Optional<AggregateCall> asAggregate(WindowCall window) {
    AggregateCall call = window.function();
    Frame frame = window.frame();
    if (frame != null
        && (frame.exclusion() != Frame.Exclusion.NO_OTHERS || !isUnbounded(frame.start()))) {
      return Optional.empty();
    }
    boolean isWhole = frame == null ? window.orderBy().isEmpty() : isUnbounded(frame.end());
    String name = call.function();
    if (!name.startsWith("first_value") && !name.startsWith("last_value")) {
      return Optional.of(call).filter(aggregate -> isWhole);
    }
    boolean reachesOwnRow = frame == null || frame.end().side() != Frame.Side.PRECEDING;
    if (!isWhole && !(name.equals("first_value") && reachesOwnRow)) {
      return Optional.empty();
    }
    List<SortKey> order = new ArrayList<>(window.orderBy());
    if (order.isEmpty()) {
      order.add(new SortKey(Literal.TRUE, false, false));
    }
    if (name.startsWith("last")) {
      order.replaceAll(key -> new SortKey(key.expr(), !key.descending(), !key.nullsFirst()));
    }
    Expr value = call.arguments().get(0);
    Expr filter = name.endsWith("ignore nulls") ? Exprs.not(Exprs.isNull(value)) : null;
    return Optional.of(new AggregateCall(FIRST, List.of(value), false, filter, order, call.type()));
  }

  private static boolean isUnbounded(Frame.Bound bound) {
    return bound.side() != Frame.Side.CURRENT_ROW && bound.distance() == null;
  }
}
