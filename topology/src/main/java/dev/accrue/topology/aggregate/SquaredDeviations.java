package dev.accrue.topology.aggregate;

import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;

/**
 * Chan's parallel update. The mean is kept as its distance from one of the values, since on its own
 * it would lose the digits that matter when the values are large and close together.
 */
final class SquaredDeviations implements Aggregate {
  private long count;
  private double origin;
  private double mean;
  private double squares;

  @Override
  public void reset() {
    count = 0;
  }

  @Override
  public void add(Vector[] arguments, int row) {
    double value = arguments[0].getDouble(row);
    plus(1, value, 0, Double.isFinite(value) ? 0 : Double.NaN);
  }

  /** Takes the count, the sums of the distances from an origin and of their squares, and that. */
  @Override
  public void load(Vector[] partial, int row) {
    long events = partial[0].getLong(row);
    double distances = partial[1].getDouble(row);
    double average = distances / events;
    double deviations = Math.max(0, partial[2].getDouble(row) - distances * average);
    plus(events, partial[3].getDouble(row), average, deviations);
  }

  @Override
  public void merge(Slice state) {
    long events = state.readUnsigned();
    if (events > 0) {
      plus(events, state.readDouble(), state.readDouble(), state.readDouble());
    }
  }

  private void plus(long events, double otherOrigin, double otherMean, double otherSquares) {
    if (count == 0) {
      origin = otherOrigin;
      mean = otherMean;
      squares = otherSquares;
    } else {
      double distance = (otherOrigin - origin) + (otherMean - mean);
      double share = (double) events / (count + events);
      mean += distance * share;
      squares += otherSquares + distance * distance * count * share;
    }
    count += events;
  }

  @Override
  public void write(Sink state) {
    state.writeUnsigned(count);
    if (count > 0) {
      state.writeDouble(origin);
      state.writeDouble(mean);
      state.writeDouble(squares);
    }
  }

  @Override
  public void finish(Vector results) {
    if (count == 0) {
      results.addNull();
    } else {
      results.addDouble(squares);
    }
  }
}
