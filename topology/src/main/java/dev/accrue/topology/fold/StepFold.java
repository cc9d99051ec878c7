package dev.accrue.topology.fold;

import dev.accrue.compiler.eval.Failures;
import dev.accrue.compiler.eval.Selection;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.PlannedStep;
import dev.accrue.topology.aggregate.GroupState;
import dev.accrue.topology.encoding.Sink;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Pre-aggregates one step's input into a <i>section</i> of each reducer's {@link Pack}.
 *
 * <p>A section holds pairs of chunks: a shuffle key and its cells. A <i>cell</i> is a pair of
 * chunks too: the grouping's number with its other keys, and the partial state. After that state
 * come the group's <i>marks</i>, one pair for each value of a feed that counts values once: the
 * set's number with the value, and the feed's number with what it adds if the value is new. Over
 * changing rows that is led by how many more rows have the value, and {@link Marks} has a second
 * kind.
 */
public final class StepFold {
  /** Bounds the memory for a range however many feeds there are, and keeps it near the cache. */
  private static final int MAX_ARRIVALS = 600_000;

  private final PlannedStep step;
  private final Feeds feeds;
  private final GroupState[] states;

  public StepFold(PlannedStep step) {
    this.step = step;
    feeds = new Feeds(step);
    states = GroupState.of(step);
  }

  public PlannedStep step() {
    return step;
  }

  /** The most rows to fold at once. */
  public int maxRows() {
    return Math.max(1, MAX_ARRIVALS / feeds.wired().size());
  }

  public Set<Integer> columnsRead() {
    return feeds.columnsRead();
  }

  /**
   * Appends a section for the selected rows to each pack. If one would pass {@link Pack#MAX_BYTES},
   * it leaves all as they were and returns false.
   *
   * @param weights for changing rows, 1 for each that comes and -1 for each that goes
   * @param failures gets the rows that an expression fails on, which are left out
   */
  public boolean write(
      Batch input, Selection rows, @Nullable Vector weights, Failures failures, Sink[] packs) {
    Arrivals arrivals =
        new Arrivals(
            step.step().shuffleKeys(),
            feeds.wired(),
            feeds.evaluate(input, rows, failures),
            weights,
            states);
    int[] before = Arrays.stream(packs).mapToInt(Sink::size).toArray();
    int[] starts =
        Arrays.stream(packs).mapToInt(pack -> Pack.beginSection(pack, step.number())).toArray();
    boolean fits = arrivals.writeTo(packs, Pack.MAX_BYTES);
    for (int reducer = 0; reducer < packs.length; reducer++) {
      if (fits && packs[reducer].size() > starts[reducer]) {
        packs[reducer].endChunk(starts[reducer]);
      } else {
        packs[reducer].truncate(before[reducer]);
      }
    }
    return fits;
  }
}
