package dev.accrue.topology.backfill;

import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.step.Contributions;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.topology.PlannedStep;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The rows of the backfill's query. They are of several parts, which share columns of the same
 * type, so that a family of many groupings still has narrow rows.
 */
final class StateLayout {
  /** The column with the number of a row's part. */
  static final int PART = 0;

  static final int GROUPING = 1;

  enum Kind {
    /** A row for each group, with the partial aggregates of all but sketches. */
    GROUPS,
    /** A row for each value that a group has seen in the set that is the part's subject. */
    MARKS,
    /** A row for each distinct value of the sketch that is the part's subject. */
    SKETCH_VALUES
  }

  /**
   * @param columns where the grouping's keys are, followed by the part's other values
   */
  record Part(Kind kind, int grouping, int subject, List<Integer> columns) {}

  private final List<SqlType> types = new ArrayList<>(List.of(SqlType.INT32, SqlType.INT32));
  private final List<Part> parts = new ArrayList<>();
  private final List<Integer> order;
  private final int shuffleColumns;

  // Apart, since sorting by a column of keys must not split a group by its values.
  private final List<Integer> keyColumns = new ArrayList<>();
  private final List<Integer> valueColumns = new ArrayList<>();

  /** For a step that reads events. */
  StateLayout(PlannedStep step) {
    SortedSet<Integer> sketchKeys = new TreeSet<>();
    for (int number = 0; number < step.groupings().size(); number++) {
      Grouping grouping = step.groupings().get(number);
      List<Accumulator> accumulators = grouping.accumulators();
      List<SqlType> partials =
          accumulators.stream().flatMap(each -> partialTypes(each).stream()).toList();
      add(Kind.GROUPS, number, 0, grouping, partials);
      for (Map.Entry<Integer, List<SqlType>> set : Contributions.sets(grouping).entrySet()) {
        add(Kind.MARKS, number, set.getKey(), grouping, set.getValue());
      }
      for (int index = 0; index < accumulators.size(); index++) {
        if (accumulators.get(index).kind() == Accumulator.Kind.APPROX_DISTINCT) {
          add(Kind.SKETCH_VALUES, number, index, grouping, accumulators.get(index).arguments());
          sketchKeys.add(GROUPING);
          sketchKeys.addAll(
              parts.get(parts.size() - 1).columns().subList(0, grouping.keys().size()));
        }
      }
    }
    int shuffleKeys = step.step().shuffleKeys();
    // Sorting brings a shuffle key's rows together, which is no use where it has only one.
    boolean isOneRowEach =
        parts.size() == 1 && step.groupings().get(0).keys().size() == shuffleKeys;
    shuffleColumns = isOneRowEach ? 0 : shuffleKeys;
    order = new ArrayList<>(parts.get(0).columns().subList(0, shuffleColumns));
    // A sketch's values must come together with their group, which nothing else needs.
    sketchKeys.removeAll(order);
    order.addAll(sketchKeys);
  }

  private void add(Kind kind, int number, int subject, Grouping grouping, List<SqlType> values) {
    List<Integer> columns = new ArrayList<>();
    grouping.keys().forEach(type -> columns.add(freeColumn(type, columns, keyColumns)));
    values.forEach(type -> columns.add(freeColumn(type, columns, valueColumns)));
    parts.add(new Part(kind, number, subject, List.copyOf(columns)));
  }

  private int freeColumn(SqlType type, List<Integer> taken, List<Integer> pool) {
    for (int column : pool) {
      if (types.get(column).equals(type) && !taken.contains(column)) {
        return column;
      }
    }
    pool.add(types.size());
    types.add(type);
    return types.size() - 1;
  }

  List<SqlType> types() {
    return types;
  }

  List<Part> parts() {
    return parts;
  }

  /** How many of the first columns of the {@link #order} are the shuffle key. */
  int shuffleColumns() {
    return shuffleColumns;
  }

  /** The columns that rows are sorted by. */
  List<Integer> order() {
    return order;
  }

  /** What {@link dev.accrue.topology.aggregate.Aggregate#load} takes. */
  static List<SqlType> partialTypes(Accumulator accumulator) {
    return switch (accumulator.kind()) {
      case COUNT -> List.of(SqlType.INT64);
      case SUM -> List.of(sumType(accumulator));
      case MIN, MAX, MIN_BY, MAX_BY -> accumulator.arguments();
      case SQUARED_DEVIATIONS ->
          List.of(SqlType.INT64, SqlType.FLOAT64, SqlType.FLOAT64, SqlType.FLOAT64);
      case APPROX_DISTINCT -> List.of();
      // Any of a pick's values may be NULL, so a last one says that there is a row.
      case PICK ->
          Stream.concat(accumulator.arguments().stream(), Stream.of(SqlType.INT32)).toList();
    };
  }

  private static SqlType sumType(Accumulator sum) {
    return sum.result().isFloat() ? SqlType.FLOAT64 : sum.result();
  }
}
