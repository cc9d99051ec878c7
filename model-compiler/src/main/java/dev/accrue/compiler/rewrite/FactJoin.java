package dev.accrue.compiler.rewrite;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * A FROM and a WHERE clause, sorted into the part that reads facts and the rest.
 *
 * @param facts the entries that hold facts, joined
 * @param filter the conditions that facts alone decide
 * @param mayBeAbsent whether an outer join gives rows in which the facts' columns are NULL
 * @param from gives the whole FROM clause, with something in the facts' place
 * @param rest the other conditions
 * @param isAlone whether the facts and their filter are all there is
 */
record FactJoin(
    Plan facts,
    List<Expr> filter,
    boolean mayBeAbsent,
    UnaryOperator<Plan> from,
    List<Expr> rest,
    boolean isAlone) {

  /**
   * Nothing if there are no facts, or they can't be brought together.
   *
   * @param isFact tells the entries, and the subqueries in conditions, that belong to the facts
   */
  static Optional<FactJoin> of(Select select, Predicate<Plan> isFact) {
    Plan from = select.from();
    if (from == null) {
      return Optional.empty();
    }
    List<Plan> entries = Trees.entries(from);
    List<Plan> facts = new ArrayList<>(entries.stream().filter(isFact).toList());
    List<Expr> conditions = new ArrayList<>(Trees.conjuncts(select.where()));
    if (facts.isEmpty()) {
      return Optional.empty();
    }
    if (entries.stream().allMatch(entry -> facts.contains(entry) || entry instanceof Plan.Unnest)) {
      return sorted(from, conditions, false, all -> all, true, isFact);
    }
    if (entries.stream().anyMatch(entry -> !Plans.outerColumns(entry).isEmpty())) {
      return Optional.empty();
    }
    if (facts.size() == 1) {
      Plan fact = facts.get(0);
      return sorted(
          fact,
          conditions,
          !isKept(from, fact),
          all -> Layers.with(from, fact, all),
          false,
          isFact);
    }
    List<Plan.Join> others = new ArrayList<>();
    if (!unchain(from, isFact, conditions, others)) {
      return Optional.empty();
    }
    Plan joined = facts.stream().reduce(FactJoin::cross).orElseThrow();
    return sorted(joined, conditions, false, all -> chain(all, others), false, isFact);
  }

  private static Optional<FactJoin> sorted(
      Plan facts,
      List<Expr> conditions,
      boolean mayBeAbsent,
      UnaryOperator<Plan> from,
      boolean hasNoOthers,
      Predicate<Plan> isFact) {
    Set<ColumnRef> own = facts.outputs().stream().map(Slot::ref).collect(Collectors.toSet());
    Map<Boolean, List<Expr>> sorted =
        conditions.stream()
            .collect(
                Collectors.partitioningBy(
                    condition ->
                        !mayBeAbsent
                            && own.containsAll(Trees.columns(List.of(condition)))
                            && Plans.subqueries(condition).stream().allMatch(isFact)
                            && Trees.isSteady(condition)));
    List<Expr> rest = sorted.getOrDefault(false, List.of());
    return Optional.of(
        new FactJoin(
            facts,
            sorted.getOrDefault(true, List.of()),
            mayBeAbsent,
            from,
            rest,
            hasNoOthers && rest.isEmpty()));
  }

  /**
   * Takes inner joins apart into their conditions and entries, which may then come in any order. Of
   * a left join only the left side can be. Each of {@code others} counts for its right side.
   */
  private static boolean unchain(
      Plan from, Predicate<Plan> isFact, List<Expr> conditions, List<Plan.Join> others) {
    if (!(from instanceof Plan.Join join)) {
      if (!isFact.test(from)) {
        others.add(cross(from, from));
      }
      return true;
    }
    if (keptSides(join).size() == 2) {
      conditions.addAll(Trees.conjuncts(join.on()));
      return join.inputs().stream().allMatch(side -> unchain(side, isFact, conditions, others));
    }
    return join.kind() == Plan.Join.Kind.LEFT
        && Trees.entries(join.right()).stream().noneMatch(isFact)
        && unchain(join.left(), isFact, conditions, others)
        && others.add(join);
  }

  private static Plan chain(Plan first, List<Plan.Join> others) {
    Plan all = first;
    for (Plan.Join next : others) {
      all = new Plan.Join(next.kind(), all, next.right(), next.on(), next.location());
    }
    return all;
  }

  private static Plan.Join cross(Plan left, Plan right) {
    return new Plan.Join(Plan.Join.Kind.CROSS, left, right, null, right.location());
  }

  private static boolean isKept(Plan from, Plan entry) {
    return from instanceof Plan.Join join
        ? keptSides(join).stream().anyMatch(side -> isKept(side, entry))
        : from.outputs().equals(entry.outputs());
  }

  /** The sides whose columns are never NULL for want of a match. */
  static List<Plan> keptSides(Plan.Join join) {
    return switch (join.kind()) {
      case INNER, CROSS -> join.inputs();
      case LEFT -> List.of(join.left());
      case RIGHT -> List.of(join.right());
      case FULL -> List.of();
    };
  }
}
