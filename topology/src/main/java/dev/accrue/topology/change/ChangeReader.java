package dev.accrue.topology.change;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.type.Batch;
import dev.accrue.topology.aggregate.GroupState;
import dev.accrue.topology.encoding.Format;
import dev.accrue.topology.encoding.Slice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Turns records of the changes topic into rows of the family's tables. For one thread. */
public final class ChangeReader {
  private final Family family;
  private final ChangedGroups[] groupings;
  private final List<RollupRows> rollups;
  private final List<SetAside> setAside = new ArrayList<>();

  public ChangeReader(Family family) {
    this.family = family;
    GroupState[] states = GroupState.of(family);
    groupings = new ChangedGroups[states.length];
    Arrays.setAll(
        groupings,
        i -> new ChangedGroups(family.groupings().get(i), family.shuffleKeys(), states[i]));
    rollups = family.rollups().stream().map(RollupRows::new).toList();
  }

  /**
   * Reads a record, whose rows get {@code version}. One partition's records must come in order.
   *
   * @return the progress if the record ends a unit; a unit must be published whole or not at all
   */
  public Optional<Progress> add(byte[] record, long version) {
    Slice bytes = Format.open(record, "a record of the changes topic");
    while (!bytes.isEmpty()) {
      if (bytes.readByte() == ChangeWriter.END) {
        Progress progress = Progress.read(bytes, Format.isFirstVersion(record));
        while (!bytes.isEmpty()) {
          setAside.add(SetAside.read(bytes));
        }
        return Optional.of(progress);
      }
      Slice shuffleKey = bytes.readChunk();
      for (Slice cells = bytes.readChunk(); !cells.isEmpty(); ) {
        Slice key = cells.readChunk();
        groupings[key.readInt()].add(shuffleKey.copy(), key, cells.readChunk(), version);
      }
    }
    return Optional.empty();
  }

  /** How many rows {@link #take} would give. */
  public int pendingRows() {
    return family.rollups().stream().mapToInt(rollup -> groupings[rollup.grouping()].size()).sum();
  }

  /**
   * For each rollup, the rows read since the last call: the table's columns, whether the row is
   * deleted, and its version. A deleted row has only its key columns. Rows that can't be computed
   * are left out, so ask {@link #failure} before publishing.
   */
  public List<Batch> take() {
    List<ChangedGroups.Taken> taken = Arrays.stream(groupings).map(ChangedGroups::take).toList();
    return rollups.stream().map(rollup -> rollup.rowsOf(taken.get(rollup.grouping()))).toList();
  }

  public List<SetAside> takeSetAside() {
    List<SetAside> taken = List.copyOf(setAside);
    setAside.clear();
    return taken;
  }

  /**
   * Present while the newest state taken of some group has no row: a sum overflows, or a column
   * divides by zero. The model's own SELECT would fail at these offsets, but later events may mend
   * the group.
   */
  public Optional<AccrueException> failure() {
    return rollups.stream().flatMap(rollup -> rollup.failure().stream()).findFirst();
  }

  /** By key, why each of a rollup's groups has no row. */
  public Map<String, String> failing(int rollup) {
    return Collections.unmodifiableMap(rollups.get(rollup).failing());
  }

  /** Takes what {@link #failing} gave an earlier reader, before the first record. */
  public void restoreFailing(int rollup, Map<String, String> groups) {
    rollups.get(rollup).failing().putAll(groups);
  }
}
