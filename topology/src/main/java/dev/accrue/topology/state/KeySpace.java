package dev.accrue.topology.state;

import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;

/** The kinds of entry in a store, told apart by their key's first byte. */
public enum KeySpace {
  /**
   * Written when the generation is made, so that a store without it is known to be lost. It has the
   * offsets where the generation began.
   */
  BIRTH(0),
  /** What {@link Changelog} has to remember. */
  CHANGELOG(1),
  /** By source partition: the offset up to which events are counted. */
  PROGRESS(2),
  /**
   * The first step's, by shuffle key: its first cells. With a cell's key after that: a cell that
   * didn't fit.
   */
  GROUPS(3),
  /** How far this copy of the store has been restored, and the last record that it didn't get. */
  RESTORED(4),
  /** As {@link #GROUPS}, after the number of another step that reads events. */
  STEP_GROUPS(5),
  /**
   * The same for a step over changing rows. Only here can an entry be removed, which no value
   * means.
   */
  CHANGING_GROUPS(6),
  /**
   * How many packs have passed between reducers. After a source partition: how far those have come.
   */
  RELAYED(7);

  private final int tag;

  KeySpace(int tag) {
    this.tag = tag;
  }

  /** Whether this is how an entry's removal is written. */
  static boolean isRemoval(Slice key, Slice value) {
    return value.isEmpty() && CHANGING_GROUPS.holds(key);
  }

  public boolean holds(Slice key) {
    return key.array()[key.position()] == tag;
  }

  /** Starts a key of this kind in the sink, which is emptied first. */
  public Sink begin(Sink key) {
    key.clear().writeByte(tag);
    return key;
  }
}
