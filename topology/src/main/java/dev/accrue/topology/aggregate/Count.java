package dev.accrue.topology.aggregate;

import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;

final class Count implements Invertible {
  private long count;

  @Override
  public void reset() {
    count = 0;
  }

  @Override
  public void add(Vector[] arguments, int row) {
    count++;
  }

  @Override
  public void load(Vector[] partial, int row) {
    count += partial[0].getLong(row);
  }

  @Override
  public void negate() {
    count = -count;
  }

  @Override
  public void merge(Slice state) {
    count += state.readUnsigned();
  }

  @Override
  public void write(Sink state) {
    state.writeUnsigned(count);
  }

  @Override
  public void finish(Vector results) {
    ExactResult.add(count, results);
  }
}
