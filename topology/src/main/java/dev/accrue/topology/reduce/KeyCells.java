package dev.accrue.topology.reduce;

import dev.accrue.topology.PlannedStep;
import dev.accrue.topology.encoding.ByteMap;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import dev.accrue.topology.state.Entries;
import dev.accrue.topology.state.KeySpace;
import org.jspecify.annotations.Nullable;

/**
 * The cells of one shuffle key at a time. Most keys have few, and those share one small entry. Once
 * that is full it is marked as overflowed, and each further cell gets an entry of its own. So an
 * event costs the same however many cells its key has.
 */
public final class KeyCells {
  private static final int MAX_SHARED_BYTES = 160;
  private static final int KEYS_AHEAD = 32;
  private static final int NOT_SHARED = -1;

  private final Entries entries;
  private final Sink prefix = new Sink();
  private final boolean canRemove;
  private final Sink entryKey = new Sink();
  private final Sink ownKey = new Sink();
  private final Sink cell = new Sink();

  /** The shared entry: {@link #ownEntries}, then a key, its state, the next key, and so on. */
  private final Sink entry = new Sink();

  /** Where each shared cell starts in the entry, and where the last one ends. */
  private final int[] starts = new int[MAX_SHARED_BYTES + 1];

  /** Of each shared cell's key. Comparing these spares reading the entry again for every cell. */
  private final long[] digests = new long[MAX_SHARED_BYTES];

  private final int[] hashes = new int[KEYS_AHEAD];
  private int count;

  /** How many cells have an entry of their own; where none can be removed, it stops at one. */
  private long ownEntries;

  private boolean isChanged;

  public KeyCells(Entries entries, PlannedStep step) {
    this.entries = entries;
    canRemove = step.isChanging();
    if (step.number() == 0) {
      KeySpace.GROUPS.begin(prefix);
    } else {
      (canRemove ? KeySpace.CHANGING_GROUPS : KeySpace.STEP_GROUPS)
          .begin(prefix)
          .writeUnsigned(step.number());
    }
  }

  /** Gets ready to open the next few shuffle keys of these pairs, and tells how many. */
  int prefetchKeys(Slice pairs) {
    int ahead = 0;
    for (; ahead < hashes.length && !pairs.isEmpty(); pairs.readChunk()) {
      ownKey.clear().write(prefix.slice());
      ownKey.write(pairs.readChunk());
      hashes[ahead++] = ByteMap.hash(ownKey.slice());
    }
    entries.prefetch(hashes, ahead);
    return ahead;
  }

  /** The same for the open key's cells, whose keys are the start and each pair's first chunk. */
  int prefetchCells(Slice start, Slice pairs) {
    if (ownEntries == 0) {
      return 1;
    }
    int ahead = 0;
    for (; ahead < hashes.length && !pairs.isEmpty(); pairs.readChunk()) {
      ownKey(start);
      ownKey.write(pairs.readChunk());
      hashes[ahead++] = ByteMap.hash(ownKey.slice());
    }
    entries.prefetch(hashes, ahead);
    return ahead;
  }

  /** Turns to a shuffle key, and tells whether it has any cells. */
  public boolean open(Slice shuffleKey) {
    entryKey.clear().write(prefix.slice());
    entryKey.write(shuffleKey);
    Slice stored = entries.get(entryKey.slice());
    entry.clear();
    if (stored == null) {
      entry.writeUnsigned(0);
    } else {
      entry.write(stored);
    }
    isChanged = false;
    index();
    return stored != null;
  }

  private void index() {
    Slice cells = entry.slice();
    ownEntries = cells.readUnsigned();
    for (count = 0; !cells.isEmpty(); count++) {
      starts[count] = cells.position();
      digests[count] = cells.readChunk().digest();
      cells.readChunk();
    }
    starts[count] = entry.size();
  }

  /** Stores the cells of a key that had none, as they are; false if they don't fit one entry. */
  boolean putAll(Slice cells) {
    if (cells.length() > MAX_SHARED_BYTES) {
      return false;
    }
    entry.write(cells);
    entries.put(entryKey.slice(), entry.slice());
    return true;
  }

  /**
   * The cell's place, for {@link #get} and {@link #put}. Adding others doesn't change it, but
   * removing does.
   */
  int find(Slice key) {
    long digest = key.digest();
    for (int index = count - 1; index >= 0; index--) {
      if (digests[index] == digest && cellAt(index).readChunk().hasSameBytes(key)) {
        return index;
      }
    }
    return NOT_SHARED;
  }

  /** The cell's state, which is good until a cell is put other than by {@link #add}. */
  @Nullable Slice get(int index, Slice key) {
    if (index == NOT_SHARED) {
      return ownEntries > 0 ? entries.get(ownKey(key)) : null;
    }
    Slice shared = cellAt(index);
    shared.readChunk();
    return shared.readChunk();
  }

  /** Adds a cell that the key doesn't have yet. */
  public void add(Slice key, Slice state) {
    put(NOT_SHARED, key, state);
  }

  void put(int index, Slice key, Slice state) {
    int bytes = key.length() + state.length() + 2;
    // A count that gains a byte stays, though the entry may pass its limit by that byte.
    if (index != NOT_SHARED && bytes <= MAX_SHARED_BYTES) {
      cell.clear().writeChunk(key);
      cell.writeChunk(state);
      replace(index, cell.slice());
    } else if (index == NOT_SHARED && ownEntries == 0 && entry.size() + bytes <= MAX_SHARED_BYTES) {
      entry.writeChunk(key);
      entry.writeChunk(state);
      digests[count++] = key.digest();
      starts[count] = entry.size();
      isChanged = true;
    } else {
      unshare(index);
      if (canRemove ? entries.get(ownKey(key)) == null : ownEntries == 0) {
        countOwn(1);
      }
      entries.put(ownKey(key), state);
    }
  }

  @Nullable Slice get(Slice key) {
    return get(find(key), key);
  }

  void put(Slice key, Slice state) {
    put(find(key), key, state);
  }

  /** Removes a cell of a step over changing rows, if it is there. */
  void remove(Slice key) {
    int index = find(key);
    if (index == NOT_SHARED && get(index, key) != null) {
      entries.remove(ownKey(key));
      countOwn(-1);
    }
    unshare(index);
  }

  private void replace(int index, Slice bytes) {
    int growth = bytes.length() - (starts[index + 1] - starts[index]);
    entry.replace(starts[index], starts[index + 1], bytes);
    for (int later = index + 1; growth != 0 && later <= count; later++) {
      starts[later] += growth;
    }
    isChanged = true;
  }

  private void unshare(int index) {
    if (index != NOT_SHARED) {
      replace(index, cell.clear().slice());
      index();
    }
  }

  private void countOwn(int more) {
    cell.clear().writeUnsigned(ownEntries + more);
    entry.replace(0, starts[0], cell.slice());
    index();
    isChanged = true;
  }

  /** Stores the shared entry if it has changed. */
  public void save() {
    if (isChanged && count == 0 && ownEntries == 0) {
      entries.remove(entryKey.slice());
    } else if (isChanged) {
      entries.put(entryKey.slice(), entry.slice());
    }
  }

  private Slice cellAt(int index) {
    return entry.slice(starts[index], starts[index + 1]);
  }

  private Slice ownKey(Slice key) {
    ownKey.clear().write(entryKey.slice());
    ownKey.write(key);
    return ownKey.slice();
  }
}
