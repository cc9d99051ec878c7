package dev.accrue.topology.change;

import dev.accrue.compiler.eval.Failures;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.PlannedStep;
import dev.accrue.topology.aggregate.GroupState;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import dev.accrue.topology.encoding.ValueCodec;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;

/** Collects one grouping's changed cells as columns: its keys, then its accumulators' results. */
public final class ChangedGroups {
  /**
   * The first {@code keys} columns of the groups tell them apart.
   *
   * @param tags the number that each row was added with
   * @param emptied the rows of groups that have lost their last row
   */
  public record Taken(
      Batch groups, int keys, Vector tags, BitSet emptied, List<Overflow> overflows) {
    /** The rows where one of these columns has overflowed. */
    public Failures failuresIn(Set<Integer> columns) {
      Failures failures = new Failures();
      overflows.stream()
          .filter(overflow -> columns.contains(overflow.column()))
          .forEach(overflow -> failures.add(overflow.row(), overflow.reason()));
      return failures;
    }

    /** Bytes that are equal for the rows of one group. */
    public Slice key(int row) {
      Sink key = new Sink();
      for (Vector column : groups.vectors().subList(0, keys)) {
        ValueCodec.forKeys(column.type()).write(column, row, key);
      }
      return key.slice();
    }

    /** Says which group fails, and why. */
    public String describe(int row, String reason) {
      StringJoiner text = new StringJoiner(", ", " for the group (", ")").setEmptyValue("");
      for (Vector key : groups.vectors().subList(0, keys)) {
        Object value = key.get(row);
        text.add(value == null ? "NULL" : ValueText.format(key.type(), value));
      }
      return text + ": " + reason;
    }
  }

  /** A result that its type can't hold, and that is NULL in the batch. */
  public record Overflow(int row, int column, String reason) {}

  private final List<Column> columns;
  private final int shuffleKeys;
  private final ValueCodec[] keys;
  private final int[] widths;
  private final GroupState state;
  private final List<Overflow> overflows = new ArrayList<>();
  private Vector[] vectors;
  private Vector tags = new Vector(SqlType.INT64, 0);
  private BitSet emptied = new BitSet();

  /** For the step's grouping at this position. */
  public ChangedGroups(PlannedStep step, int position) {
    Grouping grouping = step.groupings().get(position);
    shuffleKeys = step.step().shuffleKeys();
    state = GroupState.of(grouping, step.isChanging());
    keys = ValueCodec.forKeys(grouping.keys());
    widths = grouping.accumulators().stream().mapToInt(each -> each.results().size()).toArray();
    columns = grouping.columns().stream().map(type -> new Column("", type)).toList();
    vectors = Batch.vectorsFor(columns, 0).toArray(Vector[]::new);
  }

  public int size() {
    return tags.size();
  }

  /** Reads the keys to their end. */
  public void add(Slice shuffleKey, Slice otherKeys, Slice stateBytes, long tag) {
    for (int key = 0; key < keys.length; key++) {
      keys[key].read(key < shuffleKeys ? shuffleKey : otherKeys, vectors[key]);
    }
    state.reset();
    state.merge(stateBytes);
    if (!state.exists()) {
      emptied.set(size());
    }
    for (int index = 0, column = keys.length; index < widths.length; column += widths[index++]) {
      try {
        state.aggregate(index).finish(vectors, column);
      } catch (ArithmeticException e) {
        overflows.add(new Overflow(size(), column, Objects.requireNonNull(e.getMessage())));
        vectors[column].addNull();
      }
    }
    tags.addLong(tag);
  }

  public Taken take() {
    int size = size();
    Batch groups = new Batch(columns, List.of(vectors), size);
    Taken taken = new Taken(groups, keys.length, tags, emptied, List.copyOf(overflows));
    vectors = Batch.vectorsFor(columns, size).toArray(Vector[]::new);
    tags = new Vector(SqlType.INT64, size);
    emptied = new BitSet();
    overflows.clear();
    return taken;
  }
}
