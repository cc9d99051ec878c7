package dev.accrue.compiler;

import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.job.Growth;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a model is kept current, and what that grows with.
 *
 * @param steps in the order that a change passes them; the last gives the model's own rows
 * @param growsWith null where the stream doesn't update the model
 * @param remedy where it grows with history: the line that causes it, with a rewrite as the help
 */
public record Effort(List<Step> steps, @Nullable Growth growsWith, @Nullable Diagnostic remedy) {
  static final Effort NONE = new Effort(List.of(), null, null);

  /**
   * One step.
   *
   * @param state what it keeps, in words
   * @param bytesPerKey in the stream, an estimate of the disk that each key takes
   */
  public record Step(
      Placement.RunsIn runsIn, String does, String state, @Nullable Long bytesPerKey) {}

  public Effort {
    steps = List.copyOf(steps);
  }
}
