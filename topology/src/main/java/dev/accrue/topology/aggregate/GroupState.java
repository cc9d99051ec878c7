package dev.accrue.topology.aggregate;

import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.topology.PlannedStep;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;

/**
 * All of a grouping's accumulators, for one group at a time. Their states are written in a row.
 * Over changing rows the count of those comes first, since the group ends with the last of them.
 */
public final class GroupState {
  private final Aggregate[] aggregates;
  private final boolean isChanging;
  private final boolean isTotal;
  private long rows;

  private GroupState(Grouping grouping, boolean isChanging) {
    this.isChanging = isChanging;
    isTotal = grouping.keys().isEmpty();
    aggregates =
        grouping.accumulators().stream()
            .map(isChanging ? Aggregate::ofChanging : Aggregate::of)
            .toArray(Aggregate[]::new);
  }

  public static GroupState of(Grouping grouping, boolean isChanging) {
    return new GroupState(grouping, isChanging);
  }

  /** One for each of the step's groupings. */
  public static GroupState[] of(PlannedStep step) {
    return step.groupings().stream()
        .map(grouping -> new GroupState(grouping, step.isChanging()))
        .toArray(GroupState[]::new);
  }

  public Aggregate aggregate(int accumulator) {
    return aggregates[accumulator];
  }

  /** Counts a changing row that comes (1) or goes (-1). */
  public void count(long weight) {
    rows += weight;
  }

  /** Whether the group has a row. One with no keys always has. */
  public boolean exists() {
    return !isChanging || isTotal || rows != 0;
  }

  public void reset() {
    rows = 0;
    for (Aggregate aggregate : aggregates) {
      aggregate.reset();
    }
  }

  public void merge(Slice state) {
    if (isChanging) {
      rows += state.readSigned();
    }
    for (Aggregate aggregate : aggregates) {
      aggregate.merge(state);
    }
  }

  public void write(Sink state) {
    if (isChanging) {
      state.writeSigned(rows);
    }
    for (Aggregate aggregate : aggregates) {
      aggregate.write(state);
    }
  }
}
