package dev.accrue.topology.aggregate;

import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import java.math.BigInteger;
import java.util.Arrays;

/**
 * The sum of floats, or their squared deviations, kept with no rounding at all. So a row that is
 * taken back leaves no trace, however large it was beside the others.
 */
final class ExactMoments implements Invertible {
  /** The number {@code digits * 2^exponent}, with the fewest digits that give it. */
  private record Binary(BigInteger digits, int exponent) {
    static final Binary ZERO = new Binary(BigInteger.ZERO, 0);
    private static final int FRACTION_BITS = 52;

    static Binary of(BigInteger digits, int exponent) {
      int zeros = digits.getLowestSetBit();
      return zeros < 0 ? ZERO : new Binary(digits.shiftRight(zeros), exponent + zeros);
    }

    static Binary of(double finite) {
      int exponent = Math.getExponent(finite) - FRACTION_BITS;
      return of(BigInteger.valueOf((long) Math.scalb(finite, -exponent)), exponent);
    }

    static Binary read(Slice bytes) {
      return new Binary(new BigInteger(bytes.readChunk().toArray()), (int) bytes.readSigned());
    }

    void write(Sink sink) {
      sink.writeChunk(digits.toByteArray());
      sink.writeSigned(exponent);
    }

    Binary plus(Binary other) {
      int lowest = Math.min(exponent, other.exponent);
      return of(
          digits.shiftLeft(exponent - lowest).add(other.digits.shiftLeft(other.exponent - lowest)),
          lowest);
    }

    Binary times(Binary other) {
      return of(digits.multiply(other.digits), exponent + other.exponent);
    }

    Binary negated() {
      return new Binary(digits.negate(), exponent);
    }

    double dividedBy(long divisor) {
      // So many digits alone could pass the largest double.
      int excess = Math.max(0, digits.bitLength() - 2 * Long.SIZE);
      return Math.scalb(digits.shiftRight(excess).doubleValue() / divisor, exponent + excess);
    }
  }

  private static final int ALL = 0;
  private static final int NAN = 1;
  private static final int POSITIVE_INFINITY = 2;
  private static final int NEGATIVE_INFINITY = 3;

  private final boolean givesDeviations;
  private final long[] counts = new long[4];
  private Binary sum = Binary.ZERO;
  private Binary squares = Binary.ZERO;

  ExactMoments(boolean givesDeviations) {
    this.givesDeviations = givesDeviations;
  }

  @Override
  public void reset() {
    Arrays.fill(counts, 0);
    sum = Binary.ZERO;
    squares = Binary.ZERO;
  }

  @Override
  public void add(Vector[] arguments, int row) {
    double value = arguments[0].getDouble(row);
    counts[ALL]++;
    if (!Double.isFinite(value)) {
      counts[Double.isNaN(value) ? NAN : value > 0 ? POSITIVE_INFINITY : NEGATIVE_INFINITY]++;
      return;
    }
    Binary exact = Binary.of(value);
    sum = sum.plus(exact);
    if (givesDeviations) {
      squares = squares.plus(exact.times(exact));
    }
  }

  @Override
  public void negate() {
    Arrays.setAll(counts, i -> -counts[i]);
    sum = sum.negated();
    squares = squares.negated();
  }

  @Override
  public void merge(Slice state) {
    for (int i = 0; i < counts.length; i++) {
      counts[i] += state.readSigned();
    }
    sum = sum.plus(Binary.read(state));
    if (givesDeviations) {
      squares = squares.plus(Binary.read(state));
    }
  }

  @Override
  public void write(Sink state) {
    for (long count : counts) {
      state.writeSigned(count);
    }
    sum.write(state);
    if (givesDeviations) {
      squares.write(state);
    }
  }

  @Override
  public void finish(Vector results) {
    if (counts[ALL] == 0) {
      results.addNull();
      return;
    }
    double infinite =
        (counts[NAN] > 0 ? Double.NaN : 0)
            + (counts[POSITIVE_INFINITY] > 0 ? Double.POSITIVE_INFINITY : 0)
            + (counts[NEGATIVE_INFINITY] > 0 ? Double.NEGATIVE_INFINITY : 0);
    if (givesDeviations) {
      Binary count = Binary.of(BigInteger.valueOf(counts[ALL]), 0);
      results.addDouble(
          infinite == 0
              ? squares.times(count).plus(sum.times(sum).negated()).dividedBy(counts[ALL])
              : Double.NaN);
    } else {
      double total = infinite == 0 ? sum.dividedBy(1) : infinite;
      results.addDouble(results.type().kind() == SqlType.Kind.FLOAT32 ? (float) total : total);
    }
  }
}
