package dev.accrue.warehouse;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Vector;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Gathers a query's rows and hands them over in batches, of which there is at least one. */
public final class Batches {
  /** The rows of a full batch. */
  public static final int ROWS = 8192;

  private final List<Column> columns;
  private final Consumer<Batch> consumer;
  private List<Vector> vectors;
  private int size;
  private boolean handedOver;

  public Batches(List<Column> columns, Consumer<Batch> consumer) {
    this.columns = columns;
    this.consumer = consumer;
    vectors = Batch.vectorsFor(columns, 0);
  }

  /** All the batches that a query hands over, as one. */
  public static Batch collect(Consumer<Consumer<Batch>> query) {
    List<Batch> batches = new ArrayList<>();
    query.accept(batches::add);
    if (batches.size() == 1) {
      return batches.get(0);
    }
    int size = batches.stream().mapToInt(Batch::size).sum();
    List<Vector> all = Batch.vectorsFor(batches.get(0).columns(), size);
    for (Batch batch : batches) {
      for (int column = 0; column < all.size(); column++) {
        for (int row = 0; row < batch.size(); row++) {
          all.get(column).addFrom(batch.vector(column), row);
        }
      }
    }
    return new Batch(batches.get(0).columns(), all, size);
  }

  /** Where the current row's value of a column goes. */
  public Vector vector(int column) {
    return vectors.get(column);
  }

  public void endRow() {
    if (++size == ROWS) {
      handOver();
    }
  }

  public void finish() {
    if (size > 0 || !handedOver) {
      handOver();
    }
  }

  private void handOver() {
    consumer.accept(new Batch(columns, vectors, size));
    vectors = Batch.vectorsFor(columns, size);
    size = 0;
    handedOver = true;
  }
}
