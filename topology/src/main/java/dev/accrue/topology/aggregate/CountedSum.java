package dev.accrue.topology.aggregate;

import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;

/** A sum that counts its terms, so that it is NULL again once all have been taken back. */
final class CountedSum implements Invertible {
  private final Invertible sum;
  private long terms;

  CountedSum(Invertible sum) {
    this.sum = sum;
  }

  @Override
  public void reset() {
    terms = 0;
    sum.reset();
  }

  @Override
  public void add(Vector[] arguments, int row) {
    terms++;
    sum.add(arguments, row);
  }

  @Override
  public void negate() {
    terms = -terms;
    sum.negate();
  }

  @Override
  public void merge(Slice state) {
    terms += state.readSigned();
    sum.merge(state);
  }

  @Override
  public void write(Sink state) {
    state.writeSigned(terms);
    sum.write(state);
  }

  @Override
  public void finish(Vector results) {
    if (terms == 0) {
      results.addNull();
    } else {
      sum.finish(results);
    }
  }
}
