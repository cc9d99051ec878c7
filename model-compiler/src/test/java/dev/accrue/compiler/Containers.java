package dev.accrue.compiler;

import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;

/** Under -Pcontainers, the tests' servers run in Docker instead of in or beside the JVM. */
public final class Containers {
  public static final String PROPERTY = "accrue.containers";

  private Containers() {}

  /**
   * Starts PostgreSQL with the locale of the embedded one, and returns its port on this machine.
   */
  static int startPostgres() {
    GenericContainer<?> server =
        new GenericContainer<>("postgres:17")
            .withExposedPorts(5432)
            .withEnv("POSTGRES_HOST_AUTH_METHOD", "trust")
            .withEnv(
                "POSTGRES_INITDB_ARGS",
                "--locale=C --encoding=UTF8 --locale-provider=builtin --builtin-locale=C.UTF-8")
            .withCommand(
                "postgres", "-c", "jit=off", "-c", "fsync=off", "-c", "max_connections=300")
            // The first time, it is the server that initdb runs.
            .waitingFor(Wait.forLogMessage(".*ready to accept connections.*", 2));
    server.start();
    return server.getMappedPort(5432);
  }
}
