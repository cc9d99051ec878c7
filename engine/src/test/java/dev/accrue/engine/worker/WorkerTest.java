package dev.accrue.engine.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.engine.workspace.RecordingReporter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class WorkerTest {
  @Test
  void aWorkerThatIsStuckHasNotEndedHoweverLongItWasWaitedFor() throws InterruptedException {
    Semaphore started = new Semaphore(0);
    Semaphore unstuck = new Semaphore(0);
    Worker.Listener deaf =
        new Worker.Listener() {
          @Override
          public void changed() {}

          @Override
          public void failed(RuntimeException failure) {}
        };
    Worker worker =
        Worker.start(
            "streaming",
            task -> {
              started.release();
              unstuck.acquireUninterruptibly();
            },
            deaf,
            new RecordingReporter());
    started.acquire();

    assertThat(Worker.stopAll(List.of(worker), Duration.ofMillis(10))).isFalse();
    assertThat(worker.hasEnded()).isFalse();
    unstuck.release();
    assertThat(Worker.stopAll(List.of(worker), Duration.ofMinutes(1))).isTrue();
  }
}
