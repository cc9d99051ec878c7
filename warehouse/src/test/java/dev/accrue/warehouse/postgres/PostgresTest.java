package dev.accrue.warehouse.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.compiler.type.UpdateJob;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.publish.StagedRows;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PostgresTest {
  private static final TableName MODEL = TableName.of("public", "model");

  private final TestPostgres server = TestPostgres.shared();
  private final String database = server.newDatabase();
  private final Warehouse warehouse = open(Map.of());

  @AfterEach
  void close() {
    warehouse.close();
  }

  @Test
  void grantsOnATableAndOnTheViewsAboveItSurviveAReplacement() {
    String reader = database + "_reader";
    replace("select 1 as id, 2 as hidden");
    warehouse.execute(
        """
        create role %1$s;
        grant select (id) on model to %1$s;
        create materialized view above as select id from model;
        create unique index on above (id);
        grant select on above to %1$s"""
            .formatted(reader));

    replace("select cast(3 as bigint) as id, 4 as hidden");

    warehouse.execute("refresh materialized view concurrently above");
    try (Warehouse limited = open(Map.of("role", reader))) {
      assertThat(limited.query("select m.id, a.id from model m, above a").rows())
          .containsExactly(List.of(3L, 3L));
      assertThatThrownBy(() -> limited.query("select hidden from model"))
          .hasMessageContaining("permission denied");
    }
  }

  @Test
  void lostColumnDropsAModelsViewButNobodyElses() {
    replace("select 1 as id, 2 as old");
    TableName ours = MODEL.sibling("ours");
    warehouse.replace(ours, new Definition.View("select old from model", false));
    warehouse.execute("create view theirs as select old from model");

    assertThatThrownBy(() -> replace("select 5 as id")).hasMessageContaining("public.theirs");
    assertThat(warehouse.list("public")).containsExactly(MODEL, ours, MODEL.sibling("theirs"));

    warehouse.execute("drop view theirs");
    replace("select 5 as id");
    assertThat(warehouse.list("public")).containsExactly(MODEL);
  }

  @Test
  void copyOfADatabaseHasAnotherIdentityAndAnotherUserSeesTheSame() throws SQLException {
    String original = warehouse.identity("control");
    String role = database + "_user";
    warehouse.execute("create role " + role);
    try (Warehouse renamed = open(Map.of("role", role, "host", "localhost"))) {
      assertThat(renamed.identity("control")).isEqualTo(original);
    }
    warehouse.close();
    try (Connection admin = server.connect("postgres");
        Statement statement = admin.createStatement()) {
      statement.execute("create database %1$s_copy template %1$s".formatted(database));
    }
    try (Warehouse copy = open(Map.of("dbname", database + "_copy"))) {
      assertThat(copy.identity("control")).isNotEqualTo(original);
    }
  }

  @Test
  void namesAreNeverCutShort() {
    String stem = "é".repeat(31);
    warehouse.replace(
        MODEL.sibling(stem + "a"), new Definition.Table("select 1 as id", Layout.NONE));

    assertThat(warehouse.list("public")).containsExactly(MODEL.sibling(stem + "a"));
    assertThatThrownBy(
            () ->
                warehouse.replace(
                    MODEL.sibling(stem + "ab"),
                    new Definition.Table("select 2 as id", Layout.NONE)))
        .hasMessageContaining("63 bytes");
  }

  @Test
  void fewChangedKeysAreLookedUpNotScannedFor() {
    replace("select 'user ' || i as name, i::bigint as total from generate_series(1, 50000) i");
    TableSpec table =
        new TableSpec(MODEL, warehouse.describe(MODEL).orElseThrow().columns(), Layout.NONE);
    Destination keyed = new Destination.Keyed(table, List.of("name"), UpdateJob.MERGE, false);
    Ledger ledger = warehouse.ledger("control");
    Ledger.Entry entry = ledger.create("test", "");
    String read = "select pg_stat_get_xact_tuples_returned('model'::regclass)";

    try (Writer writer = ledger.writer("test", List.of(keyed))) {
      entry =
          writer.commit(entry, "", List.of("create table reads as " + read)).orElseThrow().entry();
      writer.stage(
          0,
          Batch.ofRows(
              new StagedRows(keyed).columns(),
              List.of(List.of("user 7", 0L, false, 1L), Arrays.asList(null, 0L, false, 2L))));
      writer.commit(entry, "", List.of("create table reads_after as " + read));
    }

    List<Object> scanned = warehouse.query("select * from reads, reads_after").row(0);
    assertThat((Long) scanned.get(1) - (Long) scanned.get(0)).isLessThan(1000);
    assertThat(warehouse.query("select count(*) from model where total = 0").rows())
        .containsExactly(List.of(2L));
  }

  @Test
  void lostConnectionIsAnOutageAndTheNextCallReconnects() {
    assertThatThrownBy(() -> warehouse.execute("select pg_terminate_backend(pg_backend_pid())"))
        .isInstanceOf(OutageException.class);

    assertThat(warehouse.query("select 1").size()).isEqualTo(1);
  }

  @Test
  void wrongSettingsAreNamedAtTheStartWithoutThePassword() {
    assertThatThrownBy(() -> open(Map.of("dbname", "no_such_database", "password", "hunter2")))
        .isExactlyInstanceOf(AccrueException.class)
        .hasMessageContaining("no_such_database")
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void readOnlyQueryReadsNoFileEvenForASuperuser() {
    assertThatThrownBy(
            () -> warehouse.queryReadOnly("select PG_READ_FILE ('PG_VERSION')", rows -> {}))
        .hasMessageContaining("reads no files");
  }

  private void replace(String select) {
    warehouse.replace(MODEL, new Definition.Table(select, Layout.NONE));
  }

  private Warehouse open(Map<String, Object> changes) {
    Map<String, Object> settings = new HashMap<>(server.profile(database));
    settings.putAll(changes);
    return Postgres.open(new Profile(settings), Path.of("."));
  }
}
