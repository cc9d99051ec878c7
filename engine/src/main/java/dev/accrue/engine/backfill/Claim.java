package dev.accrue.engine.backfill;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.Standing;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Writer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The right to seed a generation. The newest claim on a table wins, so two refreshes never
 * interleave; a heartbeat tells others that its maker lives. Closing it unseeded retires the
 * generation.
 */
public final class Claim implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Claim.class);
  private static final Duration HEARTBEAT = Duration.ofSeconds(10);
  private static final Duration SILENCE = Duration.ofSeconds(40);

  private final Control control;
  private final Generation generation;
  private final TypedEntry<Published> entry;
  private final ScheduledExecutorService heart = Executors.newSingleThreadScheduledExecutor();
  private volatile Revision<Published> current;

  @SuppressWarnings("FutureReturnValueIgnored") // beat() handles its own failures
  Claim(Control control, Generation generation, Offsets cut) {
    this.control = control;
    this.generation = generation;
    entry = control.published(generation);
    current = control.register(generation, cut);
    control.predecessors(generation).forEach(older -> control.abandon(older.generation()));
    heart.scheduleWithFixedDelay(
        this::beat, HEARTBEAT.toMillis(), HEARTBEAT.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** Whether a generation is being seeded by a maker that still lives. */
  public static boolean isAlive(Standing standing) {
    return standing.phase() == Phase.SEEDING
        && standing.published().at().plus(SILENCE).isAfter(Instant.now());
  }

  long setAside() {
    return current.value().setAside();
  }

  void requireHeld() {
    if (current.value().phase() != Phase.SEEDING) {
      throw OvertakenException.byNewerRefreshOf(generation);
    }
  }

  Writer writer(Destination destination) {
    return entry.writer(List.of(destination));
  }

  synchronized void commitSetAside(Writer writer, long events) {
    refresh();
    Published next = touched(events);
    current = new Revision<>(entry.commit(writer, current, next, List.of()).entry(), next);
  }

  synchronized Revision<Published> seeded(Map<String, String> topicIds) {
    refresh();
    current = entry.move(current, current.value().seeded(topicIds));
    return current;
  }

  private synchronized void beat() {
    try {
      refresh();
      current = entry.move(current, touched(0));
    } catch (AccrueException e) {
      LOG.info("no heartbeat for {}", generation.id(), e);
    }
  }

  private void refresh() {
    current = entry.read().orElseThrow(() -> OvertakenException.byNewerRefreshOf(generation));
    requireHeld();
  }

  private Published touched(long moreSetAside) {
    return current
        .value()
        .movedTo(current.value().changes(), current.value().reducers(), moreSetAside);
  }

  @Override
  public void close() {
    heart.shutdown();
    if (current.value().phase() == Phase.SEEDING) {
      control.abandon(generation);
    }
  }
}
