package dev.accrue.compiler.rewrite;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.WindowCall;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Tells whether two events can give a plan two rows with the same key. */
final class KeyProof {
  /** Text functions that surrogate keys are not made with, and that lose much of their argument. */
  private static final Set<String> LOSSY =
      Set.of(
          "substr",
          "split_part",
          "regexp_extract",
          "json_scalar",
          "json_value of text",
          "json_value of json",
          "format_moment");

  private final Predicate<TableName> hasEvents;

  KeyProof(Predicate<TableName> hasEvents) {
    this.hasEvents = hasEvents;
  }

  /**
   * @param key values over the query's outputs
   */
  boolean repeats(Plan query, List<Expr> key) {
    return repeats(query, parts(key), Set.of());
  }

  /**
   * @param fixed values that are the same in rows of the same key
   * @param firsts values that a filter above requires to be 1
   */
  private boolean repeats(Plan node, Set<Expr> fixed, Set<Expr> firsts) {
    if (node instanceof Plan.Scan scan) {
      return hasEvents.test(scan.table());
    }
    if (node instanceof Select select) {
      List<Expr> items = select.items().stream().map(Select.Item::expr).toList();
      return selectRepeats(select, parts(as(fixed, select, items)), as(firsts, select, items));
    }
    if (node instanceof Plan.Join join) {
      Set<Expr> both = withEqual(fixed, Trees.conjuncts(join.on()));
      return join.inputs().stream().anyMatch(side -> repeats(side, both, firsts));
    }
    if (node instanceof Plan.CteScan) {
      return Plans.scans(node).stream().anyMatch(scan -> hasEvents.test(scan.table()));
    }
    return node.inputs().stream()
        .anyMatch(
            input -> {
              List<Expr> same = input.outputs().stream().<Expr>map(Slot::ref).toList();
              return repeats(input, as(fixed, node, same), as(firsts, node, same));
            });
  }

  private boolean selectRepeats(Select select, Set<Expr> fixed, Set<Expr> firsts) {
    // The rows of a GROUP BY are no versions of each other, and none may be dropped.
    if (select.from() == null || select.groupBy() != null) {
      return false;
    }
    for (List<Expr> conditions :
        List.of(Trees.conjuncts(select.where()), Trees.conjuncts(select.qualify()))) {
      conditions.forEach(condition -> requiredFirst(condition).ifPresent(firsts::add));
    }
    boolean picks =
        firsts.stream()
            .anyMatch(
                first ->
                    first instanceof WindowCall window
                        && window.function().function().equals("row_number")
                        && follows(window, fixed));
    boolean distinct =
        select.distinct() && select.items().stream().allMatch(item -> follows(item.expr(), fixed));
    return !picks
        && !distinct
        && repeats(select.from(), withEqual(fixed, Trees.conjuncts(select.where())), firsts);
  }

  private static boolean follows(Expr value, Set<Expr> fixed) {
    if (fixed.contains(value)) {
      return true;
    }
    List<Expr> parts = value instanceof WindowCall window ? window.partitionBy() : value.children();
    return !(value instanceof ColumnRef) && parts.stream().allMatch(part -> follows(part, fixed));
  }

  /** The value that a condition such as {@code place = 1} keeps the first of. */
  static Optional<Expr> requiredFirst(Expr condition) {
    if (!(condition instanceof Call call) || call.arguments().size() != 2) {
      return Optional.empty();
    }
    boolean flipped = call.arguments().get(0) instanceof Literal;
    long bound =
        call.arguments().get(flipped ? 0 : 1) instanceof Literal literal
                && literal.value() instanceof Number number
            ? number.longValue()
            : 0;
    String operator = flipped ? call.function().replace('>', '<') : call.function();
    boolean first =
        (bound == 1 && Set.of("=", "<=").contains(operator))
            || (bound == 2 && operator.equals("<"));
    return first ? Optional.of(call.arguments().get(flipped ? 1 : 0)) : Optional.empty();
  }

  /** The values with all that they spell out: a surrogate key is taken at its word. */
  private static Set<Expr> parts(Collection<Expr> values) {
    Set<Expr> parts = new HashSet<>(values);
    for (Expr value : values) {
      if (value instanceof Call call
          && !LOSSY.contains(call.function())
          && (call.type().kind() == SqlType.Kind.STRING
              || call.type().equals(SqlType.BYTES)
              || call.function().matches("farm_fingerprint|fnv_hash"))) {
        parts.addAll(parts(call.arguments()));
      }
    }
    return parts;
  }

  private static Set<Expr> withEqual(Set<Expr> fixed, List<Expr> conditions) {
    Set<Expr> all = new HashSet<>(fixed);
    for (Expr condition : conditions) {
      if (condition instanceof Call call
          && call.function().equals("=")
          && call.arguments().stream().anyMatch(fixed::contains)) {
        all.addAll(call.arguments());
      }
    }
    return all;
  }

  /** The values over a node's outputs, with these in the outputs' places. */
  private static Set<Expr> as(Set<Expr> values, Plan node, List<Expr> outputs) {
    Map<Expr, Expr> meanings = new HashMap<>();
    List<Slot> slots = node.outputs();
    for (int column = 0; column < slots.size(); column++) {
      meanings.put(slots.get(column).ref(), outputs.get(column));
    }
    Set<Expr> replaced = new HashSet<>();
    values.stream()
        .map(value -> Rewrites.replace(value, meanings))
        .filter(value -> !Rewrites.isHuge(value))
        .forEach(replaced::add);
    return replaced;
  }
}
