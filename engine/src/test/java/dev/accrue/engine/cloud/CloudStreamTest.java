package dev.accrue.engine.cloud;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.run.RunRequest;
import dev.accrue.engine.stream.Intercepted;
import dev.accrue.engine.stream.StreamService;
import dev.accrue.engine.verify.Verdict;
import dev.accrue.engine.verify.Verifier;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.bigquery.BigQueryStandIn;
import dev.accrue.warehouse.redshift.RedshiftStandIn;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The likes project from Kafka into the stand-ins, judged by a plain count of what was sent. */
class CloudStreamTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private record Like(long user, LocalDate day) {}

  @TempDir Path directory;
  private final List<Like> sent = new ArrayList<>();
  private final Random random = new Random(5);
  private CloudProject likes;

  @AfterEach
  void close() throws IOException {
    likes.close();
  }

  @ParameterizedTest
  @EnumSource(names = {"BIGQUERY", "REDSHIFT"})
  void tablesAreExactThroughFaultsAStalePublisherAndAFullRefresh(Dialect target) throws Exception {
    likes = new CloudProject("likes", target, directory);
    likes.useTopic("likes");
    Zombie zombie = new Zombie();
    likes.files.wrapWarehouse(Intercepted.by(zombie::watch));
    send(200);
    likes.catchUp();

    try (StreamService stream = likes.stream()) {
      for (int round = 0; round < 2; round++) {
        injectEveryFault();
        send(100);
        stream.awaitIdle();
      }
      assertThat(
              likes.bigQuery != null
                  ? likes.bigQuery.pendingFaults()
                  : likes.redshift.pendingFaults())
          .isEmpty();
      assertThat(zombie.wake(likes.files.workspace())).isEmpty();
      assertExact("");
    }
    if (target == Dialect.BIGQUERY) {
      assertExact("_live");
    }

    send(50);
    likes.run(RunRequest.Task.RUN, true);
    likes.catchUp();
    assertExact("");
    assertThat(likes.files.rows("select count(*) from {{ source('social', 'likes') }}"))
        .containsExactly(List.of(450L));
    assertThat(new Verifier(likes.files.workspace(), null).verify(model -> true))
        .hasSize(4)
        .noneMatch(Verdict::differs);
  }

  @Test
  void liveViewsStayFreshForFreeWhileTheBudgetHoldsTheTablesBack() throws Exception {
    likes = new CloudProject("likes", Dialect.BIGQUERY, directory);
    likes.useTopic("likes");
    likes.configure("accrue.yml", "daily_budget: 1GB");
    send(100);

    try (StreamService stream = likes.stream()) {
      stream.awaitIdle();
      int jobs = likes.bigQuery.statements().size();
      send(100);

      await()
          .atMost(PATIENCE)
          .pollInterval(Duration.ofMillis(500))
          .untilAsserted(() -> assertExact("_live"));
      assertThat(likes.rows("sum(likes)", "likes_total", "")).containsExactly(List.of(100L));
      assertThat(likes.bigQuery.statements().stream().skip(jobs))
          .allMatch(sql -> sql.matches("select [^;]*likes_\\w+`"));

      stream.awaitIdle();
      assertExact("");
    }
  }

  @Test
  void idleStreamSendsRedshiftNothingAndWakesForAnEvent() throws Exception {
    likes = new CloudProject("likes", Dialect.REDSHIFT, directory);
    likes.useTopic("likes");
    likes.files.write(
        "models/ranked.sql",
        "{{ config(materialized='table') }} select user_id, rank() over (order by user_id) as place from {{ ref('likes_total') }}");
    send(20);
    try (StreamService stream = likes.stream()) {
      stream.awaitIdle();
      // Longer than any pace at which the stream would otherwise look.
      AtomicInteger seen = new AtomicInteger();
      await()
          .atMost(PATIENCE)
          .during(Duration.ofSeconds(11))
          .until(() -> seen.getAndSet(likes.redshift.statements().size()) == seen.get());

      send(100);
      await()
          .atMost(PATIENCE)
          .untilAsserted(
              () -> {
                assertExact("");
                assertThat(likes.rows("user_id", "ranked", ""))
                    .hasSameElementsAs(likes.rows("user_id", "likes_total", ""));
              });
    }
  }

  private void injectEveryFault() {
    if (likes.redshift != null) {
      likes.redshift.inject(
          RedshiftStandIn.Fault.LOST_COMMIT_REPLY,
          RedshiftStandIn.Fault.CONFLICT,
          RedshiftStandIn.Fault.BROKEN_STAGING);
    } else {
      likes.bigQuery.inject(
          Arrays.stream(BigQueryStandIn.Fault.values())
              // Only a refresh uses the Storage Read API.
              .filter(fault -> !fault.name().contains("READ"))
              // Only a stream's first rows open its write streams.
              .filter(
                  fault -> fault != BigQueryStandIn.Fault.NEW_TABLE_NOT_FOUND || sent.size() == 200)
              .toArray(BigQueryStandIn.Fault[]::new));
    }
  }

  private void send(int count) throws IOException {
    List<Like> more =
        Stream.generate(
                () ->
                    new Like(
                        random.nextInt(20), LocalDate.of(2024, 1, 20).plusDays(random.nextInt(20))))
            .limit(count)
            .toList();
    sent.addAll(more);
    likes.produce(
        "social.likes",
        more.stream()
            .map(like -> like.user + ",1," + like.day + "T23:30:00Z")
            .collect(joining("\n", "user_id,post_id,timestamp\n", "\n")));
  }

  private void assertExact(String suffix) {
    assertCounts("likes_total", suffix, like -> List.of(like.user));
    assertCounts("likes_total_table", suffix, like -> List.of(like.user));
    assertCounts("likes_monthly", suffix, like -> List.of(like.user, like.day.withDayOfMonth(1)));
    assertCounts("likes_daily", suffix, like -> List.of(like.user, like.day));
  }

  private void assertCounts(String model, String suffix, Function<Like, List<Object>> key) {
    List<List<Object>> expected =
        sent.stream().collect(Collectors.groupingBy(key, Collectors.counting())).entrySet().stream()
            .map(
                count ->
                    Stream.concat(count.getKey().stream(), Stream.of(count.getValue())).toList())
            .toList();
    assertThat(likes.rows("*", model, suffix))
        .as(model + suffix)
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  /** Copies the first commit to the served tables, to make it again as a paused twin would. */
  private static final class Zombie {
    private final Map<Integer, Batch> staged = new HashMap<>();
    private Thread publisher;
    private List<Destination> destinations;
    private Ledger.Entry from;

    Object watch(String method, List<Object> arguments, Callable<Object> proceed) throws Exception {
      note(method, arguments);
      return proceed.call();
    }

    private synchronized void note(String method, List<Object> arguments) {
      if (from != null) {
        return;
      }
      if (method.equals("writer") && arguments.get(1).toString().contains(".likes_daily,")) {
        publisher = Thread.currentThread();
        destinations = ((List<?>) arguments.get(1)).stream().map(Destination.class::cast).toList();
      } else if (Thread.currentThread().equals(publisher) && method.equals("stage")) {
        staged.put((Integer) arguments.get(0), (Batch) arguments.get(1));
      } else if (Thread.currentThread().equals(publisher)
          && method.equals("commit")
          && !staged.isEmpty()) {
        from = (Ledger.Entry) arguments.get(0);
      }
    }

    synchronized Optional<Writer.Committed> wake(Workspace workspace) {
      try (Writer writer =
          workspace
              .warehouse()
              .ledger(workspace.controlSchema())
              .writer(from.name(), destinations)) {
        staged.forEach(writer::stage);
        writer.reveal(from);
        return writer.commit(from, from.state(), List.of());
      }
    }
  }
}
