package dev.accrue.engine.refresh;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.backfill.Order;
import dev.accrue.engine.backfill.Rollout;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.land.SourceTopic;
import dev.accrue.engine.stream.Errand;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Writer;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * Brings a source's history from another table into its raw table. It adds only what the raw table
 * lacks, comparing whole rows and counting repeats, so an event that is also in the topic counts
 * once, a late one that is only in the topic still counts, and a second import adds nothing.
 */
public final class Importer {
  /** {@code known} counts the rows that the raw table had already. */
  public record Result(long added, long known) {}

  private final Workspace workspace;
  private final Warehouse warehouse;
  private final Dialect dialect;
  private final Control control;
  private final StreamedSource source;
  private final Column time;
  private final String timeSql;

  public Importer(Workspace workspace, StreamedSource source) {
    this.workspace = workspace;
    this.source = source;
    if (!source.land()) {
      throw new AccrueException(
          source.name() + " has `land: false`, so there is no raw table to import into");
    }
    time =
        source.columns().stream()
            .filter(
                column ->
                    column.name().equalsIgnoreCase(source.eventTime()) && column.type().hasDate())
            .findFirst()
            .orElseThrow(
                () ->
                    new AccrueException(
                            source.name() + " has no `event_time` column to cut its history by")
                        .withHelp("name a date or timestamp column in the source's config"));
    warehouse = workspace.warehouse();
    dialect = warehouse.dialect();
    control = new Control(workspace);
    timeSql = dialect.quote(time.name());
  }

  /**
   * Imports the rows from before a time, and those with no time; then rebuilds the source's
   * rollups.
   */
  public Result run(TableName from, Instant before) {
    if (from.schema().equals(source.table().schema())
        && from.name().equals(source.table().name())) {
      throw new AccrueException(
              from
                  + " is where "
                  + source.name()
                  + " would land its events, and Accrue never writes to a table of yours")
          .withHelp("give the source another `identifier`, then import again");
    }
    String rows = rowsOf(from);
    String boundary = Literals.write(dialect, time.type(), asTime(before));
    TableName copy =
        TableName.of(
            workspace.controlSchema(), "import_" + UUID.randomUUID().toString().substring(0, 8));
    try (Errand errand = Errand.begin(workspace)) {
      Rollout rollout = new Rollout(workspace, errand.topics());
      rollout.attachSources(SourceTopic.Leeway.NONE, errand::meetsAStream);
      rollout.announceSources();
      TypedEntry<SourceState> entry = control.source(SourceState.keyOf(source));
      Result result;
      try {
        // The old table may still be fed from the topic. Copied first, it holds no event that isn't
        // landed next.
        long offered =
            warehouse
                .replace(
                    copy,
                    new Definition.Table(
                        "select * from "
                            + rows
                            + " where "
                            + timeSql
                            + " < "
                            + boundary
                            + " or "
                            + timeSql
                            + " is null",
                        Layout.NONE))
                .rows();
        errand.landAll(SourceState.keyOf(source));
        Revision<SourceState> state = entry.require();
        RawEvents raw = new RawEvents(workspace, state.value());
        requireNoGap(from, rows, raw, boundary);
        String missing =
            missingRows(
                dialect.quote(copy),
                raw.relation("(" + timeSql + " < " + boundary + " or " + timeSql + " is null)"));
        long added = count("(" + missing + ") as missing");
        if (added > 0 || !state.value().imported()) {
          List<String> statements =
              new ArrayList<>(new Jobs(workspace).noteEverything(source.table()));
          statements.add(
              "insert into "
                  + dialect.quote(source.table())
                  + " ("
                  + raw.names(source.columns())
                  + ") "
                  + missing);
          try (Writer writer = entry.writer(List.of())) {
            entry.commit(writer, state, state.value().withImport(), statements);
          }
        }
        result = new Result(added, offered - added);
      } finally {
        warehouse.drop(copy);
      }

      rebuildRollups(errand, rollout);
      return result;
    }
  }

  /** Those that stream already; a first start builds the others, and guards their old tables. */
  private void rebuildRollups(Errand errand, Rollout rollout) {
    if (control.generations().stream()
        .anyMatch(
            standing ->
                standing.phase().streams()
                    && standing.generation().source().equals(SourceState.keyOf(source)))) {
      List<Order> orders = rollout.changes();
      rollout.announce();
      errand.rebuild(orders);
    }
  }

  /** The table's rows, with the source's columns and types. */
  private String rowsOf(TableName from) {
    TableInfo table =
        warehouse
            .describe(from)
            .orElseThrow(() -> new AccrueException("there is no table " + from));
    List<String> values = new ArrayList<>();
    for (Column column : source.columns()) {
      Column found =
          table.columns().stream()
              .filter(other -> other.name().equalsIgnoreCase(column.name()))
              .findFirst()
              .orElseThrow(
                  () ->
                      new AccrueException(
                              from
                                  + " has no column "
                                  + column.name()
                                  + ", which "
                                  + source.name()
                                  + " has")
                          .withHelp("import from a view that supplies it, as NULL if need be"));
      values.add(
          "cast("
              + dialect.quote(found.name())
              + " as "
              + TypeNames.write(dialect, column.type())
              + ") as "
              + dialect.quote(column.name()));
    }
    return "(select " + String.join(", ", values) + " from " + dialect.quote(from) + ") as history";
  }

  private Object asTime(Instant moment) {
    LocalDateTime utc = LocalDateTime.ofInstant(moment, ZoneOffset.UTC);
    return switch (time.type().kind()) {
      // A day is before a time later in that day.
      case DATE -> utc.minusNanos(1).toLocalDate().plusDays(1);
      case DATETIME -> utc;
      default -> moment;
    };
  }

  /** From the boundary on, the topic is to have every row. */
  private void requireNoGap(TableName from, String rows, RawEvents raw, String boundary) {
    String after = timeSql + " >= " + boundary;
    Object first = warehouse.query(raw.select("min(" + timeSql + ")", after)).vector(0).get(0);
    long skipped =
        first == null
            ? 0
            : count(
                rows
                    + " where "
                    + after
                    + " and "
                    + timeSql
                    + " < "
                    + Literals.write(dialect, time.type(), first));
    if (first != null && skipped > 0) {
      throw new AccrueException(
              skipped
                  + " rows of "
                  + from
                  + " are not before the given time, and not in the topic, whose events resume at "
                  + ValueText.format(time.type(), first))
          .withHelp("give a later --before; rows that the topic also has count once");
    }
    // These may just have reached the old table before they reached the lander.
    long unseen =
        count("(" + missingRows(rows + " where " + after, raw.relation(after)) + ") as missing");
    if (unseen > 0) {
      workspace
          .reporter()
          .warn(
              new Diagnostic(
                  unseen
                      + " rows of "
                      + from
                      + " are not before the given time, and not in the topic yet",
                  null,
                  "if they never will be, import again with a later --before"));
    }
  }

  /** EXCEPT ALL, which BigQuery and Redshift lack. */
  private String missingRows(String offered, String known) {
    String columns =
        source.columns().stream()
            .map(column -> dialect.quote(column.name()))
            .collect(Collectors.joining(", "));
    String row =
        source.columns().stream()
            .map(column -> RawEvents.comparable(dialect, column))
            .collect(Collectors.joining(", "));
    return """
        select %1$s from (
          select %1$s, _accrue_known,
            row_number() over (partition by %2$s, _accrue_known) as _accrue_repeat,
            sum(_accrue_known) over (partition by %2$s) as _accrue_known_repeats
          from (select %1$s, 0 as _accrue_known from %3$s union all select %1$s, 1 from %4$s as landed) as sides
        ) as counted where _accrue_known = 0 and _accrue_repeat > _accrue_known_repeats"""
        .formatted(columns, row, offered, known);
  }

  private long count(String from) {
    return warehouse.query("select count(*) from " + from).vector(0).getLong(0);
  }
}
