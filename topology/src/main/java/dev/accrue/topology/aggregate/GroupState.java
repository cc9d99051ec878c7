package dev.accrue.topology.aggregate;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;

/** All of a grouping's accumulators, for one group at a time. Their states are written in a row. */
public final class GroupState {
  private final Aggregate[] aggregates;

  private GroupState(Grouping grouping) {
    aggregates = grouping.accumulators().stream().map(Aggregate::of).toArray(Aggregate[]::new);
  }

  /** One for each of the family's groupings. */
  public static GroupState[] of(Family family) {
    return family.groupings().stream().map(GroupState::new).toArray(GroupState[]::new);
  }

  public Aggregate aggregate(int accumulator) {
    return aggregates[accumulator];
  }

  public void reset() {
    for (Aggregate aggregate : aggregates) {
      aggregate.reset();
    }
  }

  public void merge(Slice state) {
    for (Aggregate aggregate : aggregates) {
      aggregate.merge(state);
    }
  }

  public void write(Sink state) {
    for (Aggregate aggregate : aggregates) {
      aggregate.write(state);
    }
  }
}
