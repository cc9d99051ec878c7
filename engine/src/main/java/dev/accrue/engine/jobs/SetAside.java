package dev.accrue.engine.jobs;

import static dev.accrue.compiler.rollup.StreamedSource.OFFSET_COLUMN;
import static dev.accrue.compiler.rollup.StreamedSource.PARTITION_COLUMN;
import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.model.StreamedSources;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.publish.ValueSql;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The SQL of the events that a job leaves out because they make it fail. They are dead letters,
 * filed under the name of the job's notes, which stands for its definition.
 */
final class SetAside {

  private final Workspace workspace;
  private final Dialect dialect;
  private final List<TableName> jobs;

  /** An event, and what the warehouse said of it. */
  record Event(StreamedSource source, long partition, long offset, long index, String reason) {}

  /**
   * @param jobs the notes of those jobs that have set any event aside
   */
  SetAside(Workspace workspace, List<TableName> jobs) {
    this.workspace = workspace;
    this.jobs = jobs;
    dialect = workspace.warehouse().dialect();
  }

  static SetAside by(Workspace workspace, Notes notes, JobState state) {
    return new SetAside(workspace, state.setAside() == 0 ? List.of() : List.of(notes.name()));
  }

  boolean isEmpty() {
    return jobs.isEmpty();
  }

  /**
   * The rows of a relation of a table's rows that meet the conditions on {@code input}, and count.
   */
  String counted(TableName table, String rows, List<String> conditions) {
    Optional<StreamedSource> source = isEmpty() ? Optional.empty() : source(workspace, table);
    if (source.isEmpty()) {
      return conditions.isEmpty() ? rows : filtered(rows, conditions, "");
    }
    List<String> all = new ArrayList<>(conditions);
    all.add(
        """
        not exists (select 1 from %s as dead where dead.generation in (%s) and dead.source = %s \
        and dead.kafka_partition = input.%s and dead.kafka_offset = input.%s \
        and coalesce(dead.kafka_index, 0) = coalesce(input.%s, 0))"""
            .formatted(
                DeadLetters.sql(workspace.control()),
                jobs.stream().map(job -> text(filedUnder(job))).collect(joining(", ")),
                text(source.get().name()),
                PARTITION_COLUMN,
                OFFSET_COLUMN,
                StreamedSource.INDEX_COLUMN));
    return filtered(rows, all, ValueSql.planningFence(dialect));
  }

  static String filtered(String rows, List<String> conditions, String fence) {
    return "(select * from "
        + rows
        + " as input where "
        + String.join(" and ", conditions)
        + fence
        + ")";
  }

  /** The streamed source of which this is the raw table. */
  static Optional<StreamedSource> source(Workspace workspace, TableName table) {
    return workspace
        .project()
        .nodeOf(table)
        .filter(StreamedSources::isStreamed)
        .map(node -> workspace.compiled().source(node.name()));
  }

  String record(TableName notes, String models, List<Event> events) {
    String now =
        Literals.write(dialect, SqlType.TIMESTAMP, Instant.now().truncatedTo(ChronoUnit.MICROS));
    return events.stream()
        .map(
            event ->
                "(%s, %s, %s, %s, %s, %s, %s, %s)"
                    .formatted(
                        text(event.source().name()),
                        event.partition(),
                        event.offset(),
                        event.index(),
                        text(DeadLetters.storable(event.reason().lines().findFirst().orElse(""))),
                        text(models),
                        text(filedUnder(notes)),
                        now))
        .collect(
            joining(
                ",\n",
                "insert into "
                    + DeadLetters.sql(workspace.control())
                    + " (source, kafka_partition, kafka_offset, kafka_index, reason, models, generation, recorded_at) values\n",
                ""));
  }

  static String forget(Workspace workspace, TableName notes) {
    return "delete from "
        + DeadLetters.sql(workspace.control())
        + " where "
        + DeadLetters.where(workspace.control(), "generation", filedUnder(notes));
  }

  private static String filedUnder(TableName notes) {
    return "job_" + notes.name().substring(Notes.PREFIX.length());
  }

  private String text(String value) {
    return Literals.write(dialect, SqlType.STRING, value);
  }
}
