package dev.accrue.engine.verify;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.step.StepSql;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.write.SqlWriter;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** What a rollup's plan says about how its columns can be compared. */
record RollupColumns(Family family, Rollup rollup) {
  /** Columns that depend on when a row was published are left out. */
  Comparison comparison() {
    List<Column> columns = rollup.table().columns();
    List<Column> keys =
        columns.stream().filter(column -> rollup.keyColumns().contains(column.name())).toList();
    List<Column> values =
        columns.stream()
            .filter(
                column ->
                    !keys.contains(column)
                        && !Rewrites.readsClock(output(column))
                        && !Rewrites.isVolatile(output(column)))
            .toList();
    return new Comparison(
        rollup.table(),
        keys,
        values,
        values.stream().filter(this::isApproximate).collect(Collectors.toSet()));
  }

  /** A query that marks the keys which more events may change; nothing if any may be. */
  Optional<String> keysReached(Dialect dialect, String settled, String more) {
    return new StepSql(family, dialect, settled)
        .keysReachedBy(more, rollup.grouping())
        .map(
            keys ->
                comparison()
                    .inFlight(
                        dialect,
                        key -> SqlWriter.write(output(key), dialect, id -> "k" + id),
                        "from " + keys));
  }

  private boolean isApproximate(Column column) {
    return Rewrites.columnsOf(List.of(output(column))).stream()
        .flatMap(position -> grouping().accumulatorOf(position).stream())
        .anyMatch(accumulator -> accumulator.kind() == Accumulator.Kind.APPROX_DISTINCT);
  }

  private Grouping grouping() {
    return family.groupings().get(rollup.grouping());
  }

  private Expr output(Column column) {
    return rollup.outputs().get(rollup.table().columns().indexOf(column));
  }
}
