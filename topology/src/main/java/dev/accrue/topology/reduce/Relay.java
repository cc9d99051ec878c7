package dev.accrue.topology.reduce;

import dev.accrue.compiler.eval.Failures;
import dev.accrue.compiler.eval.Selection;
import dev.accrue.topology.PlannedStep;
import dev.accrue.topology.change.ChangedGroups;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import dev.accrue.topology.fold.Pack;
import dev.accrue.topology.fold.StepFold;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns one step's changed groups into sections for the steps that read them. A group's old row is
 * taken back and its new one added, and those rows are folded just as events are.
 */
public final class Relay {
  /** Where a relay's results go. */
  public interface Out {
    /** Sections of the next level, for a reducer. */
    void send(int reducer, Slice sections);

    /** A step can't take the row of a group; no text says that this row is gone again. */
    void fail(int step, Slice groupKey, String problem);
  }

  /** Rows wait until they are about this large, so that their sections mostly fit a pack. */
  private static final int WAITING_BYTES = 512 << 10;

  private static final String TOO_LARGE = "its row takes more than " + Pack.MAX_BYTES + " bytes";

  /** A grouping's waiting rows, and the steps that read them. */
  private record Read(ChangedGroups rows, List<StepFold> readers) {}

  private final Read[] groupings;
  private final boolean isUnread;
  private final int reducers;
  private final Out out;
  private long waitingBytes;

  public Relay(PlannedStep step, List<PlannedStep> all, int reducers, Out out) {
    this.reducers = reducers;
    this.out = out;
    groupings = new Read[step.step().groupings().size()];
    Arrays.setAll(
        groupings,
        position ->
            new Read(
                new ChangedGroups(step, position),
                all.stream()
                    .filter(other -> other.reads(step, position))
                    .map(StepFold::new)
                    .toList()));
    isUnread = Arrays.stream(groupings).allMatch(grouping -> grouping.readers().isEmpty());
  }

  /** Whether no step reads any of these groups. */
  boolean isUnread() {
    return isUnread;
  }

  /** Notes that a cell has gone from one state to another; null is none. */
  public void replace(Slice shuffleKey, Slice key, @Nullable Slice before, @Nullable Slice after) {
    if (isUnread) {
      return;
    }
    if (before != null) {
      add(shuffleKey, key, before, -1);
    }
    if (after != null) {
      add(shuffleKey, key, after, 1);
    }
    if (waitingBytes > WAITING_BYTES) {
      flush();
    }
  }

  private void add(Slice shuffleKey, Slice key, Slice state, int weight) {
    Slice otherKeys = key.copy();
    Read grouping = groupings[otherKeys.readInt()];
    if (!grouping.readers().isEmpty()) {
      waitingBytes += shuffleKey.length() + key.length() + state.length();
      grouping.rows().add(shuffleKey.copy(), otherKeys, state.copy(), weight);
    }
  }

  /** Sends all that waits. */
  public void flush() {
    waitingBytes = 0;
    for (Read grouping : groupings) {
      if (grouping.rows().size() > 0) {
        ChangedGroups.Taken rows = grouping.rows().take();
        grouping.readers().forEach(reader -> fold(reader, rows, 0, rows.groups().size()));
      }
    }
  }

  private void fold(StepFold reader, ChangedGroups.Taken rows, int from, int to) {
    Sink[] sections = new Sink[reducers];
    Arrays.setAll(sections, reducer -> new Sink());
    Failures failures =
        rows.overflows().isEmpty() ? new Failures() : rows.failuresIn(reader.columnsRead());
    if (to - from > reader.maxRows()
        || !reader.write(
            rows.groups(), Selection.range(from, to), rows.tags(), failures, sections)) {
      if (to - from > 1) {
        fold(reader, rows, from, (from + to) / 2);
        fold(reader, rows, (from + to) / 2, to);
        return;
      }
      failures.add(from, TOO_LARGE);
    }
    // A row fails again when it is taken back, so one that never counted is never subtracted.
    failures
        .reasons()
        .subMap(from, to)
        .forEach(
            (row, reason) ->
                out.fail(
                    reader.step().number(),
                    rows.key(row),
                    rows.tags().getLong(row) > 0 ? rows.describe(row, reason) : ""));
    for (int reducer = 0; reducer < reducers; reducer++) {
      if (sections[reducer].size() > 0) {
        out.send(reducer, sections[reducer].slice());
      }
    }
  }
}
