package dev.accrue.engine.worker;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Whether an instance leaves the warehouse alone, so that one that bills for its time awake can
 * sleep. It does once all work is done and Kafka has shown nothing new for a while.
 */
public final class Idleness {
  /** What leaves no trace in Kafka, such as a changed dimension, is noticed this late at most. */
  private static final Duration LONGEST = Duration.ofHours(1);

  private static final int QUIET_INTERVALS = 4;

  private final Duration quiet;
  private final Stopwatch sinceChange = Stopwatch.createStarted();
  private @Nullable Object signs;
  private boolean isIdle;

  public Idleness(Duration publishInterval) {
    quiet = publishInterval.multipliedBy(QUIET_INTERVALS);
  }

  public synchronized boolean isIdle() {
    return isIdle;
  }

  /**
   * Takes in one observation.
   *
   * @param now all that Kafka shows of the deployment; any change ends the idleness
   */
  public synchronized void observe(Object now, boolean hasWork) {
    Duration unchanged = sinceChange.elapsed();
    if (hasWork || !Objects.equals(now, signs) || unchanged.compareTo(quiet.plus(LONGEST)) > 0) {
      signs = now;
      end();
    } else {
      isIdle = unchanged.compareTo(quiet) > 0;
    }
  }

  public synchronized void end() {
    isIdle = false;
    sinceChange.reset().start();
  }
}
