package dev.accrue.engine.worker;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Reporter;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a task on its own thread until it returns or is stopped. A task keeps nothing that the
 * ledger doesn't say, so after an outage or a lost race the next run just goes on from there.
 */
public final class Worker implements TaskControl {
  private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
  private static final Duration SHORTEST_BACK_OFF = Duration.ofMillis(100);
  private static final Duration LONGEST_BACK_OFF = Duration.ofSeconds(5);

  /** Hears how a worker is doing, on the worker's thread. */
  public interface Listener {
    /** The ledger has changed, or the task has ended. */
    void changed();

    /** Trying again won't help, but the worker does until it is stopped. */
    void failed(RuntimeException failure);
  }

  private final String name;
  private final Consumer<TaskControl> task;
  private final Listener listener;
  private final Reporter reporter;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile @Nullable String trouble;

  private Worker(String name, Consumer<TaskControl> task, Listener listener, Reporter reporter) {
    this.name = name;
    this.task = task;
    this.listener = listener;
    this.reporter = reporter;
  }

  /** {@code name} says what the task does, as in "landing shop.orders". */
  public static Worker start(
      String name, Consumer<TaskControl> task, Listener listener, Reporter reporter) {
    Worker worker = new Worker(name, task, listener, reporter);
    Thread thread = new Thread(worker::work, "accrue " + name);
    thread.setDaemon(true);
    thread.start();
    return worker;
  }

  @Override
  public boolean goesOn() {
    return stopped.getCount() > 0;
  }

  @Override
  public void heldUpBy(@Nullable String now) {
    String before = trouble;
    trouble = now;
    if (now != null && before == null) {
      reporter.warn(new Diagnostic(name + " waits: " + now, null, null));
    } else if (now == null && before != null) {
      reporter.line(name + " goes on");
    }
  }

  @Override
  public void madeProgress() {
    listener.changed();
  }

  public Optional<String> trouble() {
    return Optional.ofNullable(trouble).map(text -> name + " waits: " + text);
  }

  /** Returns at once. No thread is interrupted, since that would close files under the drivers. */
  public void stop() {
    stopped.countDown();
  }

  /** Until this is true, what the task uses must not be deleted or given to another. */
  public boolean hasEnded() {
    return ended.getCount() == 0;
  }

  /** Stops all at once, and says whether they have ended within the time. */
  public static boolean stopAll(Collection<Worker> workers, Duration patience) {
    workers.forEach(Worker::stop);
    Stopwatch waited = Stopwatch.createStarted();
    return workers.stream()
        .allMatch(
            worker ->
                Uninterruptibles.awaitUninterruptibly(
                    worker.ended, patience.minus(waited.elapsed())));
  }

  private void work() {
    try {
      Duration pause = Duration.ZERO;
      while (!Uninterruptibles.awaitUninterruptibly(stopped, pause)) {
        Stopwatch ran = Stopwatch.createStarted();
        if (attempt()) {
          return;
        }
        boolean failedAtOnce = ran.elapsed().compareTo(LONGEST_BACK_OFF) < 0 || trouble != null;
        pause =
            failedAtOnce
                ? Comparators.min(pause.multipliedBy(2).plus(SHORTEST_BACK_OFF), LONGEST_BACK_OFF)
                : SHORTEST_BACK_OFF;
      }
    } finally {
      ended.countDown();
      listener.changed();
    }
  }

  private boolean attempt() {
    try {
      task.accept(this);
      return true;
    } catch (OvertakenException e) {
      LOG.info("{} was overtaken", name, e);
      listener.changed();
    } catch (RuntimeException | Error e) {
      LOG.warn("{} failed", name, e);
      RuntimeException failure = explain(e);
      if (goesOn() && failure instanceof OutageException outage) {
        heldUpBy(outage.diagnostic().reason());
      } else if (goesOn()) {
        listener.failed(failure);
      }
    }
    return false;
  }

  private RuntimeException explain(Throwable failure) {
    if (failure instanceof KafkaException) {
      return Topics.explain(failure);
    }
    if (failure instanceof OutOfMemoryError) {
      return new AccrueException(ErrorCode.OUT_OF_MEMORY, name + " ran out of memory", failure)
          .withHelp("give the JVM more with JAVA_OPTS=-Xmx...");
    }
    return failure instanceof RuntimeException known
        ? known
        : new AccrueException(ErrorCode.UNEXPECTED, name + " failed: " + failure, failure);
  }
}
