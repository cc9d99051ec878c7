package dev.accrue.topology.backfill;

import static dev.accrue.compiler.step.Contributions.argument;
import static dev.accrue.compiler.step.Contributions.clause;

import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.step.Contributions;
import dev.accrue.compiler.step.StepSql;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.topology.PlannedStep;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes the query whose rows a {@link StateLayout} describes. */
final class StateQuery {
  private final PlannedStep step;
  private final StateLayout layout;
  private final StepSql steps;

  StateQuery(PlannedStep step, StateLayout layout, Dialect dialect, String events) {
    this.step = step;
    this.layout = layout;
    steps = new StepSql(step.family(), dialect, events);
  }

  StateSelect select() {
    String parts =
        layout.parts().stream().map(this::select).collect(Collectors.joining("\nunion all\n"));
    List<String> order = layout.order().stream().map(column -> "c" + column).toList();
    return new StateSelect(
        parts,
        order.subList(0, layout.shuffleColumns()),
        order.subList(layout.shuffleColumns(), order.size()));
  }

  private String select(StateLayout.Part part) {
    Grouping grouping = step.groupings().get(part.grouping());
    Contributions rows = steps.contributions(step.step().groupings().get(part.grouping()));
    List<String> values = new ArrayList<>(rows.keys());
    String from;
    switch (part.kind()) {
      case MARKS -> {
        values.addAll(Contributions.names("v", part.columns().size() - values.size()));
        from = rows.values(part.subject());
      }
      case SKETCH_VALUES -> {
        values.add(argument(part.subject(), 0));
        from = rows.all() + " where " + argument(part.subject(), 0) + " is not null";
      }
      default -> {
        for (int index = 0; index < grouping.accumulators().size(); index++) {
          values.addAll(partials(rows, grouping.accumulators().get(index), index));
        }
        return rows.perGroup(columns(part, values), true)
            + (rows.keys().isEmpty() && !grouping.isPick() ? " having count(*) > 0" : "");
      }
    }
    return "select "
        + columns(part, values)
        + " from "
        + from
        + (values.isEmpty() ? " having count(*) > 0" : clause(" group by ", values));
  }

  /** Puts a part's values in their columns, and NULL in the rest. */
  private String columns(StateLayout.Part part, List<String> values) {
    List<SqlType> types = layout.types();
    String[] columns = new String[types.size()];
    Arrays.fill(columns, "null");
    columns[StateLayout.PART] = String.valueOf(layout.parts().indexOf(part));
    columns[StateLayout.GROUPING] = String.valueOf(part.grouping());
    for (int i = 0; i < values.size(); i++) {
      columns[part.columns().get(i)] = values.get(i);
    }
    return IntStream.range(0, columns.length)
        .mapToObj(i -> Contributions.cast(steps.dialect(), columns[i], types.get(i)) + " as c" + i)
        .collect(Collectors.joining(", "));
  }

  /** In the order of {@link StateLayout#partialTypes}. */
  private static List<String> partials(Contributions rows, Accumulator accumulator, int index) {
    String first = argument(index, 0);
    return switch (accumulator.kind()) {
      case COUNT, MIN, MAX -> rows.results(index);
      case SUM -> List.of("sum(" + first + ")");
      case MIN_BY, MAX_BY ->
          List.of(
              rows.results(index).get(0),
              rows.aggregate(
                  accumulator.kind() == Accumulator.Kind.MIN_BY ? "min" : "max",
                  index,
                  1,
                  accumulator.arguments().get(1)));
      case SQUARED_DEVIATIONS -> {
        String distance = "(" + first + " - o" + index + ")";
        yield List.of(
            "count(" + first + ")",
            "sum(" + distance + ")",
            "sum(" + distance + " * " + distance + ")",
            "max(o" + index + ")");
      }
      case APPROX_DISTINCT -> List.of();
      case PICK -> Stream.concat(rows.results(index).stream(), Stream.of("1")).toList();
    };
  }
}
