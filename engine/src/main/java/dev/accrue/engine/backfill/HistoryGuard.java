package dev.accrue.engine.backfill;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.generation.Generation;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.publish.Partitions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps a stream from replacing a table that someone else built with one that lacks its history.
 */
public final class HistoryGuard {
  private final Warehouse warehouse;
  private final Dialect dialect;

  public HistoryGuard(Warehouse warehouse) {
    this.warehouse = warehouse;
    dialect = warehouse.dialect();
  }

  public static AccrueException refusal(Family family, Rollup rollup, String finding) {
    return new AccrueException(
            ErrorCode.HISTORY,
            "the table "
                + rollup.table().name()
                + " "
                + finding
                + ", so the stream won't replace it")
        .withHelp(
            "bring the history in with `accrue import "
                + family.source()
                + " --from TABLE --before TIME`, or give it up with `accrue run --full-refresh --select "
                + rollup.model()
                + "`");
  }

  /** Whether the rollup's table exists and reflects any event. */
  public boolean holdsHistory(Rollup rollup) {
    if (warehouse
        .describe(rollup.table().name())
        .filter(table -> table.kind() == TableInfo.Kind.TABLE)
        .isEmpty()) {
      return false;
    }
    Batch first = warehouse.query("select * " + from(rollup.table()) + " limit 1");
    // With no GROUP BY there is a row even before the first event.
    return first.size() > 0
        && (!rollup.keyColumns().isEmpty()
            || first.row(0).stream()
                .anyMatch(
                    value ->
                        value != null
                            && !(value instanceof Number number && number.doubleValue() == 0)));
  }

  /** Every key of a guarded table must be in its shadow, and no count may be lower there. */
  public void requireNothingLost(Generation generation, Family family) {
    for (Rollup rollup : family.rollups()) {
      if (generation.guarded().contains(rollup.model()) && holdsHistory(rollup)) {
        Batch lost;
        try {
          lost = warehouse.query(lostRows(generation, family, rollup));
        } catch (OutageException e) {
          throw e;
        } catch (AccrueException e) {
          throw refusal(
              family, rollup, "can't be compared with its model (" + e.diagnostic().reason() + ")");
        }
        if (lost.size() > 0) {
          throw refusal(
              family,
              rollup,
              "holds history that the events of "
                  + family.source()
                  + " lack, such as at "
                  + lost.row(0).subList(1, lost.columns().size()));
        }
      }
    }
  }

  private String lostRows(Generation generation, Family family, Rollup rollup) {
    List<String> keys = rollup.keyColumns().stream().map(dialect::quote).toList();
    Grouping grouping = family.groupings().get(rollup.grouping());
    List<String> counts = new ArrayList<>();
    for (int column = 0; column < rollup.outputs().size(); column++) {
      if (rollup.outputs().get(column) instanceof Expr.ColumnRef ref
          && grouping
              .accumulatorOf(ref.id())
              .filter(each -> each.kind() == Accumulator.Kind.COUNT)
              .isPresent()) {
        counts.add(dialect.quote(rollup.table().columns().get(column).name()));
      }
    }
    String columns =
        Stream.concat(keys.stream(), counts.stream())
            .map(name -> ", " + name)
            .collect(Collectors.joining());
    return "select count(*) as _accrue_rows"
        + keys.stream().map(key -> ", " + key).collect(Collectors.joining())
        + " from (select 1 as _accrue_side"
        + columns
        + " "
        + from(rollup.table())
        + " union all select -1"
        + columns
        + " "
        + from(generation.shadow(rollup))
        + ") as sides"
        + (keys.isEmpty() ? "" : " group by " + String.join(", ", keys))
        + " having min(_accrue_side) = 1"
        + counts.stream()
            .map(count -> " or sum(_accrue_side * " + count + ") > 0")
            .collect(Collectors.joining())
        + " limit 1";
  }

  private String from(TableSpec table) {
    return "from "
        + dialect.quote(table.name())
        + " where "
        + Partitions.everyRow(dialect, table, "");
  }
}
