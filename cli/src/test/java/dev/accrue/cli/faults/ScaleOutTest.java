package dev.accrue.cli.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Streams;
import dev.accrue.compiler.TestPostgres;
import dev.accrue.schemas.TestKafka;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.MemberDescription;
import org.junit.jupiter.api.Test;

@Slow
class ScaleOutTest extends Scenario {
  @Test
  void instancesShareThePartitionsAndAnyCanJoinLeaveOrBeKilled() throws Exception {
    traffic.flow(200);
    Machine first = machine().start();
    Machine second = machine().start();
    await("two working instances", () -> workingInstances() == 2);
    machine().start();
    await("three working instances", () -> workingInstances() == 3);
    await("a lander and a publisher beside the leader", this::helpersLandAndPublish);
    awaitProgress();
    first.stop();
    awaitProgress();
    second.kill();
    awaitProgress();
    first.start();
    machines.get(2).kill();
    awaitProgress();
    assertExact();
  }

  /** The first to start leads, and is paused while it holds its transaction's locks. */
  @Test
  void pausedLeaderIsReplacedAndWritesNothingWhenItWakes() throws Exception {
    traffic.flow(200);
    traffic.send(1000);
    Machine leader = machine().start();
    awaitProgress();
    machine().start();
    await("two working instances", () -> workingInstances() == 2);
    try (Connection blocker = TestPostgres.shared().connect(cluster.database);
        Statement statement = blocker.createStatement()) {
      blocker.setAutoCommit(false);
      statement.execute("lock table prod.total in share mode");
      await(
          "a publish in mid-transaction",
          () ->
              tables.number(
                      "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'")
                  > 0);
      leader.pause();
    }
    assertExact();

    String versions =
        "select max(xmin::text::bigint) from (select xmin from total union all select xmin from raw_prod.payments) t";
    long lastWrite = tables.number(versions);
    leader.wake();
    await("two working instances", () -> workingInstances() == 2);
    last(Duration.ofSeconds(8));
    assertThat(tables.number(versions)).isEqualTo(lastWrite);
    traffic.send(1000);
    assertExact();
  }

  @Test
  void rollingDeployOfAChangedModelKeepsEveryEvent() throws Exception {
    traffic.flow(200);
    traffic.send(1000);
    Machine first = machine().start();
    Machine second = machine().start();
    awaitProgress();
    String changed =
        ROLLUP.formatted("", "1").replace("as cents", "as cents, sum(cents * 2) as doubled");
    String newColumns =
        "select count(*) from pg_attribute where attrelid = 'total'::regclass and attname = 'doubled'";

    first.stop();
    first.cli.write("models/total.sql", changed);
    first.start();
    await("the new column", () -> tables.number(newColumns) == 1);
    awaitProgress();

    // An orchestrator restarts an instance of the old version before its turn.
    second.kill();
    second.start();
    await("a warning", () -> second.output().contains("newer version"));
    awaitProgress();
    second.stop();
    second.cli.write("models/total.sql", changed);
    second.start();

    traffic.send(1000);
    assertExact();
    tables.assertRows(
        "select customer, 'all', payments, (doubled / 2)::bigint from total",
        traffic.tally,
        day -> "all");
  }

  @Test
  void projectsAndTargetsShareAClusterAndAWarehouse() throws Exception {
    traffic.flow(200);
    traffic.send(1000);
    machine("shop", "prod").start();
    Machine staging = machine("shop", "staging").start();
    machine("billing", "books").start();
    List<Tables> others = List.of(cluster.tables("staging"), cluster.tables("books"));
    others.forEach(this::awaitProgress);
    staging.stop();
    staging.cli.ok("run", "--full-refresh");
    staging.start();
    assertExact();
    for (Tables other : others) {
      awaitProgress(other);
      other.assertEqualTo(traffic.tally);
    }
  }

  /** Each helper says which task it has taken up, last of all the one that it has now. */
  private boolean helpersLandAndPublish() {
    Pattern task = Pattern.compile("Now (\\w+) .* for the leader");
    return machines.stream()
        .flatMap(machine -> Streams.findLast(task.matcher(machine.output()).results()).stream())
        .map(said -> said.group(1))
        .sorted()
        .toList()
        .equals(List.of("landing", "publishing"));
  }

  /** The instances that hold a partition of the source or of the shuffle. */
  private long workingInstances() {
    Set<String> groups =
        TestKafka.await(cluster.admin.listGroups().all()).stream()
            .map(GroupListing::groupId)
            .filter(group -> !group.endsWith("-lead"))
            .collect(Collectors.toSet());
    return TestKafka.await(cluster.admin.describeConsumerGroups(groups).all()).values().stream()
        .map(ConsumerGroupDescription::members)
        .flatMap(members -> members.stream())
        .filter(member -> !member.assignment().topicPartitions().isEmpty())
        .map(MemberDescription::groupInstanceId)
        .map(id -> id.orElse("").replaceFirst("-\\d+$", ""))
        .distinct()
        .count();
  }
}
