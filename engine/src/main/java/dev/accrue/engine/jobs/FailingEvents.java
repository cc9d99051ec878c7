package dev.accrue.engine.jobs;

import static dev.accrue.compiler.rollup.StreamedSource.OFFSET_COLUMN;
import static dev.accrue.compiler.rollup.StreamedSource.PARTITION_COLUMN;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.job.JobQuery;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.publish.Partitions;
import dev.accrue.warehouse.publish.ValueSql;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the events that make a job fail. A warehouse can only fail a whole query, and a job may use
 * functions that only the warehouse has. So the job's probes are tried there on ever smaller ranges
 * of offsets.
 */
final class FailingEvents {
  /** One attempt sets no more aside, so that it ends in a bounded time. */
  static final int MOST = 1_000;

  /** A range this short is copied, so that halving it doesn't scan the raw table again. */
  private static final long COPIED_OFFSETS = 50_000;

  private final Workspace workspace;
  private final Warehouse warehouse;
  private final Dialect dialect;
  private final WarehouseJob job;
  private final List<JobQuery.Sql> probes;
  private final SetAside setAside;
  private final TableName copy;
  private final List<SetAside.Event> found = new ArrayList<>();
  private long examined;

  /** From one number to another, both included. */
  private record Span(long first, long last) {
    List<Span> halves() {
      long middle = first + (last - first) / 2;
      return List.of(new Span(first, middle), new Span(middle + 1, last));
    }
  }

  /**
   * Some of a source's events, in its raw table or in a copy, by offset and position in the record.
   */
  private record Range(
      StreamedSource source, TableName rows, long partition, Span offsets, Span indexes) {
    Range in(TableName copy) {
      return new Range(source, copy, partition, offsets, indexes);
    }

    Stream<Range> halves() {
      return offsets.first < offsets.last
          ? offsets.halves().stream().map(half -> new Range(source, rows, partition, half, indexes))
          : indexes.halves().stream()
              .map(half -> new Range(source, rows, partition, offsets, half));
    }

    String condition() {
      return "input.%s = %s and input.%s between %s and %s and coalesce(input.%s, 0) between %s and %s"
          .formatted(
              PARTITION_COLUMN,
              partition,
              OFFSET_COLUMN,
              offsets.first,
              offsets.last,
              StreamedSource.INDEX_COLUMN,
              indexes.first,
              indexes.last);
    }
  }

  FailingEvents(Workspace workspace, WarehouseJob job, Notes notes, SetAside setAside) {
    this.workspace = workspace;
    this.job = job;
    this.setAside = setAside;
    warehouse = workspace.warehouse();
    dialect = warehouse.dialect();
    probes = job.query().probes().get();
    copy = DerivedNames.beside(notes.name(), "_" + DerivedNames.unique());
  }

  /** None if the failure is not one event's fault. */
  List<SetAside.Event> find() {
    if (probes.isEmpty() || failure(null).isPresent()) {
      return List.of();
    }
    for (WarehouseJob.Input input : job.inputs()) {
      SetAside.source(workspace, input.table().name())
          .ifPresent(source -> partitions(source).forEach(this::search));
    }
    return found;
  }

  /** How many events there were to look at. */
  long examined() {
    return examined;
  }

  /** An imported row has no offset to be known by. */
  private List<Range> partitions(StreamedSource source) {
    Batch rows =
        warehouse.query(
            "select %1$s, min(%2$s) as first_offset, max(%2$s) as last_offset, count(*) as events, max(coalesce(%5$s, 0)) as last_index from %3$s as input where %1$s is not null and %4$s group by %1$s"
                .formatted(
                    PARTITION_COLUMN,
                    OFFSET_COLUMN,
                    dialect.quote(source.table()),
                    everyRow(source),
                    StreamedSource.INDEX_COLUMN));
    List<Range> ranges = new ArrayList<>();
    for (int row = 0; row < rows.size(); row++) {
      examined += rows.vector(3).getLong(row);
      ranges.add(
          new Range(
              source,
              source.table(),
              rows.vector(0).getLong(row),
              new Span(rows.vector(1).getLong(row), rows.vector(2).getLong(row)),
              new Span(0, rows.vector(4).getLong(row))));
    }
    return ranges;
  }

  private void search(Range range) {
    Optional<String> reason = found.size() < MOST ? failure(range) : Optional.empty();
    if (reason.isEmpty()) {
      return;
    }
    long more = range.offsets.last - range.offsets.first;
    if (more == 0 && range.indexes.first == range.indexes.last) {
      found.add(
          new SetAside.Event(
              range.source,
              range.partition,
              range.offsets.first,
              range.indexes.first,
              reason.get()));
    } else if (range.rows.equals(copy) || more >= COPIED_OFFSETS) {
      range.halves().forEach(this::search);
    } else {
      try {
        String select = "select * from " + events(range) + " as events";
        warehouse.replace(copy, new Definition.Table(select, Layout.NONE));
        range.in(copy).halves().forEach(this::search);
      } finally {
        warehouse.drop(copy);
      }
    }
  }

  /** Why the probes fail on these events, or with none at all. */
  private Optional<String> failure(@Nullable Range range) {
    Function<TableName, String> relation =
        table ->
            range != null && table.equals(range.source.table())
                ? events(range)
                : SetAside.source(workspace, table)
                    .map(
                        source ->
                            SetAside.filtered(
                                dialect.quote(table), List.of("1 = 0", everyRow(source)), ""))
                    .orElse(dialect.quote(table));
    try {
      probes.forEach(probe -> warehouse.query(probe.over(relation)));
      return Optional.empty();
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      return Optional.of(e.diagnostic().reason());
    }
  }

  private String events(Range range) {
    List<String> conditions = List.of(range.condition(), everyRow(range.source));
    String rows = dialect.quote(range.rows);
    return setAside.isEmpty()
        ? SetAside.filtered(rows, conditions, ValueSql.planningFence(dialect))
        : setAside.counted(range.source.table(), rows, conditions);
  }

  private String everyRow(StreamedSource source) {
    return Partitions.everyRow(
        dialect, new TableSpec(source.table(), source.columns(), source.layout()), "input.");
  }
}
