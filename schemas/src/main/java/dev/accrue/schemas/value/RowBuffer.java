package dev.accrue.schemas.value;

import com.google.common.primitives.Ints;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Vector;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A vector for each of a source's columns; of two that are equal, the later is the one to keep. A
 * decoder adds one value to each, and then commits the row or rolls it back. The columns that
 * nobody asked for never hold more than that one value.
 */
public final class RowBuffer {
  private final List<Column> columns;
  private final List<Column> kept;
  private final Limits limits;
  private final int[] keptPositions;
  private final int[] droppedPositions;
  private final int[] nestedPositions;
  private final Vector[] vectors;
  private final boolean keepsPlace;
  private Vector[] places;
  private int size;

  public RowBuffer(List<Column> columns, List<Column> kept, Limits limits) {
    List<Column> all =
        Stream.concat(columns.stream(), StreamedSource.PLACE_COLUMNS.stream()).toList();
    if (!all.containsAll(kept)) {
      throw new IllegalArgumentException(kept + " are not among " + columns);
    }
    this.columns = columns;
    this.kept = List.copyOf(kept);
    this.limits = limits;
    keptPositions = kept.stream().mapToInt(columns::lastIndexOf).filter(i -> i >= 0).toArray();
    droppedPositions = IntStream.range(0, columns.size()).filter(i -> !keeps(i)).toArray();
    nestedPositions =
        IntStream.range(0, columns.size())
            .filter(i -> limits.checksWhole(columns.get(i).type()))
            .toArray();
    vectors = Batch.vectorsFor(columns, 1).toArray(Vector[]::new);
    places = newPlaces(0);
    keepsPlace = !columns.containsAll(kept);
  }

  public List<Column> columns() {
    return columns;
  }

  public boolean keeps(int position) {
    return Ints.contains(keptPositions, position);
  }

  /** In the order of {@link #columns}. The array's content changes with each {@link #take}. */
  public Vector[] vectors() {
    return vectors;
  }

  /** Throws {@link InvalidValue} if a whole value of the row is too large. */
  public void checkRow() {
    for (int position : nestedPositions) {
      checkNested(position);
    }
  }

  public void commit() {
    checkRow();
    for (int position : droppedPositions) {
      vectors[position].truncate(0);
    }
    size++;
  }

  /** Says where the row that was last committed stood. */
  public void place(int partition, long offset, int index) {
    if (keepsPlace) {
      places[0].addLong(partition);
      places[1].addLong(offset);
      places[2].addLong(index);
    }
  }

  private static Vector[] newPlaces(int capacity) {
    return Batch.vectorsFor(StreamedSource.PLACE_COLUMNS, capacity).toArray(Vector[]::new);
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
    Batch batch = new Batch(kept, kept.stream().map(this::vectorOf).toList(), size);
    for (int position : keptPositions) {
      // The next batch is probably about as large.
      vectors[position] = new Vector(vectors[position].type(), size);
    }
    places = newPlaces(keepsPlace ? size : 0);
    size = 0;
    return batch;
  }

  private Vector vectorOf(Column column) {
    int position = columns.lastIndexOf(column);
    return position >= 0 ? vectors[position] : places[StreamedSource.PLACE_COLUMNS.indexOf(column)];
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
