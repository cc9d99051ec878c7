package dev.accrue.warehouse.redshift;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Batches;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Grant;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.jdbc.Session;
import dev.accrue.warehouse.redshift.RedshiftStandIn.Fault;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedshiftTest {
  private static RedshiftStandIn standIn;

  private final String schema = "s" + DerivedNames.unique();
  private final TableSpec notes =
      new TableSpec(
          TableName.of(schema, "notes"),
          List.of(
              new Column("id", SqlType.INT64),
              new Column("note", SqlType.STRING),
              new Column("at", SqlType.TIMESTAMP)),
          new Layout(null, false, List.of(), "id", List.of("at"), false));

  @BeforeAll
  static void start() {
    standIn = new RedshiftStandIn();
  }

  @AfterAll
  static void stop() throws IOException {
    standIn.close();
  }

  @Test
  void manyRowsGoThroughS3AndLeaveNoFile() {
    List<String> texts = Arrays.asList(null, "", "\\N", "a,\"b\"\n\\", "é😀 ");
    List<List<Object>> rows =
        IntStream.range(0, 1500)
            .mapToObj(
                i ->
                    Arrays.<Object>asList(
                        (long) i, texts.get(i % 5), Instant.ofEpochSecond(i, 1000)))
            .toList();

    try (Warehouse warehouse = open(Map.of("s3_staging", "s3://staging/accrue/"))) {
      append(warehouse, rows);
      assertThat(warehouse.query("select * from " + notes.name() + " order by id").rows())
          .isEqualTo(rows);
    }
    assertThat(standIn.statements())
        .anyMatch(sql -> sql.contains("from 's3://staging/accrue/accrue-"));
    assertThat(standIn.aws().objects).isEmpty();
  }

  @Test
  void loadOverTheStatementLimitIsSplit() {
    String longest = "€".repeat(65_535 / 3);
    try (Warehouse warehouse = open(Map.of())) {
      append(warehouse, Collections.nCopies(300, Arrays.asList(1L, longest, null)));

      assertThat(warehouse.query("select sum(octet_length(note)) from " + notes.name()).row(0))
          .containsExactly(300L * 65_535);
      assertThatThrownBy(() -> append(warehouse, List.of(Arrays.asList(1L, longest + "x", null))))
          .hasMessageContaining("column 'note' has a value of 65536 bytes");
    }
  }

  @Test
  void serializationFailureIsRetriedAndALostReplyCountsOnce() {
    try (Warehouse warehouse = open(Map.of())) {
      standIn.inject(Fault.CONFLICT, Fault.CONFLICT, Fault.LOST_COMMIT_REPLY);

      assertThatThrownBy(() -> append(warehouse, List.of(Arrays.asList(1L, "a", null))))
          .isInstanceOf(OutageException.class);

      assertThat(standIn.pendingFaults()).isEmpty();
      assertThat(warehouse.ledger(schema).read("test").orElseThrow().state()).isEqualTo("appended");
      assertThat(warehouse.query("select id from " + notes.name()).rows())
          .containsExactly(List.of(1L));
    }
  }

  @Test
  void replacementKeepsGrantsAndDropsOnlyAModelsUnfitView() {
    TableName model = notes.name();
    try (Warehouse warehouse = open(Map.of())) {
      warehouse.replace(model, new Definition.Table("select 1 as id, 2 as old", Layout.NONE));
      warehouse.replace(
          model.sibling("unfit"), new Definition.View("select old from " + model, false));
      warehouse.replace(
          model.sibling("fit"), new Definition.View("select id from " + model, false));
      warehouse.execute("grant select on " + model + " to public");

      warehouse.replace(model, new Definition.Table("select 3 as id", Layout.NONE));

      assertThat(warehouse.list(schema)).containsExactly(model.sibling("fit"), model);
      assertThat(
              warehouse
                  .query("select has_table_privilege('public', '" + model + "', 'select')")
                  .row(0))
          .containsExactly(true);
    }
  }

  @Test
  void ordinaryUserKeepsAndSetsTheGrantsOfOthers() {
    TableName model = notes.name();
    String mayRead =
        "select has_table_privilege('" + schema + " reader', '" + model + "', 'select')";
    try (Warehouse admin = open(Map.of())) {
      admin.execute(
          "create user %1$s; create user \"%1$s reader\"; create schema %1$s authorization %1$s"
              .formatted(schema));
      try (Warehouse warehouse = open(Map.of("user", schema))) {
        warehouse.replace(model, new Definition.Table("select 1 as id", Layout.NONE));
        warehouse.setGrants(model, Set.of(new Grant("select", "", schema + " reader")));
        warehouse.replace(model, new Definition.Table("select 1 as id, 2 as more", Layout.NONE));
        assertThat(admin.query(mayRead).row(0)).containsExactly(true);
        warehouse.setGrants(model, Set.of());
        assertThat(admin.query(mayRead).row(0)).containsExactly(false);
      }
    }
    assertThat(RedshiftGrants.parse("group \"b|i\"=r*/etl|\"IAM:\"\"a\"=a/etl"))
        .isEqualTo(
            Map.of(
                new Grant("select", "group", "b|i"),
                true,
                new Grant("insert", "", "IAM:\"a"),
                false));
  }

  @Test
  void replacementOutlastsOtherDdlAndKeepsAViewThatDependsWithoutARule() {
    TableName model = notes.name();
    TableName view = model.sibling("sums");
    try (Warehouse warehouse = open(Map.of())) {
      warehouse.replace(model, new Definition.Table("select 1 as id", Layout.NONE));
      warehouse.replace(
          view, new Definition.MaterializedView("select 1 as n", Layout.NONE, Map.of()));
      warehouse.execute(
          "insert into pg_depend select tableoid, '%s'::regclass, 0, tableoid, oid, 0, 'n' from pg_class where oid = '%s'::regclass"
              .formatted(view, model));
      standIn.inject(Fault.CONCURRENT_DROP);
      warehouse.replace(model, new Definition.Table("select 1 as id, 2 as more", Layout.NONE));
      standIn.inject(Fault.VANISHING_RELATION);

      assertThat(warehouse.describe(view)).isPresent();
      assertThat(standIn.pendingFaults()).isEmpty();
    }
  }

  @Test
  void changeOfColumnsGivesWayToALongQueryAndTheSameColumnsNeedNotWait() throws Exception {
    TableName model = notes.name();
    try (Warehouse warehouse = open(Map.of());
        Session reader =
            new Session(TestPostgres.shared().connect((String) standIn.profile().get("dbname")))) {
      warehouse.replace(model, new Definition.Table("select 1 as id", Layout.NONE));
      reader.update("begin; select * from " + model);
      warehouse.replace(model, new Definition.Table("select 2 as id", Layout.NONE));

      Definition wider = new Definition.Table("select 3 as id, 4 as more", Layout.NONE);
      CompletableFuture<?> replaced =
          CompletableFuture.runAsync(() -> warehouse.replace(model, wider));
      String lock = "lock " + Dialect.REDSHIFT.quote(model);
      Awaitility.await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> standIn.statements().contains(lock));
      assertThat(warehouse.query("select id from " + model).row(0)).containsExactly(2L);
      reader.update("commit");
      replaced.get();
      assertThat(warehouse.query("select id from " + model).row(0)).containsExactly(3L);
    }
  }

  @Test
  void clusterOfOneNodeIsReadInSmallerPieces() {
    standIn.hasOneNode = true;
    try (Warehouse warehouse = open(Map.of());
        Warehouse other = open(Map.of())) {
      assertThat(warehouse.query("select generate_series(1, 2500)").size()).isEqualTo(2500);
      assertThat(Batches.collect(rows -> other.queryReadOnly("select 1", rows)).size())
          .isEqualTo(1);
    } finally {
      standIn.hasOneNode = false;
    }
  }

  @Test
  void bytesBeyondOneConstantAreWrittenInPieces() {
    byte[] value = new byte[70_000];
    Arrays.fill(value, 31_990, 64_010, (byte) 7);
    try (Warehouse warehouse = open(Map.of())) {
      String select = "select " + Literals.write(Dialect.REDSHIFT, SqlType.BYTES, value);
      assertThat(warehouse.query(select).row(0).get(0)).isEqualTo(value);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "iam, cluster_id, Action=GetClusterCredentials&",
    "iam_role, cluster_id, Action=GetClusterCredentialsWithIAM&",
    "iam, serverless_work_group, ClusterIdentifier=redshift-serverless-analytics"
  })
  void iamSignInFetchesAPassword(String method, String place, String request) {
    try (Warehouse warehouse = open(Map.of("method", method, place, "analytics", "password", ""))) {
      assertThat(warehouse.query("select 1").size()).isEqualTo(1);
    }
    assertThat(Iterables.getLast(standIn.aws().signIns)).contains(request, "analytics");
  }

  @Test
  void wrongSettingsAreNamedAtTheStartWithNoSecret() {
    Map.<Map<String, Object>, String>of(
            Map.of("password", "hunter2"), "password authentication failed for user \"postgres\"",
            Map.of("sslmode", ""), "SSL",
            Map.of(
                    "method",
                    "iam",
                    "cluster_id",
                    "main",
                    "access_key_id",
                    "WRONG",
                    "secret_access_key",
                    "hunter2"),
                "credentials for the cluster main",
            Map.of("s3_staging", "s3://missing"), "s3://missing")
        .forEach(
            (settings, cause) ->
                assertThatThrownBy(() -> open(settings))
                    .isExactlyInstanceOf(AccrueException.class)
                    .hasMessageContaining(cause)
                    .hasMessageNotContaining("hunter2"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select 1 where 1 is not distinct from 2",
        "create temp table t (\"a\" text)",
        "select count(*) filter (where true)",
        "select now() from information_schema.tables",
        "select * from (values (1)) as t",
        "truncate t"
      })
  void standInRefusesWhatOnlyPostgresRuns(String sql) {
    try (Warehouse warehouse = open(Map.of())) {
      assertThatThrownBy(() -> warehouse.transact(List.of(sql)))
          .hasMessageContaining("Redshift would refuse");
    }
  }

  private void append(Warehouse warehouse, List<List<Object>> rows) {
    warehouse.create(notes);
    Ledger ledger = warehouse.ledger(schema);
    Ledger.Entry from = ledger.create("test", "");
    try (Writer writer = ledger.writer("test", List.of(new Destination.Appended(notes)))) {
      writer.stage(0, Batch.ofRows(notes.columns(), rows));
      writer.commit(from, "appended", List.of());
    }
  }

  private static Warehouse open(Map<String, Object> changes) {
    Map<String, Object> settings = standIn.profile();
    settings.putAll(changes);
    return Redshift.open(new Profile(settings), Path.of("."));
  }
}
