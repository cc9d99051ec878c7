package dev.accrue.topology.reduce;

import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import dev.accrue.topology.state.Entries;
import dev.accrue.topology.state.KeySpace;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The cells of one shuffle key at a time. Most keys have few, and those share one small entry. Once
 * that is full it is marked as overflowed, and each further cell gets an entry of its own. So an
 * event costs the same however many cells its key has.
 */
public final class KeyCells {
  private static final int MAX_SHARED_BYTES = 160;
  private static final int WHOLE = 0;
  private static final int OVERFLOWED = 1;

  private final Entries entries;
  private final Sink entryKey = new Sink();
  private final Sink ownKey = new Sink();
  private final Sink entry = new Sink();
  private final Sink copies = new Sink();

  /** The shared cells: a key, its state, the next key, and so on. */
  private final List<Slice> shared = new ArrayList<>();

  private int sharedBytes;
  private boolean isOverflowed;
  private boolean isChanged;

  public KeyCells(Entries entries) {
    this.entries = entries;
  }

  /** Turns to a shuffle key, and tells whether it has any cells. */
  public boolean open(Slice shuffleKey) {
    KeySpace.GROUPS.begin(entryKey).write(shuffleKey);
    Slice stored = entries.get(entryKey.slice());
    shared.clear();
    copies.clear();
    isChanged = false;
    isOverflowed = stored != null && stored.readByte() == OVERFLOWED;
    sharedBytes = stored == null ? 0 : stored.length();
    while (stored != null && !stored.isEmpty()) {
      shared.add(stored.readChunk());
    }
    return stored != null;
  }

  /** Stores the cells of a key that had none, as they are; false if they don't fit one entry. */
  boolean putAll(Slice cells) {
    if (cells.length() > MAX_SHARED_BYTES) {
      return false;
    }
    entry.clear().writeByte(WHOLE);
    entry.write(cells);
    entries.put(entryKey.slice(), entry.slice());
    return true;
  }

  @Nullable Slice get(Slice key) {
    int index = indexOf(key);
    if (index >= 0) {
      return shared.get(index + 1).copy();
    }
    return isOverflowed ? entries.get(ownKey(key)) : null;
  }

  public void put(Slice key, Slice state) {
    int index = indexOf(key);
    int bytes = key.length() + state.length() + 2;
    if (index >= 0) {
      isChanged = true;
      // A count that gains a byte stays, though the entry may pass its limit by that byte.
      if (bytes <= MAX_SHARED_BYTES) {
        shared.set(index + 1, copies.keep(state));
        return;
      }
      shared.subList(index, index + 2).clear();
    } else if (!isOverflowed && sharedBytes + bytes <= MAX_SHARED_BYTES) {
      isChanged = true;
      sharedBytes += bytes;
      shared.add(copies.keep(key));
      shared.add(copies.keep(state));
      return;
    }
    isChanged |= !isOverflowed;
    isOverflowed = true;
    entries.put(ownKey(key), state);
  }

  /** Stores the shared entry if it has changed. */
  public void save() {
    if (isChanged) {
      entry.clear().writeByte(isOverflowed ? OVERFLOWED : WHOLE);
      for (Slice part : shared) {
        entry.writeChunk(part);
      }
      entries.put(entryKey.slice(), entry.slice());
    }
  }

  private int indexOf(Slice key) {
    for (int index = shared.size() - 2; index >= 0; index -= 2) {
      if (shared.get(index).hasSameBytes(key)) {
        return index;
      }
    }
    return -1;
  }

  private Slice ownKey(Slice key) {
    ownKey.clear().write(entryKey.slice());
    ownKey.write(key);
    return ownKey.slice();
  }
}
