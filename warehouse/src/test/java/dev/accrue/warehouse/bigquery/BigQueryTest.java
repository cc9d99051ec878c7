package dev.accrue.warehouse.bigquery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.api.services.bigquery.model.Binding;
import com.google.api.services.bigquery.model.Policy;
import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Batches;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Grant;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.bigquery.BigQueryStandIn.Fault;
import java.time.LocalDate;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BigQueryTest extends OnStandIn {
  @Test
  void rowsLandOnceThroughEveryFault() {
    Destination events =
        new Destination.Appended(keyed("events", Layout.NONE, USER, LIKES).table());
    standIn.inject(
        EnumSet.complementOf(EnumSet.of(Fault.BROKEN_READ, Fault.READ_DENIED))
            .toArray(Fault[]::new));

    try (Writer writer = writer(events)) {
      writer.stage(0, batch(events, List.of(List.of(1L, 1L), List.of(1L, 1L))));
      assertThat(commit(writer).rows()).isEqualTo(2);
    }

    assertThat(standIn.pendingFaults()).isEmpty();
    assertThat(rows("events")).hasSize(2);
    assertThat(ledger.read("test")).contains(entry);
  }

  @Test
  void commitWaitsUntilItCanReadEveryStagedRow() {
    try (Writer writer = writer(totals)) {
      stageTotal(writer, 1L, 1);
      stageTotal(writer, 2L, 1);
      writer.reveal(entry);
      String stage = writer.staged(0).replaceFirst(".* from (\\S+) .*", "$1");
      warehouse.execute("delete from " + stage + " where user_id = 2");

      assertThatThrownBy(() -> commit(writer)).isInstanceOf(OutageException.class);
    }
    assertThat(rows("totals")).isEmpty();
    assertThat(ledger.read("test")).contains(entry);
  }

  @Test
  void loadOverTheRequestLimitIsSplit() {
    Destination texts =
        new Destination.Appended(
            keyed("texts", Layout.NONE, new Column("café au lait", SqlType.STRING)).table());

    try (Writer writer = writer(texts)) {
      writer.stage(0, batch(texts, Collections.nCopies(11, List.of("x".repeat(1_000_000)))));
      assertThat(commit(writer).rows()).isEqualTo(11);
    }
  }

  @Test
  void morePartitionsThanAStatementMayChangeArePublishedAndSwapped() {
    Destination.Keyed shadow = keyed("shadow", by(Layout.Granularity.DAY), USER, DAY, LIKES);
    TableSpec daily = keyed("daily", by(Layout.Granularity.DAY), USER, DAY, LIKES).table();
    List<List<Object>> days =
        LongStream.range(0, 4100)
            .mapToObj(i -> List.<Object>of(1L, LocalDate.ofEpochDay(2 * i), 1L, false, i))
            .toList();

    try (Writer writer = writer(shadow)) {
      writer.stage(0, batch(shadow, days));
      assertThat(commit(writer).rows()).isEqualTo(4100);
    }
    assertThat(ledger.swap(List.of(new Ledger.Swap(name("shadow"), daily)), entry, "")).isPresent();

    assertThat(warehouse.describe(daily.name()).orElseThrow().rows()).isEqualTo(4100);
  }

  @Test
  void morePartitionsThanAJobMayChangeAreBuiltInPieces() {
    String days =
        "select 1 as user_id, date_from_unix_date(n) as day, n as likes from unnest(generate_array(1, 4100)) as n";
    TableSpec shadow = keyed("shadow", by(Layout.Granularity.DAY), USER, DAY, LIKES).table();
    assertThat(warehouse.insert(shadow, days).rows()).isEqualTo(4100);
    assertThat(
            warehouse.replace(name("totals"), new Definition.Table(days, shadow.layout())).rows())
        .isEqualTo(4100);

    assertThat(standIn.table(name("totals")).partitionColumn).isEqualTo("day");
    assertThat(warehouse.list(BigQueryStandIn.DATASET)).hasSize(3);
  }

  @Test
  void scanReadsMoreThanAResponseHoldsWithEachKeysRowsTogether() {
    warehouse.execute(
        "insert into analytics.totals select nullif(mod(n, 300), 0), n from unnest(generate_array(1, 9000)) as n");
    standIn.pretendScale(80_000);
    assertThatThrownBy(() -> rows("totals")).hasMessageContaining("Response too large");
    standIn.inject(Fault.BROKEN_READ);

    List<List<Object>> rows = scanTotals();
    assertThat(rows).hasSize(9000).doesNotHaveDuplicates();
    for (List<List<Object>> run : Lists.partition(rows, 30)) {
      assertThat(run).extracting(row -> row.get(0)).containsOnly(run.get(0).get(0));
      assertThat(run).extracting(row -> (Long) row.get(1)).isSorted();
    }
    assertThat(standIn.pendingFaults()).isEmpty();
    assertThat(warehouse.list(BigQueryStandIn.DATASET)).hasSize(2);
  }

  @Test
  void scanNeedsNoRightToReadSessions() {
    warehouse.execute("insert into analytics.totals values (1, 3), (1, 2)");
    standIn.inject(Fault.READ_DENIED);
    assertThat(scanTotals()).containsExactly(List.of(1L, 2L), List.of(1L, 3L));
    assertThat(standIn.pendingFaults()).isEmpty();
  }

  private List<List<Object>> scanTotals() {
    String select = "select * from analytics.totals";
    return Batches.collect(
            rows ->
                warehouse.scan(
                    select, List.of("user_id"), List.of("likes"), BigQueryStandIn.DATASET, rows))
        .rows();
  }

  @Test
  void replacementKeepsGrantsWhenThePartitioningChanges() {
    var readers =
        new Policy()
            .setBindings(
                List.of(
                    new Binding()
                        .setRole("roles/bigquery.dataViewer")
                        .setMembers(List.of("group:bi@example.com"))));
    standIn.table(name("totals")).policy = readers;

    warehouse.replace(
        name("totals"),
        new Definition.Table(
            "select 1 as user_id, date '2024-01-01' as day", by(Layout.Granularity.MONTH)));

    StoredTable replaced = standIn.table(name("totals"));
    assertThat(replaced.arrangement()).containsExactly("day", List.of("MONTH"), List.of("user_id"));
    assertThat(replaced.policy.getBindings()).isEqualTo(readers.getBindings());
    assertThatThrownBy(() -> rows("totals"))
        .hasMessageContaining("without a filter over column(s) 'day'");
  }

  @Test
  void materializedViewTakesItsOptionsAndChangesThemInPlace() {
    String select = "select user_id, sum(likes) as likes from analytics.totals group by 1";
    warehouse.replace(
        name("sums"),
        new Definition.MaterializedView(select, Layout.NONE, Map.of("enable_refresh", false)));
    StoredTable view = standIn.table(name("sums"));
    assertThat(view.options).containsEntry("enable_refresh", "false");

    warehouse.refresh(
        name("sums"),
        new Definition.MaterializedView(
            select,
            Layout.NONE,
            Map.of(
                "refresh_interval_minutes",
                5,
                "max_staleness",
                "interval 30 minute",
                "allow_non_incremental_definition",
                true)));
    warehouse.setGrants(
        name("sums"), Set.of(new Grant("roles/viewer", "", "group:bi@example.com")));
    assertThat(view.policy.getBindings())
        .singleElement()
        .extracting(Binding::getMembers)
        .isEqualTo(List.of("group:bi@example.com"));

    assertThat(standIn.table(name("sums"))).isSameAs(view);
    assertThat(view.options)
        .isEqualTo(
            Map.of(
                "enable_refresh",
                "true",
                "refresh_interval_minutes",
                "5",
                "max_staleness",
                "interval 30 minute"));
  }

  @Test
  void wrongSettingsAreNamedAtTheStartWithNoSecret() {
    Map.<Map<String, Object>, String>of(
            Map.of("token", "hunter2"), "refused the credentials",
            Map.of("execution_project", "other"),
                "bigquery.jobs.create permission in project other",
            Map.of("method", "service-account", "keyfile", "missing.json"), "missing.json",
            Map.of(
                    "method",
                    "service-account-json",
                    "keyfile_json",
                    Map.of("private_key", "hunter2")),
                "'keyfile_json' in profiles.yml",
            Map.of("maximum_bytes_billed", "plenty"), "'maximum_bytes_billed'",
            Map.of("dataset", ""), "'dataset'")
        .forEach(
            (settings, cause) ->
                assertThatThrownBy(() -> open(settings))
                    .isExactlyInstanceOf(AccrueException.class)
                    .hasMessageContaining(cause)
                    .satisfies(
                        e ->
                            assertThat(Throwables.getStackTraceAsString(e))
                                .doesNotContain("hunter2")));
    assertThatThrownBy(() -> warehouse.ledger("forbidden").create("test", ""))
        .hasMessageContaining("the dataset test-project.forbidden doesn't exist")
        .hasMessageContaining("bigquery.datasets.create");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "delete from analytics.totals | WHERE",
        "create table analytics.more as select 1 as id | DDL",
        "merge into analytics.totals as t using (select 1 as id union all select 1) as s on t.user_id = s.id when matched then delete | at most one"
      })
  void standInRefusesWhatOnlyDuckDbRuns(String sql, String cause) {
    warehouse.execute("insert into analytics.totals values (1, 1)");

    assertThatThrownBy(() -> warehouse.transact(List.of(sql))).hasMessageContaining(cause);
  }
}
