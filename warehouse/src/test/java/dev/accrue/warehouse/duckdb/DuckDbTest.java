package dev.accrue.warehouse.duckdb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DuckDbTest {
  @TempDir Path directory;
  private Warehouse warehouse;

  @BeforeEach
  void open() {
    warehouse = DuckDb.open(new Profile(Map.of("path", "new/folder/db.duckdb")), directory);
  }

  @AfterEach
  void close() {
    warehouse.close();
  }

  @Test
  void computesTheFingerprintThatBigQueryDocuments() {
    String sql =
        "select accrue_farm_fingerprint(hex(text)) from unnest(['1footrue', null]) t(text)";
    assertThat(warehouse.query(sql).rows())
        .extracting(row -> row.get(0))
        .containsExactly(-1541654101129638711L, null);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select * from read_csv('data.csv')",
        "select * from 'data.csv'",
        "select * from data.csv",
        "select (select count(*) from READ_TEXT('data.csv'))",
        "with t as (from glob('*')) select * from t",
        "summarize 'data.csv'",
        "select * from query('from read_csv(''data.csv'')')",
        "copy (select 1) to 'FOLDER/out.csv'",
        "attach 'FOLDER/other.duckdb'"
      })
  void readOnlyQueryTouchesNoFile(String sql) throws IOException {
    Files.writeString(directory.resolve("data.csv"), "secret\n1\n");
    assertThat(warehouse.query("select * from 'data.csv'").size())
        .as("a model's query")
        .isEqualTo(1);

    assertThatThrownBy(
            () -> warehouse.queryReadOnly(sql.replace("FOLDER", directory.toString()), rows -> {}))
        .isExactlyInstanceOf(AccrueException.class);
    assertThat(directory.toFile().list()).containsExactlyInAnyOrder("new", "data.csv");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "show tables",
        "describe main.t",
        "from db.main.t",
        "from db.t",
        "from information_schema.tables",
        "from range(1)"
      })
  void readOnlyQueryCanLookAround(String sql) {
    warehouse.execute("create table t as select 1 as id");
    List<Batch> read = new ArrayList<>();

    warehouse.queryReadOnly(sql, read::add);

    assertThat(read.get(0).size()).isEqualTo(1);
  }

  @Test
  void failureLateInAResultIsNotTakenForItsEnd() {
    String select =
        "select case when i < 900000 then i else error('late') end from range(1000000) t(i)";

    assertThatThrownBy(() -> warehouse.query(select, rows -> {}))
        .isInstanceOf(AccrueException.class)
        .hasMessageContaining("late");
  }

  @Test
  void interruptEndsARunawayQuery() {
    Thread.currentThread().interrupt();
    try {
      assertThatThrownBy(
              () ->
                  warehouse.queryReadOnly(
                      "select sum(hash(i)) from range(100000000000) t(i)", rows -> {}))
          .isInstanceOf(AccrueException.class);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
  }

  @Test
  void errorIsDuckDbsOwnMessage() {
    assertThatThrownBy(() -> warehouse.query("select nonsense"))
        .hasMessageStartingWith("Binder Error");
    assertThatThrownBy(() -> warehouse.execute("select cast('x' as int) from range(2)"))
        .hasMessageStartingWith("Conversion Error");
  }

  @Test
  void viewWhoseTableIsGoneCanStillBeReplaced() {
    TableName view = TableName.of("main", "v");
    warehouse.execute("create table t as select 1 as id; create view v as from t; drop table t");

    assertThat(warehouse.describe(view).orElseThrow().kind()).isEqualTo(TableInfo.Kind.VIEW);
    warehouse.replace(view, new Definition.Table("select 2 as id;", Layout.NONE));
    assertThat(warehouse.query("from v").rows()).containsExactly(List.of(2L));
  }

  @Test
  void profileSetsOptionsAndAttachesFiles() {
    Profile profile =
        new Profile(
            Map.of(
                "settings",
                Map.of("threads", 1),
                "extensions",
                List.of("json"),
                "attach",
                List.of(Map.of("path", "lake.duckdb", "alias", "archive", "read_only", false))));

    try (Warehouse configured = DuckDb.open(profile, directory)) {
      configured.replace(
          new TableName("archive", "old", "t"),
          new Definition.Table("select current_setting('threads') as n", Layout.NONE));
      assertThat(configured.query("from archive.old.t").rows()).containsExactly(List.of(1L));
    }
    assertThat(directory.resolve("lake.duckdb")).exists();
  }

  @Test
  void movedFileKeepsItsIdentityAndACopyDoesNot(@TempDir Path folder) throws IOException {
    Function<String, String> identity =
        file -> {
          try (Warehouse opened = DuckDb.open(new Profile(Map.of("path", file)), folder)) {
            return opened.identity("control");
          }
        };
    String original = identity.apply("a.duckdb");
    Files.copy(folder.resolve("a.duckdb"), folder.resolve("copy.duckdb"));
    Files.move(folder.resolve("a.duckdb"), folder.resolve("moved.duckdb"));
    assertThat(identity.apply("moved.duckdb")).isEqualTo(original);
    assertThat(identity.apply("copy.duckdb")).isNotEqualTo(original);
  }

  @Test
  void sessionsHaveTheProfilesZoneAndElseUtc() {
    String select =
        "select cast(timestamptz '2024-03-30 23:30:00+00' as date), [timestamp '2024-03-31 02:30:00']";
    Map<String, Object> berlin = Map.of("settings", Map.of("TimeZone", "Europe/Berlin"));
    try (Warehouse zoned = DuckDb.open(new Profile(berlin), Path.of("."));
        Warehouse plain = DuckDb.open(new Profile(Map.of()), Path.of("."))) {
      assertThat(zoned.timeZone()).isEqualTo("Europe/Berlin");
      assertThat(zoned.query(select).row(0))
          .containsExactly(
              LocalDate.of(2024, 3, 31), List.of(LocalDateTime.of(2024, 3, 31, 2, 30)));
      assertThat(plain.query(select).row(0)).startsWith(LocalDate.of(2024, 3, 30));
    }
  }
}
