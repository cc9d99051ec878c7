package dev.accrue.topology;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.Step;
import dev.accrue.compiler.type.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What one application computes: families of one source, with one read and one decode of its topic.
 *
 * @param families never change while the generation lives, since its records know them by position
 * @param dropped the positions of those that are no longer computed
 */
public record StreamPlan(List<Family> families, Set<Integer> dropped) {
  /** Enough to spread over a few instances; each costs a store and a share of every batch. */
  private static final int FEWEST_REDUCERS = 4;

  private static final int MOST_REDUCERS = 16;

  public StreamPlan {
    families = List.copyOf(families);
    dropped = Set.copyOf(dropped);
  }

  public static StreamPlan of(Family family) {
    return new StreamPlan(List.of(family), Set.of());
  }

  /** The columns that the decoder has to keep. */
  public List<Column> inputs() {
    return live().flatMap(family -> family.inputs().stream()).distinct().toList();
  }

  /** Every family's rollups in turn, those of dropped ones too. */
  public List<Rollup> rollups() {
    return families.stream().flatMap(family -> family.rollups().stream()).toList();
  }

  /** The models that are computed. */
  public List<String> models() {
    return live().flatMap(family -> family.models().stream()).toList();
  }

  /**
   * How many partitions a new generation's state gets: the {@code wanted} number, or if that is 0,
   * one for every four of the source's. State with no key can't be spread.
   */
  public int reducers(int sourcePartitions, int wanted) {
    if (steps().stream().allMatch(step -> step.step().shuffleKeys() == 0)) {
      return 1;
    }
    return wanted > 0
        ? wanted
        : Math.max(FEWEST_REDUCERS, Math.min(sourcePartitions / 4, MOST_REDUCERS));
  }

  /** Every family's steps in turn, those of dropped ones too. */
  public List<PlannedStep> steps() {
    List<PlannedStep> steps = new ArrayList<>();
    for (int position = 0; position < families.size(); position++) {
      Family family = families.get(position);
      for (Step step : family.allSteps()) {
        steps.add(
            new PlannedStep(steps.size(), position, family, step, dropped.contains(position)));
      }
    }
    return steps;
  }

  /** How many shuffles the longest chain of steps passes. Dropping a family doesn't change that. */
  public int levels() {
    return steps().stream().mapToInt(PlannedStep::level).max().orElse(0) + 1;
  }

  private Stream<Family> live() {
    return IntStream.range(0, families.size())
        .filter(position -> !dropped.contains(position))
        .mapToObj(families::get);
  }
}
