package dev.accrue.compiler.type;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Rows held column by column. The size stands apart because {@code count(*)} reads no column. */
public record Batch(List<Column> columns, List<Vector> vectors, int size) {
  public Batch {
    columns = List.copyOf(columns);
    vectors = List.copyOf(vectors);
    if (columns.size() != vectors.size() || vectors.stream().anyMatch(v -> v.size() != size)) {
      throw new IllegalArgumentException("each column needs a vector of " + size + " rows");
    }
  }

  /** An empty vector for each column, to fill and then wrap in a batch. */
  public static List<Vector> vectorsFor(List<Column> columns, int capacity) {
    return columns.stream().map(column -> new Vector(column.type(), capacity)).toList();
  }

  public static Batch ofRows(
      List<Column> columns, List<? extends List<? extends @Nullable Object>> rows) {
    List<Vector> vectors = vectorsFor(columns, rows.size());
    for (List<? extends @Nullable Object> row : rows) {
      for (int column = 0; column < vectors.size(); column++) {
        vectors.get(column).add(row.get(column));
      }
    }
    return new Batch(columns, vectors, rows.size());
  }

  public Vector vector(int column) {
    return vectors.get(column);
  }

  public List<@Nullable Object> row(int row) {
    List<@Nullable Object> values = new ArrayList<>(vectors.size());
    vectors.forEach(vector -> values.add(vector.get(row)));
    return values;
  }

  public List<List<@Nullable Object>> rows() {
    return IntStream.range(0, size).mapToObj(this::row).toList();
  }

  /** The same rows with one more column at the end. */
  public Batch with(String name, Vector vector) {
    List<Column> moreColumns = new ArrayList<>(columns);
    List<Vector> moreVectors = new ArrayList<>(vectors);
    moreColumns.add(new Column(name, vector.type()));
    moreVectors.add(vector);
    return new Batch(moreColumns, moreVectors, size);
  }
}
