package dev.accrue.compiler.flatten;

import static java.util.Objects.requireNonNull;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rollup.Step;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a step reads: a source's events, or the groups of the step before. Unnests add
 * their columns at the end.
 *
 * @param below what {@code groups} reads; both are null for events
 * @param columns before the unnests
 */
record Input(
    Node source,
    @Nullable Input below,
    @Nullable Groups groups,
    List<SqlType> columns,
    List<Step.Unnest> unnests) {
  /** The source's own columns are followed by those of an event's place. */
  static Input events(Node source, List<Column> withPlace) {
    return new Input(source, null, null, withPlace.stream().map(Column::type).toList(), List.of());
  }

  /** The rows of groups of this input. */
  Input groupedInto(Groups above) {
    List<SqlType> types = new ArrayList<>(above.keyTypes());
    above.measures().forEach(measure -> types.add(measure.accumulator().result()));
    return new Input(source, this, above, types, List.of());
  }

  Input with(Step.Unnest unnest) {
    return new Input(
        source,
        below,
        groups,
        columns,
        Stream.concat(unnests.stream(), Stream.of(unnest)).toList());
  }

  /** All columns, those of the unnests too. */
  List<Expr> row() {
    List<Expr> row = new ArrayList<>();
    Stream.concat(columns.stream(), unnests.stream().flatMap(unnest -> unnest.columns().stream()))
        .forEach(type -> row.add(new ColumnRef(row.size(), type)));
    return row;
  }

  /** Whether rows can be taken back. */
  boolean changes() {
    return groups != null;
  }

  /** The inputs from the events up to this one. */
  List<Input> chain() {
    List<Input> chain = new ArrayList<>(below == null ? List.of() : below.chain());
    chain.add(this);
    return chain;
  }

  /** Columns in which any two rows differ, which break a pick's ties: first of all, their place. */
  List<Expr> identity() {
    List<Expr> row = row();
    List<Expr> identity = new ArrayList<>();
    if (groups == null) {
      identity.addAll(
          row.subList(columns.size() - StreamedSource.PLACE_COLUMNS.size(), columns.size()));
    } else {
      if (groups.isPick()) {
        List<Expr> before = requireNonNull(below).identity();
        before.forEach(column -> groups.picked(column).ifPresent(identity::add));
      }
      identity.addAll(row.subList(0, groups.keyCount()));
    }
    for (int position = columns.size() + 1; position < row.size(); position += 2) {
      identity.add(row.get(position));
    }
    return identity.stream().distinct().toList();
  }

  /** Whether a float comes from a sum, whose last digits depend on the order of its terms. */
  boolean isInexact(Expr value) {
    if (groups == null || !value.type().isFloat()) {
      return false;
    }
    return value.find(ColumnRef.class).stream()
        .filter(column -> column.id() < columns.size())
        .flatMap(column -> groups.measure(column).stream())
        .anyMatch(
            measure ->
                switch (measure.accumulator().kind()) {
                  case SUM, SQUARED_DEVIATIONS -> measure.accumulator().result().isFloat();
                  default ->
                      measure.intakes().stream()
                          .flatMap(intake -> intake.arguments().stream())
                          .anyMatch(requireNonNull(below)::isInexact);
                });
  }
}
