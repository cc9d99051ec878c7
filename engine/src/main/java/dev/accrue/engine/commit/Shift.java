package dev.accrue.engine.commit;

import org.jspecify.annotations.Nullable;

/** How a long-running task learns that it should end, and says what holds it up. */
public interface Shift {
  boolean goesOn();

  /** Shown in {@code status} until the next call; null when all is well. */
  void heldUpBy(@Nullable String trouble);
}
