package dev.accrue.cli.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/**
 * Faults at random moments under load. By default it is brief and has one broker; docs/faults.md
 * lists the properties that change that.
 */
class SeededFaultsTest extends Scenario {
  private static final int FAULTS = Integer.getInteger("faults.count", 4);
  private static final long EVENTS = Long.getLong("faults.events", 40_000);
  private static final int BROKERS = Integer.getInteger("faults.brokers", 1);

  /** Of Accrue's own topics. Kafka can lose a part of those, and so a stream may have to stop. */
  private static final boolean ONE_REPLICA = Boolean.getBoolean("faults.oneReplica");

  private static final Pattern REMEDY = Pattern.compile("= help: [^`\n]*`accrue ([^`]+)`");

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
    KILL_AND_CUT_REGISTRY,
    KILL_BROKER,
    KILL_BROKER_AND_INSTANCE,
    MOVE_LEADERS
  }

  /** The first four are over in seconds, so a brief run takes those. */
  private static final List<Fault> ANYWHERE =
      List.copyOf(EnumSet.range(Fault.KILL, Fault.KILL_AND_CUT_REGISTRY));

  /** With several brokers, every other fault is one of these. */
  private static final List<Fault> ON_A_CLUSTER =
      List.of(
          Fault.KILL_BROKER,
          Fault.MOVE_LEADERS,
          Fault.KILL_BROKER,
          Fault.KILL_BROKER_AND_INSTANCE,
          Fault.RESTART_BROKER);

  private final Random random = new Random(seed());
  private int brokerFaults;
  private int stops;

  @Override
  long seed() {
    return Long.getLong("faults.seed", 1);
  }

  @Override
  int brokerCount() {
    return BROKERS;
  }

  @Override
  String settings(String moreKafka) {
    return super.settings(ONE_REPLICA ? "replication.factor: 1" : moreKafka);
  }

  /** Does what an operator would: follows the message, and starts the stream again. */
  @Override
  void attendTo(Machine machine) throws Exception {
    if (!ONE_REPLICA || !machine.hasEndedByItself()) {
      super.attendTo(machine);
      return;
    }
    assertThat(machine.awaitEnd()).isNotZero();
    String said = machine.output();
    Matcher remedy = REMEDY.matcher(said.substring(Math.max(0, said.lastIndexOf("error: "))));
    assertThat(said).contains("error: ").doesNotContain("unexpected");
    assertThat(remedy.find()).as("a remedy in: %s", said).isTrue();
    System.out.println("stop " + ++stops + ", " + machine + ": " + said);
    machine.cli.ok(remedy.group(1).split(" "));
    machine.start();
  }

  @Test
  void nothingIsLostAndNothingCountedTwice() throws Exception {
    List<Fault> faults = draw();
    for (int instances = FAULTS > 4 || BROKERS > 1 ? 2 : 1; instances > 0; instances--) {
      machine().start();
    }
    traffic.send(1000);
    awaitProgress();
    assertReplication();
    List<String> topics = topics();
    traffic.flow(BROKERS > 1 ? 40 : 200);
    long start = System.nanoTime();
    for (int i = 0; i < FAULTS; i++) {
      // A burst, so that the fault meets batches at every stage.
      traffic.send((int) (EVENTS / FAULTS));
      last(Duration.ofMillis(random.nextInt(1500)));
      Machine victim = machines.get(random.nextInt(machines.size()));
      System.out.printf(
          "seed %s, fault %s at %s s: %s, %s%n",
          seed(), i + 1, (System.nanoTime() - start) / 1_000_000_000, faults.get(i), victim);
      inflict(faults.get(i), victim);
      // Otherwise the next fault meets the recovery from this one.
      if (random.nextBoolean()) {
        awaitProgress();
      }
    }
    assertExact();
    if (!ONE_REPLICA) {
      assertThat(topics()).as("topics, of which a rebuild makes new ones").isSubsetOf(topics);
    }
    System.out.printf(
        "no difference after %s faults, %s stops and %s events%n",
        FAULTS, stops, traffic.tally.events());
  }

  private List<Fault> draw() {
    List<Fault> faults = new ArrayList<>();
    for (int i = 0; i < FAULTS; i++) {
      List<Fault> kinds = BROKERS > 1 && i % 2 == 0 ? ON_A_CLUSTER : ANYWHERE;
      faults.add(kinds.get((BROKERS > 1 ? i / 2 : i) % kinds.size()));
    }
    Collections.shuffle(faults, random);
    return faults;
  }

  private void assertReplication() throws Exception {
    List<Integer> replicas =
        cluster.partitions().entrySet().stream()
            .filter(partition -> partition.getKey().topic().startsWith("accrue-"))
            .map(partition -> partition.getValue().replicas().size())
            .toList();
    assertThat(replicas).as("replicas of Accrue's topics").containsOnly(ONE_REPLICA ? 1 : BROKERS);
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
      case CUT_BROKER -> disturb(relayToABroker(), Relay::cut, 2);
      case FREEZE_WAREHOUSE -> disturb(cluster.toWarehouse, Relay::freeze, 8);
      case FREEZE_BROKER -> disturb(relayToABroker(), Relay::freeze, 18);
      case KILL_AND_CUT_REGISTRY -> {
        victim.kill();
        cluster.toRegistry.cut();
        victim.start();
        awaitStreaming();
        lastUpTo(10);
        cluster.toRegistry.mend();
      }
      case RESTART_BROKER -> {
        Broker broker = nextBroker();
        broker.stop();
        broker.start();
      }
      case KILL_BROKER -> {
        Broker broker = nextBroker();
        broker.kill();
        lastUpTo(6);
        broker.start();
      }
      case KILL_BROKER_AND_INSTANCE -> {
        Broker broker = nextBroker();
        broker.kill();
        victim.kill();
        broker.start();
        victim.start();
      }
      case MOVE_LEADERS -> {
        await("a healthy cluster", cluster::isHealthy);
        cluster.moveLeaders();
      }
    }
  }

  /** Each in turn, and one at a time: Kafka itself promises nothing if most are down. */
  private Broker nextBroker() {
    awaitStreaming();
    await("a healthy cluster", cluster::isHealthy);
    return cluster.brokers.node(brokerFaults++ % BROKERS + 1);
  }

  private Relay relayToABroker() {
    return cluster.brokers.relays().get(random.nextInt(BROKERS));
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
