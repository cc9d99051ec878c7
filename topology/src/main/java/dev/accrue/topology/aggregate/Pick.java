package dev.accrue.topology.aggregate;

import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Accumulator.Direction;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import dev.accrue.topology.encoding.ValueCodec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The row that comes first in an order, held as the bytes of its values, those that sort it
 * leading. Over changing rows a minimum or maximum is one too, and the reducer keeps all candidates
 * in order.
 */
public final class Pick implements Aggregate {
  private final boolean givesAll;

  private final List<Direction> order;
  private final ValueCodec[] codecs;
  private Sink first = new Sink();
  private Sink candidate = new Sink();

  /**
   * The first row so far, while it is still in its batch. Most are beaten before they are written.
   */
  private Vector @Nullable [] unwritten;

  private int unwrittenRow;

  Pick(Accumulator accumulator) {
    givesAll = accumulator.kind() == Accumulator.Kind.PICK;
    List<SqlType> types = stored(accumulator, accumulator.arguments());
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
      boolean leftIsNull = codecs[i].skipNull(left);
      boolean rightIsNull = codecs[i].skipNull(right);
      int sign =
          leftIsNull || rightIsNull
              ? byNulls(i, leftIsNull, rightIsNull)
              : directed(i, codecs[i].compareNext(left, right));
      if (sign != 0) {
        return sign;
      }
    }
    return leftRow.compareBytes(rightRow);
  }

  private int byNulls(int column, boolean leftIsNull, boolean rightIsNull) {
    return Boolean.compare(leftIsNull, rightIsNull) * (order.get(column).nullsFirst() ? -1 : 1);
  }

  private int directed(int column, int ascending) {
    return order.get(column).descending() ? -ascending : ascending;
  }

  /** Compares a row with the unwritten one as far as both are sorted by numbers or times. */
  private int compareLeading(Vector[] stored, int row, Vector[] others) {
    int sign = 0;
    for (int i = 0;
        sign == 0 && i < order.size() && stored[i].storage() == Vector.Storage.LONG;
        i++) {
      boolean isNull = stored[i].isNull(row);
      boolean otherIsNull = others[i].isNull(unwrittenRow);
      sign =
          isNull || otherIsNull
              ? byNulls(i, isNull, otherIsNull)
              : directed(i, Long.compare(stored[i].getLong(row), others[i].getLong(unwrittenRow)));
    }
    return sign;
  }

  /** Makes this row the first; no bytes stand for none. */
  public void set(Slice row) {
    unwritten = null;
    first.clear().write(row);
  }

  @Override
  public void reset() {
    unwritten = null;
    first.clear();
  }

  @Override
  public void add(Vector[] stored, int row) {
    int sign =
        unwritten != null ? compareLeading(stored, row, unwritten) : first.size() == 0 ? -1 : 0;
    if (sign < 0) {
      unwritten = stored;
      unwrittenRow = row;
    } else if (sign == 0) {
      load(stored, row);
    }
  }

  @Override
  public void load(Vector[] stored, int row) {
    writeFirst();
    encode(stored, row, candidate);
    if (isBeatenBy(candidate.slice())) {
      Sink beaten = first;
      first = candidate;
      candidate = beaten;
    }
  }

  private void encode(Vector[] stored, int row, Sink bytes) {
    bytes.clear();
    for (int i = 0; i < codecs.length; i++) {
      codecs[i].write(stored[i], row, bytes);
    }
  }

  private Slice writeFirst() {
    if (unwritten != null) {
      encode(unwritten, unwrittenRow, first);
      unwritten = null;
    }
    return first.slice();
  }

  @Override
  public void merge(Slice state) {
    writeFirst();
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
    state.writeChunk(writeFirst());
  }

  /** Gives the last of the stored values, which is an extreme's first argument. */
  @Override
  public void finish(Vector results) {
    Slice row = writeFirst();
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
    Slice row = writeFirst();
    for (int i = 0; i < codecs.length; i++) {
      if (row.isEmpty()) {
        columns[start + i].addNull();
      } else {
        codecs[i].read(row, columns[start + i]);
      }
    }
  }
}
