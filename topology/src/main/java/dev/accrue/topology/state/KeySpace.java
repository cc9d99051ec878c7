package dev.accrue.topology.state;

import dev.accrue.topology.encoding.Sink;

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
  /** By shuffle key: its first cells. With a cell's key after that: a cell that didn't fit. */
  GROUPS(3),
  /** How far this copy of the store has been restored, and the last record that it didn't get. */
  RESTORED(4);

  private final int tag;

  KeySpace(int tag) {
    this.tag = tag;
  }

  /** Starts a key of this kind in the sink, which is emptied first. */
  public Sink begin(Sink key) {
    key.clear().writeByte(tag);
    return key;
  }
}
