package dev.accrue.topology.fold;

import dev.accrue.compiler.eval.Selection;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.encoding.ByteMap;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import dev.accrue.topology.encoding.ValueCodec;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Arrays;

/** Numbers distinct keys from zero, in the order they appear. */
final class KeyNumbers {
  /** For keys that start with their first value. */
  static final int NO_TAG = -1;

  private final ByteMap numbers;
  private final IntArrayList addresses = new IntArrayList();
  private final Sink key = new Sink();
  private final Sink value = new Sink();

  KeyNumbers(int expectedKeys) {
    numbers = new ByteMap(expectedKeys);
  }

  int size() {
    return addresses.size();
  }

  Slice key(int number) {
    return numbers.key(addresses.getInt(number));
  }

  /** For each selected row, the number of the key made of the tag and the row's values. */
  int[] number(int tag, Vector[] columns, ValueCodec[] codecs, Selection rows) {
    int[] found = new int[rows.size()];
    boolean allLongs = Arrays.stream(columns).allMatch(c -> c.storage() == Vector.Storage.LONG);
    for (int i = 0; i < found.length; i++) {
      // Neighbouring events mostly fall on the same day.
      boolean repeats = i > 0 && allLongs && sameLongs(columns, rows.row(i - 1), rows.row(i));
      found[i] = repeats ? found[i - 1] : number(tag, columns, codecs, rows.row(i));
    }
    return found;
  }

  private static boolean sameLongs(Vector[] columns, int row, int other) {
    for (Vector column : columns) {
      if (column.getLong(row) != column.getLong(other)
          || column.isNull(row) != column.isNull(other)) {
        return false;
      }
    }
    return true;
  }

  private int number(int tag, Vector[] columns, ValueCodec[] codecs, int row) {
    key.clear();
    if (tag != NO_TAG) {
      key.writeUnsigned(tag);
    }
    for (int column = 0; column < columns.length; column++) {
      codecs[column].write(columns[column], row, key);
    }
    Slice bytes = key.slice();
    int hash = ByteMap.hash(bytes);
    int slot = numbers.slotOf(bytes, hash);
    if (numbers.address(slot) != ByteMap.ABSENT) {
      return numbers.value(numbers.address(slot)).readInt();
    }
    value.clear().writeUnsigned(size());
    addresses.add(numbers.put(slot, bytes, hash, value.slice(), false));
    return size() - 1;
  }
}
