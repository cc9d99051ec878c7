package dev.accrue.engine.jobs;

import static dev.accrue.engine.jobs.JobsFixture.TABLE;
import static dev.accrue.engine.jobs.TestProjects.SOURCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.CompiledProject;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.job.Growth;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.materialize.ModelRunner;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Warehouse;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Models in the target's own dialect, whose text the warehouse would usually get as it is. */
class SqlAsWrittenTest {
  private static final String VIEW = "materialized='view'";
  private static final String DEVICE = "3F2B8C1E-5D4A-4B6F-9A7C-0E1D2C3B4A5F";
  private static final String EVENT = "{\"id\": 1, \"device\": \"" + DEVICE + "\"}";
  private static final Map<String, String> COLUMNS = Map.of("id", "bigint", "device", "uuid");

  @TempDir Path directory;
  private TestWorkspace test;

  @AfterEach
  void close() {
    test.close();
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void uuidConstantInUpperCaseFindsItsRows(Dialect dialect) {
    test = TestProjects.create(directory, dialect, dialect, COLUMNS);
    TestProjects.model(test, "staged", VIEW, "select id, device as seen_on from EVENTS");
    TestProjects.model(
        test, "found", VIEW, "select id from @staged where seen_on = '" + DEVICE + "'");
    TestProjects.model(
        test,
        "rebuilt",
        TABLE,
        "select id from EVENTS where random() < 2 and device = '" + DEVICE + "'::uuid");
    stream(EVENT, "{\"id\": 2}");
    assertThat(rows("found")).containsExactly(List.of(1L));
    assertThat(rows("rebuilt")).containsExactly(List.of(1L));
  }

  @Test
  void uuidConstantThatCannotBeRespeltIsRefused() {
    test = TestProjects.create(directory, Dialect.DUCKDB, Dialect.DUCKDB, COLUMNS);
    String sql = "select columns('id') from EVENTS\nwhere device = '%s'";
    TestProjects.model(test, "found", VIEW, sql.formatted("3f2b8c1e-5d4a-4b6f-9a7c-0e1d2c3b4a5f"));
    stream(EVENT);
    assertThat(rows("found")).containsExactly(List.of(1L));

    TestProjects.model(test, "found", VIEW, sql.formatted(DEVICE));
    Workspace workspace = test.workspace();
    assertThatThrownBy(
            () -> new ModelRunner(workspace).run(workspace.project().node("found"), false))
        .isInstanceOf(AccrueException.class)
        .hasMessageContaining("found.sql:3")
        .hasMessageContaining("would equal no value of the UUID column 'device'");
  }

  @Test
  void wholeEventAsADocumentHasOnlyTheDeclaredColumns() {
    test =
        TestProjects.create(directory, Dialect.POSTGRES, Dialect.POSTGRES, Map.of("id", "bigint"));
    TestProjects.model(test, "documents", VIEW, "select to_jsonb(e)::text as body from EVENTS e");
    stream("{\"id\": 1}");
    assertThat(rows("documents")).containsExactly(List.of("{\"id\": 1}"));
  }

  @Test
  void viewOnPostgresReadsAFieldOfAStruct() {
    Map<String, String> columns = Map.of("item", "struct<kind text, maker struct<id bigint>>");
    test = TestProjects.create(directory, Dialect.POSTGRES, Dialect.POSTGRES, columns);
    TestProjects.model(test, "items", VIEW, "select (item).kind, (e.item).maker.id from EVENTS e");
    stream("{\"item\": {\"kind\": \"a\", \"maker\": {\"id\": 7}}}");
    assertThat(rows("items")).containsExactly(List.of("a", 7L));
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void columnMayDependOnAGroupedPrimaryKey(Dialect target) {
    test = TestProjects.create(directory, Dialect.POSTGRES, target, COLUMNS);
    Warehouse warehouse = test.workspace().warehouse();
    warehouse.execute("create schema app");
    warehouse.execute("create table app.users (id bigint primary key, name text, plan text)");
    warehouse.execute(
        "insert into app.users values (1, 'a', 'free'), (2, 'a', 'free'), (3, 'b', 'paid')");
    TestProjects.model(
        test,
        "active",
        TABLE,
        "select u.id, u.name, count(*) as n from EVENTS e join USERS u on u.id = e.id group by u.id having u.plan = 'free'");
    assertThat(test.workspace().compiled().effort("active").growsWith()).isEqualTo(Growth.CHANGE);
    stream(EVENT, EVENT, "{\"id\": 2}", "{\"id\": 3}");
    assertThat(rows("active"))
        .containsExactlyInAnyOrder(List.of(1L, "a", 2L), List.of(2L, "a", 1L));
  }

  @Test
  void sqlThatCannotBeAnalysedIsReportedOnce() {
    test = TestProjects.create(directory, Dialect.DUCKDB, Dialect.DUCKDB, COLUMNS);
    TestProjects.model(test, "odd", VIEW, "select columns('id') from EVENTS");
    TestProjects.model(test, "below", VIEW, "select id from @odd");
    TestProjects.model(test, "lowest", TABLE, "select id, count(*) as n from @below group by 1");
    Workspace workspace = test.workspace();
    CompiledProject compiled = workspace.compiled();
    assertThat(workspace.project().nodes(Node.Kind.MODEL))
        .filteredOn(model -> compiled.unreadable(model).isPresent())
        .extracting(Node::name)
        .containsExactly("odd");
    assertThat(compiled.placement("lowest").toString())
        .contains("it reads below")
        .doesNotContain("unknown table");
    stream(EVENT);
    assertThat(rows("lowest")).containsExactly(List.of(1L, 1L));
  }

  private void stream(String... events) {
    try (SteppedStream stream = new SteppedStream(test)) {
      stream.send(SOURCE, List.of(events));
      stream.jobs().drain();
    }
  }

  private List<List<Object>> rows(String model) {
    return test.rows("select * from {{ ref('" + model + "') }}");
  }
}
