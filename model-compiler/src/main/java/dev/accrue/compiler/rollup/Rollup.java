package dev.accrue.compiler.rollup;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.compiler.type.UpdateJob;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A model, or a hidden table, that the stream maintains: one row for each group that passes {@code
 * having}.
 *
 * @param grouping a position among the family's groupings
 * @param outputs one for each column; here and in {@code having}, column references are positions
 *     among the {@link Grouping#columns}
 * @param keyColumns the columns that tell rows apart; they depend on the group's keys alone
 * @param jobIsPinned whether the user ruled out a cheaper job
 */
public record Rollup(
    String model,
    TableSpec table,
    int grouping,
    List<Expr> outputs,
    Expr having,
    List<String> keyColumns,
    UpdateJob job,
    boolean jobIsPinned) {
  public Rollup {
    outputs = List.copyOf(outputs);
    keyColumns = List.copyOf(keyColumns);
  }

  /** Whether it has one row at most, which may be there before the first event. */
  public boolean hasOnlyConstantKeys() {
    return IntStream.range(0, outputs.size())
        .filter(column -> keyColumns.contains(table.columns().get(column).name()))
        .allMatch(column -> outputs.get(column).find(Expr.ColumnRef.class).isEmpty());
  }
}
