package dev.accrue.topology.aggregate;

import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import java.math.BigDecimal;
import java.math.BigInteger;

/** Sums in 128 bits, so that only the result can overflow, whatever the order of the events. */
final class IntegerSum implements Invertible {
  private static final int EMPTY = 0;
  private static final int NARROW = 1;
  private static final int WIDE = 2;

  private boolean isEmpty = true;

  /** The sum is {@code wraps * 2^64 + low}. */
  private long wraps;

  private long low;

  @Override
  public void reset() {
    isEmpty = true;
    wraps = 0;
    low = 0;
  }

  @Override
  public void add(Vector[] arguments, int row) {
    plus(arguments[0].getLong(row));
  }

  @Override
  public void load(Vector[] partial, int row) {
    if (partial[0].storage() == Vector.Storage.LONG) {
      add(partial, row);
      return;
    }
    BigInteger sum = ((BigDecimal) partial[0].getObject(row)).toBigIntegerExact();
    plus(sum.longValue());
    wraps += sum.subtract(BigInteger.valueOf(sum.longValue())).shiftRight(64).longValueExact();
  }

  private void plus(long value) {
    long sum = low + value;
    if (((low ^ sum) & (value ^ sum)) < 0) {
      wraps += value < 0 ? -1 : 1;
    }
    low = sum;
    isEmpty = false;
  }

  @Override
  public void negate() {
    // The lowest long is its own negation, which is one wrap short.
    wraps = (low == Long.MIN_VALUE ? 1 : 0) - wraps;
    low = -low;
  }

  @Override
  public void merge(Slice state) {
    int form = state.readByte();
    if (form != EMPTY) {
      plus(state.readSigned());
    }
    if (form == WIDE) {
      wraps += state.readSigned();
    }
  }

  @Override
  public void write(Sink state) {
    state.writeByte(isEmpty ? EMPTY : wraps == 0 ? NARROW : WIDE);
    if (!isEmpty) {
      state.writeSigned(low);
    }
    if (wraps != 0) {
      state.writeSigned(wraps);
    }
  }

  @Override
  public void finish(Vector results) {
    if (isEmpty) {
      results.addNull();
    } else if (wraps == 0) {
      ExactResult.add(low, results);
    } else {
      BigInteger sum = BigInteger.valueOf(wraps).shiftLeft(64).add(BigInteger.valueOf(low));
      ExactResult.add(new BigDecimal(sum), results);
    }
  }
}
