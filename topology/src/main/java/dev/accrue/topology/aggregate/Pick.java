package dev.accrue.topology.aggregate;

import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Accumulator.Direction;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import dev.accrue.topology.encoding.ValueCodec;
import dev.accrue.topology.encoding.ValueOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The row that comes first in an order, held as the bytes of its values, those that sort it
 * leading. Over changing rows a minimum or maximum is one too, and the reducer keeps all candidates
 * in order.
 */
public final class Pick implements Aggregate {
  private final boolean givesAll;
  private final List<SqlType> types;
  private final List<Direction> order;
  private final ValueCodec[] codecs;
  private Sink first = new Sink();
  private Sink candidate = new Sink();

  Pick(Accumulator accumulator) {
    givesAll = accumulator.kind() == Accumulator.Kind.PICK;
    types = stored(accumulator, accumulator.arguments());
    boolean highest =
        accumulator.kind() == Accumulator.Kind.MAX || accumulator.kind() == Accumulator.Kind.MAX_BY;
    order =
        givesAll
            ? accumulator.order()
            : Collections.nCopies(types.size(), new Direction(highest, !highest));
    codecs = types.stream().map(ValueCodec::of).toArray(ValueCodec[]::new);
  }

  /** An accumulator's arguments in the order that a row's bytes have them. */
  public static <T> List<T> stored(Accumulator accumulator, List<T> arguments) {
    List<T> stored = new ArrayList<>(arguments);
    if (accumulator.kind() != Accumulator.Kind.PICK) {
      Collections.reverse(stored);
    }
    return stored;
  }

  /** Negative if the left row comes first, and zero only for the same bytes. */
  public int compare(Slice leftRow, Slice rightRow) {
    Slice left = leftRow.copy();
    Slice right = rightRow.copy();
    for (int i = 0; i < order.size(); i++) {
      Object one = codecs[i].readRaw(left);
      Object other = codecs[i].readRaw(right);
      Direction direction = order.get(i);
      int sign =
          one == null || other == null
              ? Boolean.compare(one == null, other == null) * (direction.nullsFirst() ? -1 : 1)
              : ValueOrder.compare(types.get(i), one, other) * (direction.descending() ? -1 : 1);
      if (sign != 0) {
        return sign;
      }
    }
    return leftRow.compareBytes(rightRow);
  }

  /** Makes this row the first; no bytes stand for none. */
  public void set(Slice row) {
    first.clear().write(row);
  }

  @Override
  public void reset() {
    first.clear();
  }

  @Override
  public void add(Vector[] stored, int row) {
    candidate.clear();
    for (int i = 0; i < codecs.length; i++) {
      codecs[i].write(stored[i], row, candidate);
    }
    if (isBeatenBy(candidate.slice())) {
      Sink beaten = first;
      first = candidate;
      candidate = beaten;
    }
  }

  @Override
  public void merge(Slice state) {
    Slice row = state.readChunk();
    if (!row.isEmpty() && isBeatenBy(row)) {
      set(row);
    }
  }

  private boolean isBeatenBy(Slice row) {
    return first.size() == 0 || compare(row, first.slice()) < 0;
  }

  @Override
  public void write(Sink state) {
    state.writeChunk(first.slice());
  }

  /** Gives the last of the stored values, which is an extreme's first argument. */
  @Override
  public void finish(Vector results) {
    Slice row = first.slice();
    Object value = null;
    for (int i = 0; !row.isEmpty(); i++) {
      value = codecs[i].readRaw(row);
    }
    ValueCodec.addRaw(value, results);
  }

  @Override
  public void finish(Vector[] columns, int start) {
    if (!givesAll) {
      finish(columns[start]);
      return;
    }
    Slice row = first.slice();
    for (int i = 0; i < codecs.length; i++) {
      if (row.isEmpty()) {
        columns[start + i].addNull();
      } else {
        codecs[i].read(row, columns[start + i]);
      }
    }
  }
}
