package dev.accrue.topology.stream;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;

/**
 * Slows down the polls of a consumer whose topic has gone quiet. An empty fetch costs as much as a
 * small one, and a process with many sources would send hundreds a second. With one source there is
 * no pause.
 */
public final class IdlePause {
  private static final Duration IDLE_AFTER = Duration.ofSeconds(10);
  private static final Duration FOR_EACH_OTHER_SOURCE = Duration.ofMillis(150);
  private static final Duration LONGEST = Duration.ofMillis(1500);

  private final Stopwatch sinceActive = Stopwatch.createStarted();

  /** Says that a poll has given something, or that more is expected. */
  public void active() {
    sinceActive.reset().start();
  }

  public boolean isIdle() {
    return sinceActive.elapsed().compareTo(IDLE_AFTER) > 0;
  }

  /** Waits before a poll, if the consumer is idle in a process with this many sources. */
  public void await(int sources) {
    if (isIdle() && sources > 1) {
      Uninterruptibles.sleepUninterruptibly(
          Comparators.min(FOR_EACH_OTHER_SOURCE.multipliedBy(sources - 1), LONGEST));
    }
  }
}
