package dev.accrue.topology;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.rollup.Step;
import java.util.List;

/**
 * A step in its place in a {@link StreamPlan}.
 *
 * @param number what packs, changes and the store know it by
 * @param position its family's in the plan
 */
public record PlannedStep(int number, int position, Family family, Step step, boolean isDropped) {
  /** How many steps come before it. */
  public int level() {
    return step.readsEvents() ? 0 : family.chainTo(step.input()).size();
  }

  /** Whether its input's rows can be taken back. */
  public boolean isChanging() {
    return !step.readsEvents();
  }

  /** Its cells know their grouping by its position here. */
  public List<Grouping> groupings() {
    return step.groupings().stream().map(family.groupings()::get).toList();
  }

  /** Whether it reads the rows of another step's grouping at this position. */
  public boolean reads(PlannedStep other, int grouping) {
    return position == other.position && step.input() == other.step.groupings().get(grouping);
  }
}
