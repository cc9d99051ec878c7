package dev.accrue.engine.refresh;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.stream.StreamSession;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Writer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * Brings a source's history from another table into its raw table. It adds only what the raw table
 * lacks, so an event that is also in the topic counts once, a late one that is only in the topic
 * still counts, and a second import adds nothing.
 */
public final class Importer {
  /**
   * The rows of a table from before a time, and those with no time.
   *
   * @param key the columns that identify an event; with none, whole rows are compared
   */
  public record Request(TableName from, Instant before, List<String> key) {}

  /** {@code known} counts the rows that the raw table had already. */
  public record Result(long added, long known) {}

  private final Workspace workspace;
  private final Control control;
  private final StreamedSource source;

  public Importer(Workspace workspace, StreamedSource source) {
    this.workspace = workspace;
    this.source = source;
    control = workspace.control();
  }

  /** Imports the rows, and then rebuilds the source's rollups. */
  public Result run(Request request) {
    ImportedRows rows =
        new ImportedRows(workspace.warehouse(), workspace.controlSchema(), source, request);
    try (StreamSession session = StreamSession.open(workspace)) {
      session.attachSources();
      Result result;
      try (rows) {
        rows.copy();
        session.landAll(SourceState.keyOf(source));
        result = addMissing(rows);
      }
      // A first start builds those that don't stream yet, and guards their old tables.
      if (control.read().generations().stream()
          .anyMatch(state -> state.generation().source().equals(SourceState.keyOf(source)))) {
        session.rebuildOutdated();
      }
      return result;
    }
  }

  private Result addMissing(ImportedRows rows) {
    TypedEntry<SourceState> entry = control.source(SourceState.keyOf(source));
    Revision<SourceState> state = entry.require();
    ImportedRows.Missing missing =
        rows.missingFrom(new RawEvents(control, state.value()), workspace.reporter());
    if (missing.added() > 0 || !state.value().imported()) {
      List<String> statements = new ArrayList<>(new Jobs(workspace).noteEverything(source.table()));
      statements.add(missing.insert());
      try (Writer writer = entry.writer(List.of())) {
        entry.commit(writer, state, state.value().withImport(missing.added()), statements);
      }
    }
    return new Result(missing.added(), missing.known());
  }
}
