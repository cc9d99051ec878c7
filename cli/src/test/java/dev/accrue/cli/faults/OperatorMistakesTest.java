package dev.accrue.cli.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.cli.Cli;
import dev.accrue.compiler.TestPostgres;
import dev.accrue.schemas.TestKafka;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;

/** Commands that are run in the wrong place, and that must leave production as it is. */
@Slow
class OperatorMistakesTest extends Scenario {
  private static final String EDITED =
      ROLLUP.formatted("", "1").replace("count(*)", "1000 * count(*)");

  @Test
  void waitingFromAnEditedCheckoutDeploysNothing() throws Exception {
    machine().start();
    traffic.send(1000);
    awaitProgress();
    List<String> before = topics();
    traffic.send(1000);

    Cli laptop = machine().cli.write("models/total.sql", EDITED);
    assertThat(laptop.ok("stream", "--until-idle").err()).contains("files here differ", "total");
    tables.assertEqualTo(traffic.tally);
    assertThat(topics()).isEqualTo(before);
  }

  @Test
  void anotherTargetReadsTheRawTableAndNeverMakesOrWritesIt() throws Exception {
    Machine production = machine();
    Cli laptop = machine("shop", "dev").cli.write("models/sources.yml", sources("raw_prod"));
    laptop.ok("build");
    assertThat(tables.number("select count(to_regclass('raw_prod.payments'))")).isZero();

    traffic.send(1000);
    production.cli.ok("stream", "--until-idle");
    laptop.ok("build");
    assertThat(tables.number("select sum(payments) from dev.total")).isEqualTo(1000);
    assertRefused(laptop.run("stream", "--until-idle"), "raw table of another target");
    tables.assertEqualTo(traffic.tally);
  }

  @Test
  void aCopyOfTheWarehouseIsRefusedOrStreamsOnItsOwn() throws Exception {
    // A database can be copied only while nothing reads it, and the dashboard reads the usual one.
    String original = TestPostgres.shared().newDatabase();
    String copy = original + "_copy";
    Cli production = machine().cli.write("profiles.yml", profile(original, "prod"));
    Cli staging = machine().cli.write("profiles.yml", profile(copy, "prod"));
    traffic.send(1000);
    production.ok("stream", "--until-idle");
    List<String> ofProduction = topics();
    execute("create database " + copy + " template " + original);

    assertRefused(staging.run("stream", "--until-idle"), "a copy or a restored dump");
    assertRefused(staging.run("run", "--full-refresh"), "a copy or a restored dump");
    staging.ok("stream", "--until-idle", "--new-deployment");
    traffic.send(1000);
    staging.ok("stream", "--until-idle");
    assertThat(topics()).containsAll(ofProduction);
    production.ok("stream", "--until-idle");
    cluster.tables(original, "prod").assertEqualTo(traffic.tally);
    cluster.tables(copy, "prod").assertEqualTo(traffic.tally);
  }

  @Test
  void anEditAfterRawRowsWereDeletedDoesNotShortenATable() throws Exception {
    Cli cli = machine().cli;
    traffic.send(1000);
    cli.ok("stream", "--until-idle");
    execute("delete from raw_prod.payments where _kafka_offset < 10");
    cli.write("models/total.sql", ROLLUP.formatted("max(cents) as largest,", "1"));
    assertRefused(cli.run("stream", "--until-idle"), "--full-refresh");
    assertThat(tables.published()).isEqualTo(1000);
  }

  @Test
  void aCompactedTopicIsRefused() throws Exception {
    traffic.send(1000);
    var compact =
        new AlterConfigOp(new ConfigEntry("cleanup.policy", "compact"), AlterConfigOp.OpType.SET);
    var topic = new ConfigResource(ConfigResource.Type.TOPIC, Traffic.TOPIC);
    TestKafka.await(cluster.admin.incrementalAlterConfigs(Map.of(topic, List.of(compact))).all());
    assertRefused(machine().cli.run("stream", "--until-idle"), "is compacted");
    assertThat(tables.exist()).isFalse();
  }

  private void execute(String sql) throws Exception {
    try (Connection connection = TestPostgres.shared().connect(cluster.database);
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private static void assertRefused(Cli.Result result, String reason) {
    assertThat(result.code()).as(result.err()).isNotZero();
    assertThat(result.out() + result.err()).contains(reason);
  }
}
