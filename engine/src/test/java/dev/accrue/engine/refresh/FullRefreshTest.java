package dev.accrue.engine.refresh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.land.StartPosition;
import dev.accrue.engine.stream.Intercepted;
import dev.accrue.engine.stream.StreamService;
import dev.accrue.engine.stream.StreamStatus;
import dev.accrue.engine.stream.Visits;
import dev.accrue.engine.topic.Pause;
import dev.accrue.engine.verify.Verdict;
import dev.accrue.engine.verify.Verifier;
import dev.accrue.schemas.TestKafka;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FullRefreshTest {
  private static final String TOTALS =
      "select (select sum(visits) from {{ ref('daily') }}), (select sum(visits) from {{ ref('monthly') }}), (select sum(visits) from {{ ref('total') }})";

  @TempDir Path directory;

  private static void refresh(Visits visits) {
    assertThat(FullRefresh.run(visits.workspace(), Set.of("total"), Recovery.NONE))
        .isEqualTo(Visits.MODELS);
  }

  private static void refresh(Visits visits, String startAt) {
    FullRefresh.run(
        visits.workspace(), Visits.MODELS, new Recovery(false, StartPosition.parse(startAt)));
  }

  /** Sends events and reads snapshots until it is closed, and then tells what it saw go wrong. */
  private static final class Traffic implements AutoCloseable {
    private final AtomicBoolean flows = new AtomicBoolean(true);
    private final AtomicLong total = new AtomicLong();
    private final CompletableFuture<Void> done;

    Traffic(Visits visits) {
      done =
          CompletableFuture.runAsync(
              () -> {
                while (flows.get()) {
                  visits.send(5);
                  List<Long> sums =
                      visits.project.rows(TOTALS).get(0).stream()
                          .map(sum -> ((Number) sum).longValue())
                          .toList();
                  assertThat(sums).containsOnly(sums.get(0));
                  assertThat(sums.get(0)).isGreaterThanOrEqualTo(total.getAndSet(sums.get(0)));
                  Pause.of(Duration.ofMillis(100));
                }
              },
              task -> new Thread(task).start());
    }

    void awaitGrowth() {
      long before = total.get();
      await().atMost(Duration.ofMinutes(2)).until(() -> done.isDone() || total.get() > before);
    }

    @Override
    public void close() {
      flows.set(false);
      done.join();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void readersNeverSeeATotalFallWhileARefreshRunsUnderTraffic(Dialect target) {
    try (Visits visits = new Visits(directory, target);
        StreamService stream = visits.start()) {
      visits.send(3000);
      stream.awaitIdle();
      visits.emptyTheTopic();
      visits.execute("create view on_top as select * from {{ ref('total') }}");
      List<String> before = visits.generations();
      try (Traffic traffic = new Traffic(visits)) {
        traffic.awaitGrowth();
        refresh(visits);
        traffic.awaitGrowth();
        assertThat(new Verifier(visits.workspace(), null).verify(model -> true))
            .hasSize(3)
            .allMatch(verdict -> verdict.unchecked() == null && !verdict.differs());
      }
      stream.awaitIdle();
      visits.assertExact();
      assertThat(visits.number("select sum(visits) from on_top")).isEqualTo(visits.sent.size());
      assertThat(visits.generations()).hasSize(1).doesNotContainAnyElementsOf(before);
    }
  }

  @Test
  void aCrashAtAnyStepLeavesWholeTablesAndTheStreamGoesOn() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.send(500);
      visits.catchUp();
      visits.emptyTheTopic();
      try (Traffic traffic = new Traffic(visits)) {
        crashBefore(visits, "create .published_");
        crashBefore(visits, "insert ");
        crashBefore(visits, "move .*CATCHING_UP");
        visits.catchUp();
        for (String step :
            List.of(
                "move .*RETIRED.*released.:..0.:..phase.:.SERVING",
                "move .*SWAPPING",
                "swap ",
                "replace .*freshness",
                "delete .published_")) {
          crashBefore(visits, step);
          visits.catchUp();
        }
        assertThat(traffic.total.get()).isGreaterThan(500);
      }
      visits.catchUp();
      visits.assertExact();
      assertThat(visits.generations()).hasSize(1);
    }
  }

  /**
   * From the matching call on, the warehouse hears no more of the refresh, not even its clean-up.
   */
  private static void crashBefore(Visits visits, String call) {
    Predicate<String> isFatal = Pattern.compile("^" + call).asPredicate();
    AtomicBoolean dead = new AtomicBoolean();
    visits.project.wrapWarehouse(
        Intercepted.by(
            (method, arguments, proceed) -> {
              if (dead.get() || isFatal.test(method + " " + arguments)) {
                dead.set(true);
                throw new AccrueException(ErrorCode.INTERRUPTED, "killed");
              }
              return proceed.call();
            }));
    assertThatThrownBy(() -> refresh(visits), "a crash before %s", call)
        .hasMessageContaining("killed");
    visits.project.wrapWarehouse(UnaryOperator.identity());
  }

  @Test
  void aRefreshWhoseSqlFailsLeavesTheOldGenerationServing() throws IOException {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB);
        StreamService stream = visits.start()) {
      visits.send(300);
      stream.awaitIdle();
      visits.daily("10 / (pages - pages) > 0");
      String monthly = Files.readString(directory.resolve("models/monthly.sql"));
      Files.delete(directory.resolve("models/monthly.sql"));
      visits.model(
          "total", "select visitor, sum(visits) as visits from {{ ref('daily') }} group by 1");
      assertThatThrownBy(() -> refresh(visits)).hasMessageContaining("models/daily.sql");
      visits.send(300);
      stream.awaitIdle();
      visits.project.write("models/monthly.sql", monthly);
      visits.assertExact();
    }
  }

  @Test
  void eventsThatMakeAnExpressionFailStayAsideThroughARefreshAndAModelChange() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.send(300);
      List<Visits.Visit> sound = List.copyOf(visits.sent);
      visits.send(List.of(new Visits.Visit(1, LocalDate.of(2024, 1, 1), 0)));
      visits.catchUp();
      visits.assertExact();

      visits.daily("10 / pages > 0");
      visits.catchUp();
      visits.assertCounts(sound);
      visits.send(List.of(new Visits.Visit(2, LocalDate.of(2024, 1, 1), 0)));
      visits.catchUp();
      refresh(visits);
      visits.assertCounts(sound);
      assertThat(visits.deadLetters("models")).hasSize(2);
      assertThat(new Verifier(visits.workspace(), null).verify(model -> true))
          .hasSize(3)
          .noneMatch(Verdict::differs);

      visits.daily("true");
      visits.catchUp();
      visits.assertExact();
      assertThat(visits.deadLetters("models")).isEmpty();
    }
  }

  @Test
  void theWarehouseAloneIsEnoughAfterKafkaIsLostOrATableIsReplaced() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.send(300);
      visits.catchUp();
      TestKafka.await(
          TestKafka.shared()
              .admin()
              .deleteTopics(
                  visits
                      .workspace()
                      .control()
                      .read()
                      .generations()
                      .get(0)
                      .published()
                      .topics()
                      .keySet())
              .all());
      visits.send(100);
      visits.catchUp();
      visits.assertExact();

      visits.execute(
          "create or replace table {{ ref('total') }} as select * from {{ ref('total') }} limit 1");
      assertThatThrownBy(visits::catchUp).hasMessageContaining("--full-refresh");
      refresh(visits);
      visits.assertExact();

      visits.moveToANewTopic();
      visits.send(200);
      assertThatThrownBy(visits::catchUp).hasMessageContaining("is not the one");
      assertThatThrownBy(() -> refresh(visits)).hasMessageContaining("--start-at");
      refresh(visits, "earliest");
      visits.send(100);
      visits.catchUp();
      visits.assertExact();

      visits.execute(
          "create or replace table {{ ref('total') }} as select * from {{ ref('total') }} limit 1");
      assertThatThrownBy(visits::catchUp).hasMessageContaining("someone else has replaced");
    }
  }

  @Test
  void eventsThatWereMirroredIntoANewTopicCountOnce() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.send(100);
      visits.catchUp();
      List<Visits.Visit> copied = List.copyOf(visits.sent);
      visits.sent.clear();
      visits.moveToANewTopic();
      visits.send(copied);
      String copiesEnd = visits.topicEnd().toString().replace('=', ':').replaceAll("[{}]", "");
      visits.send(50);
      assertThatThrownBy(() -> refresh(visits, "0:1"))
          .hasMessageContaining("an offset for each partition");
      refresh(visits, copiesEnd);
      visits.assertExact();
    }
  }

  @Test
  void aWrongTopicNeitherStopsARunningStreamNorCountsEventsTwice() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      String right = visits.topic();
      visits.send(100);
      visits.catchUp();
      visits.moveToANewTopic();
      assertThatThrownBy(visits::catchUp).hasMessageContaining("is not the one");
      assertThat(StreamStatus.read(visits.workspace()).sources())
          .extracting(StreamStatus.Source::topic)
          .containsExactly(right);

      refresh(visits, "earliest");
      visits.moveTo(right);
      visits.send(100);
      refresh(visits);
      visits.assertExact();
    }
  }

  @Test
  void eventsThatRetentionTookUnreadAreNeverSkippedUnasked() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.send(300);
      visits.catchUp();
      List<Visits.Visit> counted = new ArrayList<>(visits.sent);
      visits.send(100);
      visits.emptyTheTopic();
      assertThatThrownBy(visits::catchUp).hasMessageContaining("has lost events");
      assertThatThrownBy(() -> refresh(visits)).hasMessageContaining("--accept-lost-events");
      visits.assertCounts(counted);

      List<Visits.Visit> later = visits.invent(50);
      visits.send(later);
      counted.addAll(later);
      FullRefresh.run(visits.workspace(), Visits.MODELS, new Recovery(true, null));
      visits.assertCounts(counted);
      assertThat(visits.deadLetters("reason"))
          .hasSize(Visits.PARTITIONS)
          .allMatch(row -> row.toString().contains("left the topic"));
    }
  }

  @Test
  void withoutARawTableTheTopicIsReplayedOnlyIfItIsWhole() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.withoutLanding();
      visits.send(300);
      visits.catchUp();
      visits.execute("update {{ ref('total') }} set visits = 0");
      visits.send(100);
      refresh(visits);
      visits.assertExact();

      visits.emptyTheTopic();
      List<String> before = visits.generations();
      assertThatThrownBy(() -> refresh(visits))
          .hasMessageContaining("no longer starts at its beginning");
      assertThat(visits.generations()).isEqualTo(before);
      visits.assertExact();
    }
  }
}
