package dev.accrue.engine.stream;

import dev.accrue.engine.backfill.Backfill;
import dev.accrue.engine.backfill.Order;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Reporter;
import dev.accrue.engine.workspace.Workspace;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A command's use of the stream: of the one in this process, else of one that runs elsewhere, else
 * of one that it starts for just what it needs. A process runs one errand at a time.
 */
public final class Errand implements AutoCloseable {
  private final Workspace workspace;
  private final Control control;
  private final Residence residence;
  private final Instance instance;
  private final boolean ownsInstance;

  private Errand(Workspace workspace, Residence residence) {
    this.workspace = workspace;
    this.residence = residence;
    control = new Control(workspace);
    Optional<Instance> stream = residence.stream();
    ownsInstance = stream.isEmpty();
    instance = stream.orElseGet(() -> new Instance(workspace));
  }

  public static Errand begin(Workspace workspace) {
    Residence residence = Residence.of(workspace);
    residence.takeTurn();
    try {
      return new Errand(workspace, residence);
    } catch (RuntimeException e) {
      residence.endTurn();
      throw e;
    }
  }

  public Topics topics() {
    return instance.topics();
  }

  /** Whether a stream runs, in this process or in another. */
  public boolean meetsAStream() {
    return !ownsInstance || instance.hasOthers();
  }

  /** Waits until all that the source's topic holds now has been landed. */
  public Landed landAll(String sourceKey) {
    return land(sourceKey, instance.aimAtEnd(sourceKey));
  }

  public Landed land(String sourceKey, Offsets goal) {
    TypedEntry<Landed> landed = control.landed(sourceKey);
    if (!landed.require().value().position().reached(goal)) {
      instance.aimAt(sourceKey, goal);
      instance.start(Supervisor.Purpose.ERRAND, StreamOptions.DEFAULT, List.of());
      instance.await(() -> landed.require().value().position().reached(goal));
    }
    return landed.require().value();
  }

  /** Gives each family a new generation, and waits until they serve. */
  public void rebuild(List<Order> orders) {
    instance.start(Supervisor.Purpose.ERRAND, StreamOptions.DEFAULT, orders);
    try {
      instance.awaitALeader();
      boolean streamIsElsewhere = ownsInstance && instance.hasOthers();
      for (Order order : orders) {
        // A stream elsewhere lands at its own pace, and the new generation will read on anyway.
        Order latest = streamIsElsewhere ? order : order.after(landAll(order.source().key()));
        Generation generation =
            new Backfill(workspace, instance.topics(), latest)
                .run(!ownsInstance || streamIsElsewhere);
        instance.align();
        awaitServing(generation, latest.cut());
      }
    } finally {
      instance.expect(List.of());
      sweep();
    }
  }

  private void awaitServing(Generation generation, Offsets cut) {
    Offsets end = instance.aimAtEnd(generation.source());
    AtomicLong shown = new AtomicLong(cut.distanceTo(end));
    try (Reporter.Progress progress = workspace.reporter().progress("Catching up", shown.get())) {
      instance.await(
          () -> {
            Published published =
                control
                    .published(generation)
                    .value()
                    .filter(now -> now.phase() != Phase.RETIRED)
                    .orElseThrow(() -> OvertakenException.byNewerRefreshOf(generation));
            long left = published.lowest().distanceTo(end);
            progress.advance(shown.getAndSet(left) - left);
            return !published.tables().isEmpty();
          });
    }
  }

  /** A stream does that by itself, but an instance of the errand's own is about to end. */
  private void sweep() {
    if (ownsInstance && !Thread.currentThread().isInterrupted()) {
      instance.align();
    }
  }

  @Override
  public void close() {
    try {
      if (ownsInstance) {
        instance.close();
      }
    } finally {
      residence.endTurn();
    }
  }
}
