package dev.accrue.topology.change;

import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.aggregate.GroupState;
import dev.accrue.topology.encoding.Slice;
import dev.accrue.topology.encoding.ValueCodec;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Collects one grouping's changed cells as columns: its keys, then its accumulators' results. */
final class ChangedGroups {
  /** The first {@code keys} columns of the groups tell them apart. */
  record Taken(Batch groups, int keys, Vector versions, List<Overflow> overflows) {}

  /** A result that its type can't hold, and that is NULL in the batch. */
  record Overflow(int row, int column, String reason) {}

  private final List<Column> columns;
  private final int shuffleKeys;
  private final ValueCodec[] keys;
  private final GroupState state;
  private final List<Overflow> overflows = new ArrayList<>();
  private Vector[] vectors;
  private Vector versions = new Vector(SqlType.INT64, 0);

  ChangedGroups(Grouping grouping, int shuffleKeys, GroupState state) {
    this.shuffleKeys = shuffleKeys;
    this.state = state;
    keys = ValueCodec.forKeys(grouping.keys());
    columns =
        Stream.concat(
                grouping.keys().stream(), grouping.accumulators().stream().map(Accumulator::result))
            .map(type -> new Column("", type))
            .toList();
    vectors = Batch.vectorsFor(columns, 0).toArray(Vector[]::new);
  }

  int size() {
    return versions.size();
  }

  void add(Slice shuffleKey, Slice otherKeys, Slice stateBytes, long version) {
    for (int key = 0; key < keys.length; key++) {
      keys[key].read(key < shuffleKeys ? shuffleKey : otherKeys, vectors[key]);
    }
    state.reset();
    state.merge(stateBytes);

    for (int column = keys.length; column < vectors.length; column++) {
      try {
        state.aggregate(column - keys.length).finish(vectors[column]);
      } catch (ArithmeticException e) {
        overflows.add(new Overflow(size(), column, Objects.requireNonNull(e.getMessage())));
        vectors[column].addNull();
      }
    }
    versions.addLong(version);
  }

  Taken take() {
    int size = size();
    Batch groups = new Batch(columns, List.of(vectors), size);
    Taken taken = new Taken(groups, keys.length, versions, List.copyOf(overflows));
    vectors = Batch.vectorsFor(columns, size).toArray(Vector[]::new);
    versions = new Vector(SqlType.INT64, size);
    overflows.clear();
    return taken;
  }
}
