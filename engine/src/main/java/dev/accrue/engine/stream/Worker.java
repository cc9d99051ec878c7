package dev.accrue.engine.stream;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.engine.commit.Shift;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Reporter;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a task on its own thread, again and again, until it is stopped. A task keeps nothing that
 * the ledger doesn't say, so after an outage or a lost race the next run just goes on from there.
 */
final class Worker implements Shift {
  private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
  private static final Duration BETWEEN_RUNS = Duration.ofMillis(100);
  private static final Duration LONGEST_BACK_OFF = Duration.ofSeconds(5);

  /** Long enough for an instance that has lost the lead to hear of it before it tries again. */
  private static final Duration AFTER_A_LOST_RACE = Duration.ofSeconds(5);

  private static final Duration STOP_PATIENCE = Duration.ofSeconds(30);

  private final String name;
  private final Consumer<Shift> task;
  private final Consumer<RuntimeException> onFailure;
  private final Reporter reporter;
  private final boolean alone;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final Thread thread;
  private volatile @Nullable String trouble;

  /** {@code alone} says that no other process competes for the task. */
  Worker(
      String name,
      Consumer<Shift> task,
      Consumer<RuntimeException> onFailure,
      Reporter reporter,
      boolean alone) {
    this.name = name;
    this.task = task;
    this.onFailure = onFailure;
    this.reporter = reporter;
    this.alone = alone;
    thread = new Thread(this::work, "accrue " + name);
    thread.setDaemon(true);
  }

  Worker start() {
    thread.start();
    return this;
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

  Optional<String> trouble() {
    return Optional.ofNullable(trouble).map(text -> name + " waits: " + text);
  }

  /**
   * Stops all at once. No thread is interrupted, since that would close files under the drivers.
   */
  static void stop(Collection<Worker> workers) {
    workers.forEach(worker -> worker.stopped.countDown());
    workers.forEach(worker -> Uninterruptibles.joinUninterruptibly(worker.thread, STOP_PATIENCE));
  }

  private void work() {
    Duration pause = Duration.ZERO;
    while (!Uninterruptibles.awaitUninterruptibly(stopped, pause)) {
      try {
        task.accept(this);
        pause = BETWEEN_RUNS;
      } catch (OvertakenException e) {
        LOG.info("{} was overtaken", name, e);
        pause = alone ? BETWEEN_RUNS : AFTER_A_LOST_RACE;
      } catch (RuntimeException | Error e) {
        LOG.warn("{} failed", name, e);
        RuntimeException failure = explain(e);
        if (!goesOn()) {
          return;
        }
        if (!(failure instanceof OutageException outage)) {
          onFailure.accept(failure);
          pause = LONGEST_BACK_OFF;
          continue;
        }
        pause =
            trouble == null
                ? BETWEEN_RUNS
                : Collections.min(List.of(pause.multipliedBy(2), LONGEST_BACK_OFF));
        heldUpBy(outage.diagnostic().reason());
      }
    }
  }

  private RuntimeException explain(Throwable failure) {
    if (failure instanceof KafkaException) {
      return Topics.explain(failure);
    }
    if (failure instanceof OutOfMemoryError) {
      return new AccrueException(name + " ran out of memory", failure)
          .withHelp("give the JVM more with JAVA_OPTS=-Xmx...");
    }
    return failure instanceof RuntimeException known
        ? known
        : new AccrueException(name + " failed: " + failure, failure);
  }
}
