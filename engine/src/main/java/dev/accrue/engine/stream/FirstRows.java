package dev.accrue.engine.stream;

import com.google.common.base.Stopwatch;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.land.SourceTopic;
import dev.accrue.engine.topic.Pause;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.worker.TaskControl;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs the jobs that wait for their first rows, once the tables have what the topics held. */
final class FirstRows {
  private static final Duration GLANCE = Duration.ofMillis(200);
  private static final Duration LOOK_INTERVAL = Duration.ofSeconds(1);

  private final Control control;
  private final Topics topics;
  private final Jobs jobs;
  private final Stopwatch sinceLook = Stopwatch.createStarted();
  private @Nullable CatchUp catchUp;

  FirstRows(Control control, Topics topics, Jobs jobs) {
    this.control = control;
    this.topics = topics;
    this.jobs = jobs;
  }

  void run(TaskControl task) {
    for (; task.goesOn(); Pause.of(GLANCE)) {
      if (sinceLook.elapsed().compareTo(LOOK_INTERVAL) >= 0 && jobs.awaitsFirstRows()) {
        drainIfCaughtUp();
      }
      task.heldUpBy(null);
    }
  }

  private void drainIfCaughtUp() {
    sinceLook.reset().start();
    LedgerState ledger = control.read();
    if (catchUp == null) {
      Map<String, Offsets> ends = new HashMap<>();
      ledger
          .sources()
          .forEach(
              (key, source) ->
                  ends.put(
                      key, topics.end(SourceTopic.require(topics, source.state().definition()))));
      catchUp = new CatchUp(ends, (state, family) -> Optional.empty());
    }
    if (catchUp.isOver(ledger) && catchUp.hasNoProblem()) {
      catchUp = null;
      try {
        jobs.drain();
      } catch (AccrueException reportedByTheJob) {
        // It is tried again at its own pace.
      }
    }
  }
}
