package dev.accrue.engine.worker;

import dev.accrue.engine.generation.Offsets;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** By source key, the offsets that someone is waiting for. No throttle holds those back. */
public final class Goals {
  private final Map<String, Offsets> bySource = new ConcurrentHashMap<>();

  public void raise(String source, Offsets goal) {
    bySource.merge(source, goal, Offsets::max);
  }

  public Set<String> sources() {
    return Set.copyOf(bySource.keySet());
  }

  /** Whether moving from the committed offsets to the staged ones meets the source's goal. */
  boolean isMetBy(String source, Offsets committed, Offsets staged) {
    Offsets goal = bySource.get(source);
    return goal != null && staged.reached(goal) && !committed.reached(goal);
  }
}
