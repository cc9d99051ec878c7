package dev.accrue.cli.faults;

import dev.accrue.compiler.TestPostgres;
import dev.accrue.schemas.TestKafka;
import dev.accrue.schemas.TestRegistry;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.errors.RetriableException;
import org.awaitility.Awaitility;

/**
 * Real brokers, a registry and a PostgreSQL database. Accrue reaches each through a {@link Relay},
 * and the test reaches them directly.
 */
final class Cluster implements AutoCloseable {
  final Brokers brokers;

  /** To the first broker, which in most scenarios is the only one. */
  final Relay toBroker;

  final Relay toRegistry = new Relay(URI.create(TestRegistry.shared().url()).getPort());
  final Relay toWarehouse = new Relay(TestPostgres.shared().port());
  final String database = TestPostgres.shared().newDatabase();
  final Admin admin;

  private final List<Connection> connections = new ArrayList<>();

  Cluster(Path directory, int size, Map<String, String> brokerProperties) throws IOException {
    brokers = new Brokers(directory, size, brokerProperties);
    toBroker = brokers.relays().get(0);
    admin = Admin.create(clientSettings());
    Awaitility.await("the brokers")
        .atMost(Scenario.PATIENCE)
        .pollDelay(Duration.ZERO)
        .dontCatchUncaughtExceptions()
        .until(this::isHealthy);
  }

  Map<String, Object> clientSettings() {
    return Map.of("bootstrap.servers", brokers.directAddresses());
  }

  /** With a replica on each broker, of which most must confirm a write. */
  void createTopic(String name, int partitions) {
    NewTopic topic =
        new NewTopic(name, partitions, (short) brokers.size())
            .configs(Map.of("min.insync.replicas", Integer.toString(brokers.size() / 2 + 1)));
    TestKafka.await(admin.createTopics(List.of(topic)).all());
  }

  /** Whether every broker serves and every replica is in step, so that one may fail again. */
  boolean isHealthy() throws InterruptedException {
    try {
      return admin.describeCluster().nodes().get().size() == brokers.size()
          && partitions().values().stream()
              .allMatch(p -> p.leader() != null && p.isr().size() == p.replicas().size());
    } catch (ExecutionException notYet) {
      return false;
    }
  }

  /**
   * Gives every partition, Kafka's own included, another leader. One with a single replica has to
   * be copied to the next broker for that.
   */
  void moveLeaders() throws InterruptedException {
    try {
      Map<TopicPartition, Optional<NewPartitionReassignment>> moves = new HashMap<>();
      partitions().forEach((name, partition) -> moves.put(name, Optional.of(moved(partition))));
      admin.alterPartitionReassignments(moves).all().get();
      admin.electLeaders(ElectionType.PREFERRED, moves.keySet()).partitions().get();
    } catch (ExecutionException e) {
      // A rebuild may delete topics at any moment, and the others have moved all the same.
      if (!(e.getCause() instanceof RetriableException)) {
        throw new IllegalStateException(e);
      }
    }
  }

  private NewPartitionReassignment moved(TopicPartitionInfo partition) {
    List<Integer> replicas =
        partition.replicas().stream()
            .map(Node::id)
            .collect(Collectors.toCollection(ArrayList::new));
    if (replicas.size() == 1) {
      return new NewPartitionReassignment(List.of(replicas.get(0) % brokers.size() + 1));
    }
    int leader = partition.leader() == null ? 0 : replicas.indexOf(partition.leader().id());
    Collections.rotate(replicas, -leader - 1);
    return new NewPartitionReassignment(replicas);
  }

  Map<TopicPartition, TopicPartitionInfo> partitions()
      throws ExecutionException, InterruptedException {
    Map<TopicPartition, TopicPartitionInfo> all = new HashMap<>();
    admin
        .describeTopics(admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get())
        .allTopicNames()
        .get()
        .forEach(
            (name, topic) ->
                topic
                    .partitions()
                    .forEach(p -> all.put(new TopicPartition(name, p.partition()), p)));
    return all;
  }

  /** The tables of a target, on a connection of their own. */
  Tables tables(String schema) throws SQLException {
    return tables(database, schema);
  }

  Tables tables(String otherDatabase, String schema) throws SQLException {
    Connection connection = TestPostgres.shared().connect(otherDatabase);
    connections.add(connection);
    connection.setSchema(schema);
    return new Tables(connection, schema);
  }

  @Override
  public void close() throws IOException, SQLException {
    for (Connection connection : connections) {
      connection.close();
    }
    toRegistry.close();
    toWarehouse.close();
    admin.close(Duration.ZERO);
    brokers.close();
  }
}
