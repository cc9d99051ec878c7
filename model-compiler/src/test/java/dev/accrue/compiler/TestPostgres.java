package dev.accrue.compiler;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** One real PostgreSQL server for each JVM, on loopback. It stops when the JVM does. */
public final class TestPostgres {
  /** A superuser whom the server trusts without a password. */
  public static final String USER = "postgres";

  private static TestPostgres shared;

  private final int port;
  private final AtomicInteger databases = new AtomicInteger();

  private TestPostgres() throws IOException {
    port = Boolean.getBoolean(Containers.PROPERTY) ? Containers.startPostgres() : startEmbedded();
  }

  private static int startEmbedded() throws IOException {
    return EmbeddedPostgres.builder()
        .setPGStartupWait(Duration.ofMinutes(2))
        // The same on every machine: Unicode letter case, and order by code point.
        .setLocaleConfig("locale", "C")
        .setLocaleConfig("locale-provider", "builtin")
        .setLocaleConfig("builtin-locale", "C.UTF-8")
        .setServerConfig("listen_addresses", "127.0.0.1")
        .setServerConfig("jit", "off")
        .start()
        .getPort();
  }

  public static synchronized TestPostgres shared() {
    UnitTier.skipFor("PostgreSQL");
    if (shared == null) {
      try {
        shared = new TestPostgres();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return shared;
  }

  public int port() {
    return port;
  }

  /** Makes an empty database and returns its name. */
  public String newDatabase() {
    String name = "test_" + databases.incrementAndGet();
    try (Connection connection = connect("postgres");
        Statement statement = connection.createStatement()) {
      statement.execute("create database " + name);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    return name;
  }

  /** A connection whose time zone is UTC. The database {@code postgres} always exists. */
  public Connection connect(String database) throws SQLException {
    Connection connection =
        DriverManager.getConnection(
            "jdbc:postgresql://127.0.0.1:" + port() + "/" + database, USER, "");
    try (Statement statement = connection.createStatement()) {
      statement.execute("set time zone 'UTC'");
    }
    return connection;
  }

  /** An output of {@code profiles.yml} for the database. */
  public Map<String, Object> profile(String database) {
    return Map.of(
        "type", "postgres",
        "host", "127.0.0.1",
        "port", port(),
        "user", USER,
        "password", "",
        "dbname", database,
        "schema", "public");
  }
}
