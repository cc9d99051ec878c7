package dev.accrue.engine.stream;

import dev.accrue.engine.topic.Pause;
import dev.accrue.engine.workspace.Workspace;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The stream that runs in this process, if one does. Commands that it runs for other processes find
 * its instance here, and take turns with each other and with its start.
 */
final class LocalStream {
  private final ReentrantLock turn = new ReentrantLock(true);
  private final AtomicReference<@Nullable Instance> instance = new AtomicReference<>();

  private LocalStream() {}

  static LocalStream of(Workspace workspace) {
    return workspace.shared(LocalStream.class, LocalStream::new);
  }

  void takeTurn() {
    try {
      turn.lockInterruptibly();
    } catch (InterruptedException e) {
      throw Pause.interrupted(e);
    }
  }

  void endTurn() {
    turn.unlock();
  }

  Optional<Instance> instance() {
    return Optional.ofNullable(instance.get());
  }

  void started(Instance stream) {
    instance.compareAndSet(null, stream);
  }

  void stopped(Instance stream) {
    instance.compareAndSet(stream, null);
  }
}
