package dev.accrue.compiler.flatten;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.type.SqlType;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A GROUP BY over an {@link Input}. Expressions over its rows refer to the keys and then the
 * measures by position; those inside it refer to the input's columns.
 *
 * @param ways never empty
 */
record Groups(List<Way> ways, List<Measure> measures) {
  /** One way in which an event reaches a group, and makes it exist. */
  record Way(Expr filter, List<Expr> keys) {}

  /** An aggregate, with what it takes from each way. */
  record Measure(Accumulator accumulator, List<Intake> intakes) {
    static Measure of(Accumulator.Kind kind, List<Intake> intakes, SqlType result) {
      List<SqlType> arguments = intakes.get(0).arguments().stream().map(Expr::type).toList();
      return new Measure(new Accumulator(kind, arguments, result), intakes);
    }

    /** The last argument of the row that the others put first. */
    static Measure pick(List<Accumulator.Direction> order, List<Intake> intakes) {
      List<SqlType> arguments = intakes.get(0).arguments().stream().map(Expr::type).toList();
      return new Measure(
          new Accumulator(Accumulator.Kind.PICK, arguments, arguments.get(order.size()), order),
          intakes);
    }

    /** Equal for picks that take their values from the same row; empty for any other measure. */
    List<Object> ranking() {
      int keys = accumulator.order().size();
      return accumulator.kind() != Accumulator.Kind.PICK
          ? List.of()
          : List.of(
              accumulator.order(),
              intakes.stream().map(intake -> intake.arguments().subList(0, keys)).toList());
    }
  }

  /** A measure's arguments on one way. The sets of {@code once} are numbered within the measure. */
  record Intake(Feed.@Nullable Once once, List<Expr> arguments) {
    Expr last() {
      return arguments.get(arguments.size() - 1);
    }
  }

  int keyCount() {
    return ways.get(0).keys().size();
  }

  List<SqlType> keyTypes() {
    return ways.get(0).keys().stream().map(Expr::type).toList();
  }

  /** Whether each group's row is just one of the rows that came in. */
  boolean isPick() {
    return !measures.isEmpty()
        && !measures.get(0).ranking().isEmpty()
        && measures.stream().map(Measure::ranking).distinct().count() == 1;
  }

  /** The column of a pick that has this value of its input, if one has. */
  Optional<Expr> picked(Expr value) {
    return IntStream.range(0, measures.size())
        .filter(
            index ->
                measures.get(index).intakes().stream()
                    .allMatch(intake -> intake.last().equals(value)))
        .<Expr>mapToObj(index -> new ColumnRef(keyCount() + index, value.type()))
        .findFirst();
  }

  boolean readsOnlyKeys(Expr expr) {
    return expr.find(ColumnRef.class).stream().allMatch(column -> column.id() < keyCount());
  }

  /** The measure that this expression is, if it is one. */
  Optional<Measure> measure(Expr expr) {
    return expr instanceof ColumnRef column && column.id() >= keyCount()
        ? Optional.of(measures.get(column.id() - keyCount()))
        : Optional.empty();
  }

  /**
   * Whether two groups always differ in one of these expressions. A table's row can be replaced
   * only if its columns tell it from the others.
   */
  boolean toldApartBy(List<Expr> outputs) {
    Set<Integer> shown = new TreeSet<>();
    outputs.forEach(output -> keyShownBy(output).ifPresent(shown::add));
    return IntStream.range(0, keyCount()).allMatch(key -> follows(key, shown));
  }

  /** The key whose every value gives another value of the expression, if there is one. */
  Optional<Integer> keyShownBy(Expr output) {
    if (output instanceof ColumnRef column && column.id() < keyCount()) {
      return Optional.of(column.id());
    }
    return Casts.operand(output)
        .flatMap(
            operand ->
                keyShownBy(operand)
                    .filter(
                        key ->
                            ways.stream()
                                .map(way -> Rewrites.substitute(operand, way.keys()))
                                .allMatch(value -> Casts.keepsApart(value, output.type()))));
  }

  /** Whether a key is, on every way, the same function of the others. */
  private boolean follows(int key, Set<Integer> others) {
    if (others.contains(key)) {
      return true;
    }
    Set<Expr> forms = new HashSet<>();
    for (Way way : ways) {
      Map<Expr, Expr> known = new HashMap<>();
      others.forEach(other -> known.put(way.keys().get(other), new ColumnRef(other, SqlType.NULL)));
      if (!Rewrites.builtFrom(way.keys().get(key), known.keySet())) {
        return false;
      }
      forms.add(Rewrites.replace(way.keys().get(key), known));
    }
    return forms.size() == 1;
  }
}
