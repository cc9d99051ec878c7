package dev.accrue.compiler.rewrite;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Gives a query one more column, the last, with a value from deep inside it. The value comes from
 * the first entry of a FROM clause that has it, and is NULL in the parts of a UNION ALL that don't.
 * It can't pass a GROUP BY or a DISTINCT, since that would change the rows.
 */
public final class Carry {
  /** A node, which may have been changed to give the value, and the value where it is read. */
  public record Found(Plan node, Expr value) {}

  private final Slots slots;
  private final String name;
  private final Function<Plan, Optional<Found>> finder;

  private Carry(Slots slots, String name, Function<Plan, Optional<Found>> finder) {
    this.slots = slots;
    this.name = name;
    this.finder = finder;
  }

  /**
   * Nothing if the value is not found.
   *
   * @param finder for a SELECT, gives a value that it could select; for an entry of a FROM clause,
   *     one over its outputs
   */
  public static Optional<Plan> up(
      Plan query, String name, Slots slots, Function<Plan, Optional<Found>> finder) {
    return new Carry(slots, name, finder).query(query);
  }

  private Optional<Plan> query(Plan query) {
    if (query instanceof Plan.SetOperation set) {
      return union(set);
    }
    Select select = (Select) query;
    if (select.distinct()) {
      return Optional.empty();
    }
    return finder
        .apply(select)
        .or(
            () ->
                Optional.ofNullable(select.groupBy() == null ? select.from() : null)
                    .flatMap(this::from)
                    .map(found -> new Found(Trees.withFrom(select, found.node()), found.value())))
        .map(found -> with((Select) found.node(), found.value()));
  }

  private Optional<Found> from(Plan node) {
    Optional<Found> own = finder.apply(node);
    if (own.isPresent()) {
      return own;
    }
    if (node instanceof Plan.Join join) {
      return from(join.left())
          .map(found -> joined(join, found.node(), join.right(), found))
          .or(
              () ->
                  from(join.right()).map(found -> joined(join, join.left(), found.node(), found)));
    }
    if (!(node instanceof Plan.Derived d)) {
      return Optional.empty();
    }
    return query(d.query())
        .map(
            query -> {
              Slot added = slots.slot(name, last(query).type());
              List<Slot> outputs = plus(d.outputs(), added);
              return new Found(
                  new Plan.Derived(query, d.lateral(), d.alias(), outputs, d.location()),
                  added.ref());
            });
  }

  private static Found joined(Plan.Join join, Plan left, Plan right, Found found) {
    return new Found(
        new Plan.Join(join.kind(), left, right, join.on(), join.location()), found.value());
  }

  private Optional<Plan> union(Plan.SetOperation set) {
    if (set.kind() != Plan.SetOperation.Kind.UNION || !set.all()) {
      return Optional.empty();
    }
    List<Optional<Plan>> parts = set.inputs().stream().map(this::query).toList();
    return parts.stream()
        .flatMap(Optional::stream)
        .findFirst()
        .map(
            first -> {
              Slot added = slots.slot(name, last(first).type());
              List<Plan> inputs = new ArrayList<>();
              for (Plan input : set.inputs()) {
                inputs.add(
                    parts
                        .get(inputs.size())
                        .filter(part -> last(part).type().equals(added.type()))
                        .orElseGet(() -> withNull(input, added)));
              }
              return new Plan.SetOperation(
                  set.kind(), true, inputs, plus(set.outputs(), added), set.location());
            });
  }

  private Plan withNull(Plan query, Slot like) {
    Select all = Slots.selectAs(slots.like(query.outputs()), slots.derived(query, "part"));
    return with(all, new Literal(null, like.type()));
  }

  private Plan with(Select select, Expr value) {
    return select.withItems(plus(select.items(), slots.item(name, value, select.location())));
  }

  private static Slot last(Plan query) {
    return query.outputs().get(query.outputs().size() - 1);
  }

  private static <T> List<T> plus(List<T> list, T more) {
    return Stream.concat(list.stream(), Stream.of(more)).toList();
  }
}
