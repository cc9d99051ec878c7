package dev.accrue.engine.refresh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.generation.RawTable;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Warehouse;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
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

  @AfterEach
  void close() {
    project.close();
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void aLoaderThatKeptMillisecondsIsRefusedUntilAKeyIsGiven(Dialect target) throws IOException {
    start(target, "id, note, score, date_trunc('milliseconds', seen)");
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
    warehouse.execute("delete from old where id >= 60");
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
    if (target == Dialect.POSTGRES) {
      var output = TestPostgres.shared().profile(TestPostgres.shared().newDatabase());
      var profiles = Map.of("test", Map.of("target", "pg", "outputs", Map.of("pg", output)));
      project.write("profiles.yml", new ObjectMapper().writeValueAsString(profiles));
    }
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
    warehouse.execute(
        """
        create table truth as select n as id, 'note ' || (n % 7) as note, cast(n as float8) / 7 + 0.01 as score,
          timestamptz '2026-03-01 10:00:00.123456+00' + n * interval '1 second' as seen
        from generate_series(0, 119) as numbers (n)""");
    warehouse.execute("create table old as select * from truth where false");
    warehouse.execute("insert into old select " + stored + " from truth where id < 100");
    land("id, note, score, seen, id % 2, id", "id >= 60");
  }

  private void land(String values, String condition) {
    warehouse.execute(
        "insert into site.visits (id, note, score, seen, _kafka_partition, _kafka_offset) select %s from truth where %s"
            .formatted(values, condition));
  }

  private ImportedRows.Missing importBefore(Instant time, String... key) {
    TableName old = TableName.of(workspace.project().target().schema(), "old");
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
