package dev.accrue.schemas.value;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Vector;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A vector for each of a source's columns. A decoder adds one value to each, and then commits the
 * row or rolls it back. The columns that nobody asked for never hold more than that one value.
 */
public final class RowBuffer {
  private final List<Column> columns;
  private final List<Column> kept;
  private final Limits limits;
  private final int[] keptPositions;
  private final int[] droppedPositions;
  private final int[] nestedPositions;
  private final Vector[] vectors;
  private int size;

  public RowBuffer(List<Column> columns, List<Column> kept, Limits limits) {
    if (!columns.containsAll(kept)) {
      throw new IllegalArgumentException(kept + " are not among " + columns);
    }
    this.columns = columns;
    this.kept = List.copyOf(kept);
    this.limits = limits;
    keptPositions = kept.stream().mapToInt(columns::indexOf).toArray();
    droppedPositions = IntStream.range(0, columns.size()).filter(i -> !keeps(i)).toArray();
    nestedPositions =
        IntStream.range(0, columns.size())
            .filter(i -> limits.checksWhole(columns.get(i).type()))
            .toArray();
    vectors = Batch.vectorsFor(columns, 1).toArray(Vector[]::new);
  }

  public List<Column> columns() {
    return columns;
  }

  public boolean keeps(int position) {
    return kept.contains(columns.get(position));
  }

  /** In the order of {@link #columns}. The array's content changes with each {@link #take}. */
  public Vector[] vectors() {
    return vectors;
  }

  public void commit() {
    for (int position : nestedPositions) {
      checkNested(position);
    }
    for (int position : droppedPositions) {
      vectors[position].truncate(0);
    }
    size++;
  }

  public void rollBack() {
    for (int position : keptPositions) {
      vectors[position].truncate(size);
    }
    for (int position : droppedPositions) {
      vectors[position].truncate(0);
    }
  }

  public Batch take() {
    Batch batch =
        new Batch(kept, Arrays.stream(keptPositions).mapToObj(i -> vectors[i]).toList(), size);
    for (int position : keptPositions) {
      // The next batch is probably about as large.
      vectors[position] = new Vector(columns.get(position).type(), size);
    }
    size = 0;
    return batch;
  }

  private void checkNested(int position) {
    Vector vector = vectors[position];
    Object value = vector.get(vector.size() - 1);
    try {
      if (value != null) {
        limits.checkNested(value, vector.type());
      }
    } catch (InvalidValue e) {
      throw e.in(columns.get(position).name());
    }
  }
}
