package dev.accrue.cli.faults;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;

/**
 * A Kafka cluster whose nodes are each a broker and a controller. Every broker has a listener for
 * the test, and one called OUTER that Accrue reaches through a {@link Relay}.
 */
final class Brokers implements AutoCloseable {
  /** By node id, which counts from 1. */
  private final List<Broker> nodes = new ArrayList<>();

  private final List<Relay> relays = new ArrayList<>();
  private final List<String> direct = new ArrayList<>();

  Brokers(Path directory, int size, Map<String, String> overrides) throws IOException {
    List<Integer> ports = Stream.generate(Relay::freePort).limit(3L * size).toList();
    String voters =
        IntStream.range(0, size)
            .mapToObj(i -> (i + 1) + "@127.0.0.1:" + ports.get(3 * i))
            .collect(Collectors.joining(","));
    String clusterId = Uuid.randomUuid().toString();
    for (int i = 0; i < size; i++) {
      direct.add("127.0.0.1:" + ports.get(3 * i + 1));
      relays.add(new Relay(ports.get(3 * i + 2)));
      Map<String, String> properties = new HashMap<>();
      properties.put(
          "listeners",
          "CONTROLLER://127.0.0.1:%s,DIRECT://%s,OUTER://127.0.0.1:%s"
              .formatted(ports.get(3 * i), direct.get(i), ports.get(3 * i + 2)));
      properties.put(
          "advertised.listeners",
          "DIRECT://" + direct.get(i) + ",OUTER://127.0.0.1:" + relays.get(i).port());
      properties.put(
          "listener.security.protocol.map",
          "DIRECT:PLAINTEXT,OUTER:PLAINTEXT,CONTROLLER:PLAINTEXT");
      properties.put("inter.broker.listener.name", "DIRECT");
      properties.put("controller.quorum.voters", voters);
      properties.put("log.flush.interval.messages", Long.toString(Long.MAX_VALUE));
      properties.putAll(overrides);
      Path home = directory.resolve("broker-" + (i + 1));
      nodes.add(
          size == 1
              ? new Broker.InThisProcess(home, properties)
              : new BrokerProcess(home, clusterId, i + 1, properties));
    }
    for (Broker node : nodes) {
      node.start();
    }
  }

  int size() {
    return nodes.size();
  }

  Broker node(int id) {
    return nodes.get(id - 1);
  }

  List<Relay> relays() {
    return relays;
  }

  String directAddresses() {
    return String.join(",", direct);
  }

  String relayedAddresses() {
    return relays.stream().map(r -> "127.0.0.1:" + r.port()).collect(Collectors.joining(","));
  }

  @Override
  public void close() throws IOException {
    for (Relay relay : relays) {
      relay.close();
    }
    nodes.forEach(Broker::kill);
  }
}
