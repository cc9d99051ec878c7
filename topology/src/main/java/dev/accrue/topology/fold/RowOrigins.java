package dev.accrue.topology.fold;

import dev.accrue.schemas.EventDecoder;
import java.util.Arrays;

/** For each decoded row, its record in the {@link EventBatch} and its index in that record. */
final class RowOrigins implements EventDecoder.Listener {
  private long[] origins;
  private int rows;
  private int record;

  RowOrigins(int expectedRows) {
    origins = new long[expectedRows + 1];
  }

  void startRecord(int position) {
    record = position;
  }

  @Override
  public void valid(int index) {
    if (rows == origins.length) {
      origins = Arrays.copyOf(origins, rows * 2);
    }
    origins[rows++] = (long) record << Integer.SIZE | index;
  }

  int record(int row) {
    return (int) (origins[row] >>> Integer.SIZE);
  }

  int index(int row) {
    return (int) origins[row];
  }
}
