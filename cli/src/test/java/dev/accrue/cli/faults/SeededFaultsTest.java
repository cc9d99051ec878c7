package dev.accrue.cli.faults;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/**
 * Faults at random moments under load. By default it is brief; {@code -Dfaults.count} and {@code
 * -Dfaults.events} make it long, and {@code -Dfaults.seed} draws others.
 */
class SeededFaultsTest extends Scenario {
  private static final int FAULTS = Integer.getInteger("faults.count", 4);
  private static final long EVENTS = Long.getLong("faults.events", 40_000);

  /** The first four are over in seconds, so a brief run takes those. */
  private enum Fault {
    KILL,
    KILL_AND_CORRUPT,
    CUT_WAREHOUSE,
    CUT_BROKER,
    KILL_AND_WIPE,
    KILL_ALL,
    STOP,
    PAUSE,
    FREEZE_WAREHOUSE,
    FREEZE_BROKER,
    RESTART_BROKER,
    KILL_AND_CUT_REGISTRY
  }

  private final Random random = new Random(seed());

  @Override
  long seed() {
    return Long.getLong("faults.seed", 1);
  }

  @Test
  void nothingIsLostAndNothingCountedTwice() throws Exception {
    List<Fault> faults = new ArrayList<>();
    for (int i = 0; i < FAULTS; i++) {
      faults.add(Fault.values()[i % Fault.values().length]);
    }
    Collections.shuffle(faults, random);
    for (int instances = FAULTS > 4 ? 2 : 1; instances > 0; instances--) {
      machine().start();
    }
    traffic.send(1000);
    awaitProgress();
    traffic.flow(200);
    for (int i = 0; i < FAULTS; i++) {
      // A burst, so that the fault meets batches at every stage.
      traffic.send((int) (EVENTS / FAULTS));
      last(Duration.ofMillis(random.nextInt(1500)));
      Machine victim = machines.get(random.nextInt(machines.size()));
      System.out.println(
          "seed " + seed() + ", fault " + (i + 1) + ": " + faults.get(i) + ", " + victim);
      inflict(faults.get(i), victim);
      // Otherwise the next fault meets the recovery from this one.
      if (random.nextBoolean()) {
        awaitProgress();
      }
    }
    assertExact();
    System.out.println(
        "no difference after " + FAULTS + " faults and " + traffic.tally.events() + " events");
  }

  private void inflict(Fault fault, Machine victim) throws Exception {
    switch (fault) {
      case KILL, KILL_AND_WIPE, KILL_AND_CORRUPT -> {
        victim.kill();
        if (fault == Fault.KILL_AND_WIPE) {
          victim.wipeState();
        } else if (fault == Fault.KILL_AND_CORRUPT) {
          victim.corruptState(random);
        }
        victim.start();
      }
      case KILL_ALL -> {
        for (Machine machine : machines) {
          machine.kill();
        }
        for (Machine machine : machines) {
          machine.start();
        }
      }
      case STOP -> {
        victim.stop();
        lastUpTo(4);
        victim.start();
      }
      case PAUSE -> {
        victim.pause();
        lastUpTo(20);
        victim.wake();
      }
      case CUT_WAREHOUSE -> disturb(cluster.toWarehouse, Relay::cut, 2);
      case CUT_BROKER -> disturb(cluster.toBroker, Relay::cut, 2);
      case FREEZE_WAREHOUSE -> disturb(cluster.toWarehouse, Relay::freeze, 8);
      case FREEZE_BROKER -> disturb(cluster.toBroker, Relay::freeze, 18);
      case RESTART_BROKER -> {
        awaitStreaming();
        cluster.restartBroker();
      }
      case KILL_AND_CUT_REGISTRY -> {
        victim.kill();
        cluster.toRegistry.cut();
        victim.start();
        awaitStreaming();
        lastUpTo(10);
        cluster.toRegistry.mend();
      }
    }
  }

  private void disturb(Relay relay, Consumer<Relay> how, int seconds) {
    awaitStreaming();
    how.accept(relay);
    lastUpTo(seconds);
    relay.mend();
  }

  private void lastUpTo(int seconds) {
    last(Duration.ofMillis(random.nextInt(seconds * 1000)));
  }
}
