package dev.accrue.topology.stream;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Slows down the polls of a consumer whose topic has gone quiet. An empty fetch costs as much as a
 * small one, and a process with many sources would send hundreds a second. With one source there is
 * no pause. The first consumer to see an event wakes the others, through which it is yet to pass.
 */
public final class IdlePause {
  private static final Duration IDLE_AFTER = Duration.ofSeconds(10);
  private static final Duration AWAKE_FOR = Duration.ofSeconds(2);
  private static final Duration FOR_EACH_OTHER_SOURCE = Duration.ofMillis(250);
  private static final Duration LONGEST = Duration.ofMillis(2500);

  /** Just longer than the broker holds a fetch. */
  private static final Duration IDLE_POLL = Duration.ofMillis(120);

  /** The time since a quiet topic last had an event, and a latch that the next one opens. */
  private record Lull(Stopwatch length, CountDownLatch end) {
    Lull() {
      this(Stopwatch.createStarted(), new CountDownLatch(1));
    }
  }

  private static final AtomicReference<Lull> LULL = new AtomicReference<>(new Lull());

  private final Stopwatch sinceActive = Stopwatch.createStarted();

  /** How much rarer a routine request can be in a process with this many sources. */
  public static Duration spread(Duration usual, int sources) {
    return usual.multipliedBy(Math.max(1, Math.min(4, sources / 2)));
  }

  /** Says that a poll has given something, or that more is expected. */
  public void active() {
    if (isQuiet()) {
      Objects.requireNonNull(LULL.getAndSet(new Lull())).end().countDown();
    }
    sinceActive.reset().start();
  }

  /** Waits if the consumer is idle, and returns how long its next poll should take. */
  public Duration beforePoll(Duration usual, int sources) {
    if (!isQuiet()) {
      return usual;
    }
    Lull lull = Objects.requireNonNull(LULL.get());
    if (sources > 1 && lull.length().elapsed().compareTo(AWAKE_FOR) > 0) {
      var unused =
          Uninterruptibles.awaitUninterruptibly(
              lull.end(),
              Comparators.min(FOR_EACH_OTHER_SOURCE.multipliedBy(sources - 1), LONGEST));
    }
    return IDLE_POLL;
  }

  private boolean isQuiet() {
    return sinceActive.elapsed().compareTo(IDLE_AFTER) > 0;
  }
}
