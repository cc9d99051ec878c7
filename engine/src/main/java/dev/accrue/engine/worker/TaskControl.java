package dev.accrue.engine.worker;

import org.jspecify.annotations.Nullable;

/** How a long-running task learns that it should end, and says how it is doing. */
public interface TaskControl {
  boolean goesOn();

  /** Shown in {@code status} until the next call; null when all is well. */
  void heldUpBy(@Nullable String trouble);

  /** Says that it has got somewhere that the next action may be waiting for. */
  void madeProgress();
}
