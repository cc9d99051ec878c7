package dev.accrue.cli.faults;

import dev.accrue.compiler.StartsServers;
import dev.accrue.schemas.TestKafka;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Payments from a topic into daily, monthly and total tables, with a {@link Dashboard} watching
 * throughout. A failed scenario leaves its directory, with each machine's log.
 */
@StartsServers
abstract class Scenario {
  static final Duration PATIENCE = Duration.ofMinutes(Long.getLong("faults.patienceMinutes", 10));
  static final String ROLLUP =
      """
      {{ config(materialized='table') }}
      select customer, %s count(*) as payments, sum(cents) as cents
      from {{ source('shop', 'payments') }}
      group by %s
      """;

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  Cluster cluster;
  Traffic traffic;
  Tables tables;
  final List<Machine> machines = new ArrayList<>();
  private Dashboard dashboard;

  Map<String, String> brokerProperties() throws Exception {
    return Map.of();
  }

  int brokerCount() {
    return 1;
  }

  /** Called all through each wait. No stream may end that nobody stopped. */
  void attendTo(Machine machine) throws Exception {
    machine.assertNotEndedByItself();
  }

  long seed() {
    return 1;
  }

  @BeforeEach
  final void setUp() throws Exception {
    cluster = new Cluster(directory, brokerCount(), brokerProperties());
    traffic = new Traffic(cluster, 4, seed());
    tables = cluster.tables("prod");
    dashboard = new Dashboard(cluster.tables("prod"));
  }

  @AfterEach
  final void tearDown() throws Exception {
    machines.forEach(Machine::close);
    traffic.close();
    try {
      dashboard.close();
    } finally {
      cluster.close();
    }
  }

  Machine machine() throws IOException {
    return machine("shop", "prod");
  }

  /** A machine with a project of this name, whose target has a schema of the target's name. */
  Machine machine(String project, String target) throws IOException {
    Machine machine = new Machine(directory.resolve("machine-" + machines.size()));
    machines.add(machine);
    writeProject(machine, project);
    machine
        .cli
        .write("profiles.yml", profile(cluster.database, target))
        .write("accrue.yml", settings(""));
    return machine;
  }

  String profile(String database, String target) {
    return "shop: {target: %s, outputs: {%s: {type: postgres, host: 127.0.0.1, port: %s, user: postgres, password: '', dbname: %s, schema: %s}}}"
        .formatted(target, target, cluster.toWarehouse.port(), database, target);
  }

  static String sources(String schema) {
    return """
        sources:
          - name: shop
            schema: %s
            tables:
              - name: payments
                meta: {accrue: {topic: payments, schema_file: payment.avsc}}
        """
        .formatted(schema);
  }

  static void writeProject(Machine machine, String project) {
    machine
        .cli
        .write("dbt_project.yml", "{name: " + project + ", profile: shop}")
        .write("payment.avsc", Payment.SCHEMA.toString())
        .write("models/sources.yml", sources("raw_{{ target.schema }}"))
        .write("models/daily.sql", ROLLUP.formatted("cast(paid_at as date) as day,", "1, 2"))
        .write(
            "models/monthly.sql",
            ROLLUP.formatted("cast(date_trunc('month', paid_at) as date) as month,", "1, 2"))
        .write("models/total.sql", ROLLUP.formatted("", "1"));
  }

  /** The text of accrue.yml, with more Kafka properties as YAML entries. */
  String settings(String moreKafka) {
    return "kafka: {bootstrap.servers: '%s', %s}\nschema_registry: {url: 'http://127.0.0.1:%s'}\n"
        .formatted(cluster.brokers.relayedAddresses(), moreKafka, cluster.toRegistry.port());
  }

  /** The names of all topics, in order. */
  List<String> topics() {
    return TestKafka.await(cluster.admin.listTopics().names()).stream().sorted().toList();
  }

  /** Waits until all that has been sent by now is published and landed. */
  void awaitProgress() {
    awaitProgress(tables);
  }

  void awaitProgress(Tables of) {
    long sent = traffic.tally.events();
    await(sent + " events in the tables", () -> of.published() >= sent && of.landed() >= sent);
  }

  /** A stream rides out an outage once it has started; one that meets it sooner ends. */
  void awaitStreaming() {
    await(
        "started streams",
        () -> machines.stream().allMatch(machine -> machine.output().contains("Ctrl-C stops")));
  }

  /** Ends the traffic, and finds the tables equal to its count. */
  void assertExact() {
    traffic.halt();
    awaitProgress();
    tables.assertEqualTo(traffic.tally);
  }

  /** Fails at once if a stream ends that nobody stopped. */
  void await(String what, Callable<Boolean> condition) {
    try {
      Awaitility.await(what)
          .atMost(PATIENCE)
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(400))
          .pollInSameThread()
          .dontCatchUncaughtExceptions()
          .until(
              () -> {
                for (Machine machine : machines) {
                  attendTo(machine);
                }
                return condition.call();
              });
    } catch (ConditionTimeoutException e) {
      throw new AssertionError(
          "no "
              + what
              + "; "
              + tables.published()
              + " are published, and the streams said "
              + machines.stream().map(Machine::output).toList());
    }
  }

  /** Lets a fault last, during which no stream may give up. */
  void last(Duration time) {
    long end = System.nanoTime() + time.toNanos();
    await("end of " + time, () -> System.nanoTime() - end >= 0);
  }
}
