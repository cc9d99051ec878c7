package dev.accrue.engine.refresh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.generation.RawTable;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.TestDirectories;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.bigquery.BigQueryStandIn;
import dev.accrue.warehouse.redshift.RedshiftStandIn;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Event n happens at second n. A loader has events 0 to 99, and the topic has 60 to 119. */
class ImportedRowsTest {
  private static final Instant AFTER_ALL = Instant.parse("2026-04-01T00:00:00Z");

  @TempDir Path directory;

  private TestWorkspace project;
  private Workspace workspace;
  private Warehouse warehouse;
  private StreamedSource source;
  private RawEvents raw;
  private TableName old;
  private String truth;

  @AfterEach
  void close() {
    project.close();
  }

  @ParameterizedTest
  @EnumSource
  void aLoaderThatKeptMillisecondsIsRefusedUntilAKeyIsGiven(Dialect target) throws IOException {
    start(target, "id, note, score, rounded");
    assertThatThrownBy(() -> importBefore(AFTER_ALL))
        .hasMessageContainingAll("40 of the topic's events", "differ in seen", "10:01:00", "--key");
    assertThatThrownBy(() -> importBefore(AFTER_ALL, "id", "seen"))
        .hasMessageContaining("differ in seen");
    assertThatThrownBy(() -> importBefore(AFTER_ALL, "note"))
        .hasMessageContaining("--key note doesn't identify an event");
    assertThat(ids()).hasSize(60);

    // The table's copy of the first event from the boundary on is older than the topic's.
    assertThat(importBefore(Instant.parse("2026-03-01T10:01:20Z"), "ID").added()).isEqualTo(60);
    assertThat(importBefore(AFTER_ALL, "id").added()).isZero();
    assertEachEventOnce();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          id, note, score, date_trunc('second', seen) + interval 1 second | doesn't match
          id, note, score, seen + interval 2 hour                         | differ in seen
          id, note, cast(score as float), seen                            | differ in score
          id, null, score, seen                                           | differ in note
          id, if(id = 70, '', note), score, seen                          | differ in note
          id, note, if(id = 99, 0, score), seen                           | differ in score
          id, upper(note), score, seen + interval 50 second * (id // 60)  | doesn't match
          """)
  void otherChangesByTheLoaderAreRefusedToo(String stored, String message) throws IOException {
    start(Dialect.DUCKDB, stored);
    assertThatThrownBy(() -> importBefore(AFTER_ALL)).hasMessageContaining(message);
    assertThat(importBefore(AFTER_ALL, "id").added()).isEqualTo(60);
    assertEachEventOnce();
  }

  @Test
  void aLateEventInTheSecondOfAnOldRowIsNoMismatch() throws IOException {
    start(Dialect.DUCKDB, "id, note, score, seen");
    land("120, note, score, seen, 0, 500", "id = 5");
    assertThat(importBefore(AFTER_ALL).added()).isEqualTo(60);
    assertThat(ids()).hasSize(121).doesNotHaveDuplicates();
  }

  @Test
  void aTableThatEndsBeforeTheTopicIsImportedWhole() throws IOException {
    start(Dialect.DUCKDB, "id, note, score, seen");
    warehouse.execute("delete from old_visits where id >= 60");
    assertThat(importBefore(AFTER_ALL).added()).isEqualTo(60);
    assertEachEventOnce();
  }

  @Test
  void aKeyMustExistAndHaveValues() throws IOException {
    start(Dialect.DUCKDB, "nullif(id, 3), note, score, seen");
    assertThatThrownBy(() -> importBefore(AFTER_ALL, "notes"))
        .hasMessageContaining("did you mean 'note'");
    land("null, note, score, seen, 0, 500", "id = 119");
    assertThatThrownBy(() -> importBefore(AFTER_ALL, "id")).hasMessageContaining("are NULL");
  }

  private void start(Dialect target, String stored) throws IOException {
    project = TestWorkspace.in(directory);
    var profiles = Map.of("test", Map.of("outputs", Map.of("dev", output(target))));
    project.write("profiles.yml", new ObjectMapper().writeValueAsString(profiles));
    project.write("accrue.yml", "dialect: postgres");
    project.write(
        "models/sources.yml",
        """
        sources:
          - name: site
            tables:
              - name: visits
                config: {event_time: seen, meta: {accrue: {topic: visits, format: json}}}
                columns:
                  - {name: id, data_type: bigint}
                  - {name: note, data_type: text}
                  - {name: score, data_type: double precision}
                  - {name: seen, data_type: timestamptz}
        """);
    workspace = project.workspace();
    warehouse = workspace.warehouse();
    source = workspace.compiled().source("site.visits");
    raw = new RawEvents(workspace.control(), RawTable.ensure(workspace.control(), source));
    String schema = workspace.project().target().schema();
    old = TableName.of(schema, "old_visits");
    truth = target.quote(TableName.of(schema, "truth"));
    String events =
        LongStream.range(0, 120)
            .mapToObj(n -> event(target, n))
            .collect(Collectors.joining(" union all "));
    warehouse.replace(TableName.of(schema, "truth"), new Definition.Table(events, Layout.NONE));
    String none = "select id, note, score, seen from " + truth + " where false";
    warehouse.replace(old, new Definition.Table(none, Layout.NONE));
    warehouse.execute(
        "insert into %s select %s from %s where id < 100"
            .formatted(target.quote(old), stored, truth));
    land("id, note, score, seen, mod(id, 2), id", "id >= 60");
  }

  private static String event(Dialect target, long n) {
    Instant seen = Instant.parse("2026-03-01T10:00:00.123456Z").plusSeconds(n);
    return "select %s as id, 'note %s' as note, %s as score, %s as seen, %s as rounded"
        .formatted(
            n,
            n % 7,
            Literals.write(target, SqlType.FLOAT64, n / 7.0 + 0.01),
            Literals.write(target, SqlType.TIMESTAMP, seen),
            Literals.write(target, SqlType.TIMESTAMP, seen.truncatedTo(ChronoUnit.MILLIS)));
  }

  private Map<String, Object> output(Dialect target) {
    return switch (target) {
      case DUCKDB -> Map.of("type", "duckdb", "path", "test.duckdb");
      case POSTGRES -> TestPostgres.shared().profile(TestPostgres.shared().newDatabase());
      case REDSHIFT -> closedAtExit(new RedshiftStandIn()).profile();
      case BIGQUERY -> closedAtExit(new BigQueryStandIn()).profile();
    };
  }

  private static <T extends AutoCloseable> T closedAtExit(T standIn) {
    TestDirectories.closeAtExit(standIn);
    return standIn;
  }

  private void land(String values, String condition) {
    warehouse.execute(
        "insert into site.visits (id, note, score, seen, _kafka_partition, _kafka_offset) select %s from %s where %s"
            .formatted(values, truth, condition));
  }

  private ImportedRows.Missing importBefore(Instant time, String... key) {
    var request = new Importer.Request(old, time, List.of(key));
    try (var rows = new ImportedRows(warehouse, workspace.controlSchema(), source, request)) {
      rows.copy();
      ImportedRows.Missing missing = rows.missingFrom(raw, project.reporter());
      warehouse.execute(missing.insert());
      return missing;
    }
  }

  private List<Object> ids() {
    return project.rows("select id from site.visits").stream().map(row -> row.get(0)).toList();
  }

  private void assertEachEventOnce() {
    assertThat(ids())
        .containsExactlyInAnyOrderElementsOf(LongStream.range(0, 120).boxed().toList());
  }
}
