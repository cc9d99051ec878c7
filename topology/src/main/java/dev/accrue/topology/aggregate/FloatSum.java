package dev.accrue.topology.aggregate;

import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;

/** Keeps what each addition rounds away, so that billions of small terms don't drift. */
final class FloatSum implements Aggregate {
  /** How many of {@code sum} and {@code error} a state holds. */
  private int terms;

  private double sum;
  private double error;

  @Override
  public void reset() {
    terms = 0;
    sum = 0;
    error = 0;
  }

  @Override
  public void add(Vector[] arguments, int row) {
    plus(arguments[0].getDouble(row));
  }

  @Override
  public void merge(Slice state) {
    for (int left = state.readByte(); left > 0; left--) {
      plus(state.readDouble());
    }
  }

  private void plus(double value) {
    double total = sum + value;
    if (Double.isFinite(total)) {
      error += Math.abs(sum) >= Math.abs(value) ? (sum - total) + value : (value - total) + sum;
    }
    sum = total;
    terms = error == 0 ? 1 : 2;
  }

  @Override
  public void write(Sink state) {
    state.writeByte(terms);
    if (terms > 0) {
      state.writeDouble(sum);
    }
    if (terms > 1) {
      state.writeDouble(error);
    }
  }

  @Override
  public void finish(Vector results) {
    if (terms == 0) {
      results.addNull();
    } else if (results.type().kind() == SqlType.Kind.FLOAT32) {
      results.addDouble((float) (sum + error));
    } else {
      results.addDouble(sum + error);
    }
  }
}
