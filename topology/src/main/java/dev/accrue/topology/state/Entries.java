package dev.accrue.topology.state;

import dev.accrue.topology.encoding.Slice;
import org.jspecify.annotations.Nullable;

/** Bytes by key. */
public interface Entries {
  /** The value, which is good until its key is put. */
  @Nullable Slice get(Slice key);

  void put(Slice key, Slice value);

  /** Removes an entry of {@link KeySpace#CHANGING_GROUPS}. */
  default void remove(Slice key) {
    put(key, Slice.of(new byte[0]));
  }

  /** A hint that keys with these hashes are about to be read. */
  default void prefetch(int[] hashes, int count) {}
}
