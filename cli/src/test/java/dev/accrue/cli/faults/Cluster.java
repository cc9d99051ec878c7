package dev.accrue.cli.faults;

import dev.accrue.compiler.TestPostgres;
import dev.accrue.schemas.TestKafka;
import dev.accrue.schemas.TestRegistry;
import dev.accrue.schemas.broker.EmbeddedBroker;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * A real broker, registry and PostgreSQL database. Accrue reaches each through a {@link Relay}, and
 * the test reaches them directly.
 */
final class Cluster implements AutoCloseable {
  final Relay toBroker;
  final Relay toRegistry = new Relay(URI.create(TestRegistry.shared().url()).getPort());
  final Relay toWarehouse = new Relay(TestPostgres.shared().port());
  final String database = TestPostgres.shared().newDatabase();
  final Admin admin;

  private final Path directory;
  private final String direct = "127.0.0.1:" + Relay.freePort();
  private final Map<String, String> properties = new HashMap<>();
  private final List<Connection> connections = new ArrayList<>();
  private EmbeddedBroker broker;

  /** The relayed listener is called OUTER, for {@code brokerProperties} to secure. */
  Cluster(Path directory, Map<String, String> brokerProperties) throws IOException {
    this.directory = directory;
    int outer = Relay.freePort();
    toBroker = new Relay(outer);
    String controller = "127.0.0.1:" + Relay.freePort();
    properties.put(
        "listeners",
        "DIRECT://" + direct + ",OUTER://127.0.0.1:" + outer + ",CONTROLLER://" + controller);
    properties.put(
        "advertised.listeners", "DIRECT://" + direct + ",OUTER://127.0.0.1:" + toBroker.port());
    properties.put(
        "listener.security.protocol.map", "DIRECT:PLAINTEXT,OUTER:PLAINTEXT,CONTROLLER:PLAINTEXT");
    properties.put("inter.broker.listener.name", "DIRECT");
    properties.put("controller.quorum.voters", "1@" + controller);
    properties.put("log.flush.interval.messages", Long.toString(Long.MAX_VALUE));
    properties.putAll(brokerProperties);
    broker = EmbeddedBroker.start(directory, properties);
    admin = Admin.create(clientSettings());
  }

  Map<String, Object> clientSettings() {
    return Map.of("bootstrap.servers", direct);
  }

  void createTopic(String name, int partitions) {
    TestKafka.await(admin.createTopics(List.of(new NewTopic(name, partitions, (short) 1))).all());
  }

  /** The tables of a target, on a connection of their own. */
  Tables tables(String schema) throws SQLException {
    Connection connection = TestPostgres.shared().connect(database);
    connections.add(connection);
    connection.setSchema(schema);
    return new Tables(connection, schema);
  }

  void restartBroker() {
    broker.close();
    broker = EmbeddedBroker.start(directory, properties);
  }

  @Override
  public void close() throws IOException, SQLException {
    for (Connection connection : connections) {
      connection.close();
    }
    for (Relay relay : List.of(toBroker, toRegistry, toWarehouse)) {
      relay.close();
    }
    admin.close();
    broker.close();
  }
}
