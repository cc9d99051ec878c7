package dev.accrue.warehouse.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.jdbc.Session;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the readers of a table meet while it is swapped or replaced. */
@Timeout(120)
class ReadersTest {
  private static final String SAME_COLUMNS = "select 2 as n";
  private static final String OTHER_COLUMNS = "select 'new' as added, cast(2 as bigint) as n";

  private final TestPostgres server = TestPostgres.shared();
  private final String database = server.newDatabase();
  private final Warehouse warehouse =
      Postgres.open(new Profile(server.profile(database)), Path.of("."));
  private Session reader;

  @BeforeEach
  void createTables() throws SQLException {
    warehouse.execute(
        "create table a as select 1 as n; create table b as select 1 as n;"
            + " create view above_a as select n from a");
    reader = new Session(server.connect(database));
  }

  @AfterEach
  void close() {
    reader.close();
    warehouse.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void longQueryDoesNotHoldUpTheSameColumns(boolean bySwap) throws SQLException {
    String identity = warehouse.describe(name("a")).orElseThrow().identity();
    reader.update("begin isolation level repeatable read; select * from above_a");
    change(bySwap, SAME_COLUMNS);

    assertThat(warehouse.query("select n from above_a").rows()).containsExactly(List.of(2L));
    assertThat(reader.values("select n from above_a")).containsExactly("1");
    assertThat(warehouse.describe(name("a")).orElseThrow().identity()).isNotEqualTo(identity);
    assertThat(warehouse.list("public")).containsExactly(name("a"), name("above_a"), name("b"));
  }

  @ParameterizedTest
  @CsvSource({"true, true, 1", "false, true, 1", "true, false, 2", "false, false, 2"})
  void olderSnapshotFindsAWholeTable(boolean bySwap, boolean sameColumns, String seen)
      throws SQLException {
    reader.update("begin isolation level repeatable read; select 1");
    change(bySwap, sameColumns ? SAME_COLUMNS : OTHER_COLUMNS);
    assertThat(reader.values("select n from above_a")).containsExactly(seen);
  }

  @Test
  void olderSnapshotFindsAllTablesOfASwapAlikeWithTheirIndexes() throws SQLException {
    reader.update("begin isolation level repeatable read; select 1");
    String manyPages = "select 2 as n, repeat('x', 1000) as added from generate_series(1, 9000)";
    List<Ledger.Swap> swaps = shadows(Map.of("a", SAME_COLUMNS, "b", manyPages));
    warehouse.execute("create index accrue_key on new_b (n)");
    swap(swaps);

    assertThat(reader.rows("select a.n, b.n, count(*) from a, b group by 1, 2"))
        .containsExactly(List.of("2", "2", "9000"));
    assertThat(
            warehouse
                .query("select tablename from pg_indexes where indexname = 'accrue_key'")
                .rows())
        .containsExactly(List.of("b"));
  }

  /** A comment locks a view alone, as a query does for a moment before it reaches the table. */
  @ParameterizedTest
  @ValueSource(strings = {"select n from b", "comment on view above_a is null"})
  void nobodyQueuesBehindAChangeOfColumnsThatWaits(String holding) throws Exception {
    List<Ledger.Swap> swaps = shadows(Map.of("a", OTHER_COLUMNS, "b", OTHER_COLUMNS));
    reader.update("begin; " + holding);
    CompletableFuture<?> swapped = CompletableFuture.runAsync(() -> swap(swaps));
    String waiting =
        "select 1 from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";
    Awaitility.await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> warehouse.query(waiting).size() > 0);

    warehouse.transact(List.of("lock table a, b, above_a in access share mode nowait"));
    reader.update("commit");
    swapped.get();
    assertThat(warehouse.query("select a.n, b.n from above_a as a, b").rows())
        .containsExactly(List.of(2L, 2L));
  }

  @Test
  void whatAPostHookAddedCanBeAddedAgain() {
    for (int build = 0; build < 2; build++) {
      change(false, SAME_COLUMNS);
      warehouse.execute("alter table a add primary key (n)");
    }
    assertThat(warehouse.query("select n from a").rows()).containsExactly(List.of(2L));
  }

  @Test
  void uniqueIndexThatNoLongerHoldsGoesWithTheOldTable() {
    warehouse.execute("create unique index index_0123456789ab on a (n)");
    change(true, "select 2 as n from generate_series(1, 2)");
    assertThat(warehouse.query("select n from a").size()).isEqualTo(2);
    assertThat(warehouse.ledger("control").read("swap").orElseThrow().revision()).isEqualTo(1);
  }

  private void change(boolean bySwap, String select) {
    if (bySwap) {
      swap(shadows(Map.of("a", select)));
    } else {
      warehouse.replace(name("a"), new Definition.Table(select, Layout.NONE));
    }
  }

  private List<Ledger.Swap> shadows(Map<String, String> selects) {
    List<Ledger.Swap> swaps = new ArrayList<>();
    selects.forEach(
        (table, select) -> {
          TableName shadow = name("new_" + table);
          warehouse.execute("create table " + shadow + " as " + select);
          var columns = warehouse.describe(shadow).orElseThrow().columns();
          swaps.add(new Ledger.Swap(shadow, new TableSpec(name(table), columns, Layout.NONE)));
        });
    return swaps;
  }

  private void swap(List<Ledger.Swap> swaps) {
    Ledger ledger = warehouse.ledger("control");
    assertThat(ledger.swap(swaps, ledger.create("swap", ""), "done")).isPresent();
  }

  private static TableName name(String table) {
    return TableName.of("public", table);
  }
}
