package dev.accrue.engine.stream;

import dev.accrue.engine.topic.Pause;
import dev.accrue.engine.workspace.Workspace;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * What one process knows of a deployment. Commands that come through a running stream's door find
 * its instance here, and take turns with each other and with its start.
 */
final class Residence {
  private static final Map<List<Object>, Residence> ALL = new ConcurrentHashMap<>();

  private final ReentrantLock turn = new ReentrantLock(true);
  private final AtomicReference<@Nullable Instance> stream = new AtomicReference<>();

  private Residence() {}

  static Residence of(Workspace workspace) {
    return ALL.computeIfAbsent(
        List.of(
            workspace.stateDirectory().toAbsolutePath().normalize(), workspace.deploymentName()),
        key -> new Residence());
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

  Optional<Instance> stream() {
    return Optional.ofNullable(stream.get());
  }

  void moveIn(Instance instance) {
    stream.compareAndSet(null, instance);
  }

  void moveOut(Instance instance) {
    stream.compareAndSet(instance, null);
  }
}
