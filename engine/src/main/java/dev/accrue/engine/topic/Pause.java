package dev.accrue.engine.topic;

import com.google.common.base.Stopwatch;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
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
    Stopwatch waited = Stopwatch.createStarted();
    Optional<T> answer = question.get();
    while (answer.isEmpty() && waited.elapsed().compareTo(limit) < 0) {
      of(interval);
      answer = question.get();
    }
    return answer;
  }

  /** Keeps the thread's flag, by which a command tells Ctrl-C from a failure. */
  public static AccrueException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new AccrueException(ErrorCode.INTERRUPTED, "interrupted", cause);
  }
}
