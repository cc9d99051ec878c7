package dev.accrue.engine.land;

import static dev.accrue.compiler.rollup.StreamedSource.INDEX_COLUMN;
import static dev.accrue.compiler.rollup.StreamedSource.OFFSET_COLUMN;
import static dev.accrue.compiler.rollup.StreamedSource.PARTITION_COLUMN;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.accrue.compiler.diagnostic.Excerpt;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.generation.Trouble;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.publish.ValueSql;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDate;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Asks a loader's table what it holds, and words what is wrong with it. */
final class LoadedRows {
  private static final List<Column> PLACE = StreamedSource.PLACE_COLUMNS.subList(0, 2);
  private static final double FLOAT_TOLERANCE = 1e-6;

  /** A loader may keep fewer digits of a time. */
  private static final Duration ROUNDING = Duration.ofSeconds(1);

  private final Warehouse warehouse;
  private final Dialect dialect;
  private final ExternalView view;
  private final StreamedSource source;

  /** The offsets of one partition that have a row: how many, and from which up to which. */
  record Span(int partition, long first, long last, long offsets) {
    boolean hasGaps() {
      return offsets <= last - first;
    }
  }

  LoadedRows(Warehouse warehouse, ExternalView view) {
    this.warehouse = warehouse;
    this.view = view;
    dialect = warehouse.dialect();
    source = view.source();
  }

  /** One for each partition that has rows which meet the condition. */
  List<Span> spans(String condition) {
    String sql =
        "select %1$s, min(%2$s), max(%2$s), count(distinct %2$s) from %3$s as loaded where %1$s >= 0 and %2$s is not null and %4$s group by 1 order by 1"
            .formatted(PARTITION_COLUMN, OFFSET_COLUMN, view.rows(PLACE), condition);
    return warehouse.query(sql).rows().stream()
        .map(row -> new Span((int) number(row, 0), number(row, 1), number(row, 2), number(row, 3)))
        .toList();
  }

  /** By partition, the offsets of the rows that meet the condition. */
  Map<Integer, RangeSet<Long>> offsets(String condition) {
    String sql =
        """
        select %1$s, min(%2$s), max(%2$s) from (
          select %1$s, %2$s, %2$s - dense_rank() over (partition by %1$s order by %2$s) as run
          from %3$s as loaded where %1$s >= 0 and %2$s is not null and %4$s) as numbered
        group by %1$s, run"""
            .formatted(
                PARTITION_COLUMN, OFFSET_COLUMN, view.rows(source.columnsWithPlace()), condition);
    Map<Integer, RangeSet<Long>> offsets = new TreeMap<>();
    warehouse.query(
        sql,
        rows ->
            rows.rows()
                .forEach(
                    row ->
                        offsets
                            .computeIfAbsent(
                                (int) number(row, 0), partition -> TreeRangeSet.create())
                            .add(Range.closedOpen(number(row, 1), number(row, 2) + 1))));
    return offsets;
  }

  /** The first offset after the partition's lowest that has no row. It must have a gap. */
  long firstGap(int partition, long from) {
    String sql =
        "select min(%1$s) + 1 from (select %1$s, lead(%1$s) over (order by %1$s) as following_offset from %2$s as loaded where %3$s = %4$s and %1$s >= %5$s) as pairs where following_offset > %1$s + 1"
            .formatted(OFFSET_COLUMN, view.rows(PLACE), PARTITION_COLUMN, partition, from);
    return warehouse.query(sql).row(0).get(0) instanceof Long offset ? offset : from;
  }

  /** Two rows of one offset that differ are two events, so the offsets have started again. */
  Optional<Trouble> reusedOffset(String condition) {
    String place = PARTITION_COLUMN + ", " + OFFSET_COLUMN + ", " + INDEX_COLUMN;
    String values =
        source.columns().stream()
            .map(
                column ->
                    ", "
                        + ValueSql.comparable(dialect, column)
                        + " as "
                        + dialect.quote(column.name()))
            .collect(joining());
    String sql =
        "select %1$s from (select distinct %1$s%2$s from %3$s as loaded where %4$s >= 0 and %5$s) as versions group by 1, 2, 3 having count(*) > 1 order by 1, 2 limit 1"
            .formatted(
                place, values, view.rows(source.columnsWithPlace()), PARTITION_COLUMN, condition);
    return warehouse.query(sql).rows().stream()
        .findFirst()
        .map(
            row ->
                wentBack(
                    (int) number(row, 0), "it has different rows with the offset " + row.get(1)));
  }

  /** How many rows the view will have before the cut: with a partition, and with none. */
  List<Long> count(Offsets cut) {
    List<?> row =
        warehouse
            .query(
                "select count(%1$s), count(*) - count(%1$s) from %2$s as kept"
                    .formatted(
                        PARTITION_COLUMN,
                        view.once(source.columnsWithPlace(), RawEvents.before(cut))))
            .row(0);
    return List.of(number(row, 0), number(row, 1));
  }

  /**
   * The stream counts an event and a rebuild its row, so a loader that changes values would make
   * them disagree.
   *
   * @param event with the source's columns and their places
   */
  Optional<Trouble> otherValues(List<@Nullable Object> event, String within) {
    int place = source.columns().size();
    String sql =
        "select * from %s as loaded where %s = %s and %s = %s and coalesce(%s, 0) = %s and %s limit 1"
            .formatted(
                view.rows(source.columnsWithPlace()),
                PARTITION_COLUMN,
                event.get(place),
                OFFSET_COLUMN,
                event.get(place + 1),
                INDEX_COLUMN,
                event.get(place + 2),
                within);
    for (List<@Nullable Object> row : warehouse.query(sql).rows()) {
      for (int i = 0; i < place; i++) {
        Column column = source.columns().get(i);
        if (Rewrites.canBeKey(column.type()) && !isAlike(event.get(i), row.get(i))) {
          return Optional.of(
              new Trouble(
                  "in partition %s at offset %s, the table %s has %s = %s, and the event %s"
                      .formatted(
                          event.get(place),
                          event.get(place + 1),
                          view.loaded(),
                          column.name(),
                          Excerpt.line(String.valueOf(row.get(i))),
                          Excerpt.line(String.valueOf(event.get(i)))),
                  "the source's columns must have the same values in the events and in the table; leave out those that the loader adds or changes"));
        }
      }
    }
    return Optional.empty();
  }

  private static boolean isAlike(@Nullable Object event, @Nullable Object row) {
    if (event instanceof Double a && row instanceof Double b) {
      return a.equals(b) || Math.abs(a - b) <= FLOAT_TOLERANCE * Math.abs(a);
    } else if (event instanceof BigDecimal a && row instanceof BigDecimal b) {
      return a.compareTo(b) == 0;
    } else if (event instanceof Temporal a
        && row instanceof Temporal b
        && !(event instanceof LocalDate)) {
      return Duration.between(a, b).abs().compareTo(ROUNDING) < 0;
    }
    return Objects.deepEquals(event, row);
  }

  Trouble gap(int partition, long offset) {
    return new Trouble(
        "the table %s of %s has a gap in partition %d: it lacks the offset %d, and has later ones"
            .formatted(view.loaded(), source.name(), partition, offset),
        "have the loader write what is missing, or take the table as it is with `accrue run --full-refresh --accept-lost-events`");
  }

  Trouble wentBack(int partition, String finding) {
    return new Trouble(
        "the offsets of the table %s of %s go back in partition %d: %s"
            .formatted(view.loaded(), source.name(), partition, finding),
        "if those rows came from an earlier topic, set their partition to NULL, which makes them history; if from aborted transactions, delete them");
  }

  private static long number(List<?> row, int column) {
    return ((Number) Objects.requireNonNull(row.get(column))).longValue();
  }
}
