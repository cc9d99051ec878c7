package dev.accrue.engine.lifecycle;

import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.generation.Roster;
import dev.accrue.engine.generation.Trouble;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Something that an instance is to be doing. It goes on for as long as {@link Lifecycle} names an
 * equal one, and is safe to repeat, to interrupt, and to carry out late.
 */
public sealed interface Action {
  /** What it works on. An instance does one action at a time on each. */
  String subject();

  /** An action on one generation. */
  sealed interface OnGeneration extends Action {
    Generation generation();

    @Override
    default String subject() {
      return "tables " + generation().id();
    }
  }

  /** An action that writes tables for as long as its epoch lasts. */
  sealed interface InEpoch extends Action {
    long epoch();
  }

  /** An action that is one compare-and-set of a generation's entry, and nothing else. */
  sealed interface Transition extends OnGeneration {
    Published apply(Published now);

    @Override
    default String subject() {
      return "entry " + generation().id();
    }
  }

  /**
   * Takes the next epoch, fences every writer with it, prepares the warehouse jobs, and then gives
   * the helpers their tasks.
   */
  record TakeLead(String version, List<String> helpers) implements Action {
    @Override
    public String subject() {
      return "lead";
    }
  }

  /** Tells the leader that this instance can land and publish for these jobs. */
  record Offer(String jobs) implements Action {
    @Override
    public String subject() {
      return "offer";
    }
  }

  /** Enters a new generation for families of one source, unless they have to be refused. */
  record Register(long demand, List<PlannedFamily> families, Roster seen) implements Action {
    @Override
    public String subject() {
      return "build";
    }
  }

  /** Builds a generation's shadows and first state. It gets one attempt. */
  record Backfill(Generation generation) implements OnGeneration {}

  /** Gives up a generation that is still in this phase. */
  record Abandon(Generation generation, Phase phase, @Nullable Trouble why) implements Transition {
    @Override
    public Published apply(Published now) {
      int families = generation.families().size();
      Published next = now.require(phase);
      for (int family = 0; why != null && family < families; family++) {
        next = now.released().containsKey(family) ? next : next.withRefusal(family, why);
      }
      return next.abandoned(families);
    }
  }

  /** Takes families from a generation that is still in this phase, which fences its publisher. */
  record Release(Generation generation, Phase phase, Set<Integer> families) implements Transition {
    @Override
    public Published apply(Published now) {
      Published next = now.require(phase);
      for (int family : families) {
        next = next.releasing(family, generation.families().size());
      }
      return next;
    }
  }

  /** Has a new generation read on to where the old tables stand. */
  record Aim(Generation generation, Offsets goal) implements Transition {
    @Override
    public Published apply(Published now) {
      return now.catchUp().goal().reached(goal) ? now : now.aimedAt(goal);
    }
  }

  /** Makes sure that the guarded tables hold nothing that their shadows lack. */
  record CheckHistory(Generation generation) implements OnGeneration {}

  record BeginSwap(Generation generation) implements Transition {
    @Override
    public Published apply(Published now) {
      return now.swapping();
    }
  }

  /** Puts the shadows in the tables' places, together with the change of the entry. */
  record Swap(Generation generation) implements OnGeneration {}

  /** Gives the tables their grants and hooks, and tells the jobs below them. */
  record Finish(Generation generation) implements OnGeneration {}

  /** Records that nothing is going to rebuild a family that needs it. */
  record Refuse(Generation generation, int family, Trouble why) implements Transition {
    @Override
    public Published apply(Published now) {
      return now.refusals().containsKey(family) ? now : now.withRefusal(family, why);
    }
  }

  /** Deletes what a released family has in the warehouse, while its generation goes on. */
  record CleanUp(Generation generation, int family) implements OnGeneration {
    @Override
    public String subject() {
      return "remains " + generation.id();
    }
  }

  /** Deletes all of a retired generation, and last its entries. */
  record Remove(Generation generation, boolean ownsTopics) implements OnGeneration {}

  /** Folds and reduces, for all families but those at the given positions. */
  record Reduce(Generation generation, Set<Integer> released) implements OnGeneration {
    @Override
    public String subject() {
      return "stream " + generation.id();
    }
  }

  record Publish(Generation generation, Phase phase, Set<Integer> released, long epoch)
      implements OnGeneration, InEpoch {}

  record Land(String source, long epoch) implements InEpoch {
    @Override
    public String subject() {
      return "land " + source;
    }
  }

  /** Fences the readers of a source that has gained columns, and looks at what was in flight. */
  record Screen(String source) implements Action {
    @Override
    public String subject() {
      return "screen " + source;
    }
  }

  record RunJobs(long epoch) implements InEpoch {
    @Override
    public String subject() {
      return "jobs";
    }
  }
}
