package dev.accrue.topology.reduce;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.topology.aggregate.GroupState;
import dev.accrue.topology.change.ChangeWriter;
import dev.accrue.topology.change.Progress;
import dev.accrue.topology.encoding.Format;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import dev.accrue.topology.state.ReducerStore;
import java.util.function.Consumer;

/** Merges packs into one store, and writes out the state of each group that changed. */
public final class Reducer {
  private static final Slice NO_BYTES = Slice.of(new byte[0]);

  private final Family family;
  private final ReducerStore store;
  private final Continuity continuity;
  private final KeyCells cells;
  private final ChangeWriter changes;
  private final GroupState[] states;
  private final boolean hasMarks;
  private final Sink merged = new Sink();
  private final Sink markKey = new Sink();
  private final Sink changed = new Sink();

  /** Takes a store that has been restored; {@code changes} gets the changes topic's records. */
  public Reducer(Family family, ReducerStore store, Consumer<byte[]> changes) {
    this.family = family;
    this.store = store;
    this.changes = new ChangeWriter(changes);
    cells = new KeyCells(store);
    states = GroupState.of(family);
    hasMarks =
        family.groupings().stream()
            .flatMap(grouping -> grouping.feeds().stream())
            .anyMatch(feed -> feed.once() != null);
    store.beginWriting();
    continuity = new Continuity(store, family.models());
  }

  /** Applies a pack that {@link dev.accrue.topology.fold.Fold} made. */
  public void reduce(byte[] packBytes) {
    Slice pack = Format.open(packBytes, "a record of the shuffle topic");
    Progress progress =
        continuity.advance(
            pack.readInt(),
            pack.readUnsigned(),
            pack.readUnsigned(),
            !Format.isFirstVersion(packBytes));
    Slice setAside = pack.readChunk();
    while (!pack.isEmpty()) {
      for (int ready = cells.prefetchKeys(pack.copy()); ready > 0; ready--) {
        mergeKey(pack.readChunk(), pack.readChunk());
      }
    }
    changes.end(progress, setAside);
    store.flush();
  }

  private void mergeKey(Slice shuffleKey, Slice partials) {
    if (!cells.open(shuffleKey) && !hasMarks && cells.putAll(partials)) {
      changes.addCells(shuffleKey, partials);
      return;
    }
    changed.clear();
    for (int ready = 0; !partials.isEmpty(); ready--) {
      ready = ready > 0 ? ready : cells.prefetchCells(NO_BYTES, partials.copy());
      mergeCell(partials.readChunk(), partials.readChunk());
      if (changed.size() > (partials.isEmpty() ? 0 : Format.FULL_RECORD_BYTES)) {
        changes.addCells(shuffleKey, changed.slice());
        changed.clear();
      }
    }
    cells.save();
  }

  private void mergeCell(Slice key, Slice partial) {
    int grouping = key.copy().readInt();
    GroupState state = states[grouping];
    int place = cells.find(key);
    Slice before = cells.get(place, key);
    state.reset();
    if (before != null) {
      state.merge(before.copy());
    }
    state.merge(partial);
    while (!partial.isEmpty()) {
      for (int ready = cells.prefetchCells(key, partial.copy()); ready > 0; ready--) {
        mergeMark(grouping, key, partial.readChunk(), partial.readChunk());
      }
    }
    state.write(merged.clear());
    Slice after = merged.slice();
    if (before == null || !before.hasSameBytes(after)) {
      cells.put(place, key, after);
      changed.writeChunk(key);
      changed.writeChunk(after);
    }
  }

  /** A value that its group has seen is a cell with no state, under the group's key and its own. */
  private void mergeMark(int grouping, Slice groupKey, Slice mark, Slice contribution) {
    markKey.clear().write(groupKey);
    markKey.write(mark);
    Slice key = markKey.slice();
    if (cells.get(cells.find(key), key) == null) {
      cells.add(key, NO_BYTES);
      Feed feed = family.groupings().get(grouping).feeds().get(contribution.readInt());
      for (Feed.Contribution to : feed.contributions()) {
        states[grouping].aggregate(to.accumulator()).merge(contribution);
      }
    }
  }
}
