package dev.accrue.engine.topic;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.RetryPolicy;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/** Waiting for what another thread or process does. */
public final class Pause {
  private Pause() {}

  public static void of(Duration time) {
    try {
      Thread.sleep(time.toMillis());
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
  }

  /** Asks at intervals until there is an answer or the time is up. */
  public static <T> Optional<T> until(
      Supplier<Optional<T>> question, Duration interval, Duration limit) {
    RetryPolicy<Optional<T>> policy =
        RetryPolicy.<Optional<T>>builder()
            .handleIf((answer, failure) -> failure == null && answer.isEmpty())
            .withDelay(interval)
            .withMaxDuration(limit)
            .withMaxAttempts(-1)
            .build();
    try {
      return Failsafe.with(policy).get(question::get);
    } catch (FailsafeException e) {
      throw e.getCause() instanceof InterruptedException cause ? interrupted(cause) : e;
    }
  }

  /** Keeps the thread's flag, by which a command tells Ctrl-C from a failure. */
  public static AccrueException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new AccrueException(ErrorCode.INTERRUPTED, "interrupted", cause);
  }
}
