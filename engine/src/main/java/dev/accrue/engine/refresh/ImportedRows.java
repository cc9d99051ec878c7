package dev.accrue.engine.refresh;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.project.ExternalTable;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.write.SqlWriter;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.workspace.Reporter;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The rows that a table offers to a source's raw table. Call {@link #copy}, land the topic, and
 * then ask what is {@link #missingFrom} the raw table. Closing drops the working tables.
 */
final class ImportedRows implements AutoCloseable {
  /** {@code insert} adds the {@code added} rows to the raw table, which has the {@code known}. */
  record Missing(long added, long known, String insert) {}

  private final Warehouse warehouse;
  private final Dialect dialect;
  private final StreamedSource source;
  private final Importer.Request request;
  private final Column time;
  private final Overlap overlap;
  private final String rows;
  private final String early;
  private final String late;
  private final TableName copy;
  private final TableName paired;
  private long offered;

  /** Refuses a request that can't be met, and changes nothing. */
  ImportedRows(
      Warehouse warehouse, String controlSchema, StreamedSource source, Importer.Request request) {
    this.warehouse = warehouse;
    this.source = source;
    this.request = request;
    dialect = warehouse.dialect();
    requireOtherTable();
    time =
        named(source.columns(), source.eventTime() == null ? "" : source.eventTime())
            .filter(column -> column.type().hasDate())
            .orElseThrow(
                () ->
                    new AccrueException(
                            ErrorCode.IMPORT,
                            source.name() + " has no `event_time` column to cut its history by")
                        .withHelp("name a date or timestamp column in the source's config"));
    List<Column> key = request.key().stream().map(this::keyColumn).toList();
    overlap = new Overlap(warehouse, request.from(), source.columns(), time, key);
    rows = typedRows();
    String timeSql = dialect.quote(time.name());
    String boundary = Literals.write(dialect, time.type(), asTime(request.before()));
    early = "(" + timeSql + " < " + boundary + " or " + timeSql + " is null)";
    late = timeSql + " >= " + boundary;
    copy = TableName.of(controlSchema, "import_" + DerivedNames.unique());
    paired = copy.sibling(copy.name() + "_paired");
  }

  /**
   * The table may still be fed from the topic. Copied first, it holds no event that lands later.
   */
  void copy() {
    offered = create(copy, "select * from " + rows + " where " + early);
  }

  /** Refuses if the table and the topic leave a gap, or disagree where they overlap. */
  Missing missingFrom(RawEvents raw, Reporter reporter) {
    create(paired, overlap.pair(dialect.quote(copy), raw, early));
    overlap.requireAgreement(dialect.quote(paired));
    requireNoGap(raw, reporter);
    String missing = dialect.quote(paired) + " where " + Overlap.ONLY_OFFERED;
    long added = count(missing);
    String columns = raw.names(source.columns());
    return new Missing(
        added,
        offered - added,
        "insert into %s (%s) select %s from %s"
            .formatted(dialect.quote(source.table()), columns, columns, missing));
  }

  private void requireOtherTable() {
    if (!source.land()) {
      throw new AccrueException(
          ErrorCode.IMPORT,
          source.name() + " has `land: false`, so there is no raw table to import into");
    }
    if (ExternalTable.isView(source.table())) {
      throw new AccrueException(
              ErrorCode.IMPORT,
              source.name() + " has `land: external`, so Accrue doesn't write its table")
          .withHelp(
              "insert the rows with a NULL partition, then `accrue run --full-refresh --accept-lost-events`");
    }
    TableName from = request.from();
    if (from.schema().equals(source.table().schema())
        && from.name().equals(source.table().name())) {
      throw new AccrueException(
              ErrorCode.IMPORT,
              from
                  + " is where "
                  + source.name()
                  + " would land its events, and Accrue never writes to a table of yours")
          .withHelp("give the source another `identifier`, then import again");
    }
  }

  private Column keyColumn(String name) {
    List<String> names = source.columns().stream().map(Column::name).toList();
    return named(source.columns(), name.strip())
        .orElseThrow(
            () ->
                new AccrueException(
                        ErrorCode.IMPORT,
                        "--key names '" + name + "', no column of " + source.name())
                    .withHelp(Suggestions.didYouMean(name, names)));
  }

  /** The table's rows, with the source's columns and types. */
  private String typedRows() {
    TableName from = request.from();
    TableInfo table =
        warehouse
            .describe(from)
            .orElseThrow(() -> new AccrueException(ErrorCode.IMPORT, "there is no table " + from));
    List<String> values = new ArrayList<>();
    for (Column column : source.columns()) {
      Column found =
          named(table.columns(), column.name())
              .orElseThrow(
                  () ->
                      new AccrueException(
                              ErrorCode.IMPORT,
                              "%s has no column %s, which %s has"
                                  .formatted(from, column.name(), source.name()))
                          .withHelp("import from a view that supplies it, as NULL if need be"));
      String name = dialect.quote(found.name());
      // As in an event, a time without a zone is UTC, whatever the session's zone.
      String value =
          found.type().hasDate() && column.type().hasDate()
              ? SqlWriter.write(
                  Exprs.cast(new Expr.ColumnRef(0, found.type()), column.type()),
                  dialect,
                  id -> name)
              : "cast(" + name + " as " + TypeNames.write(dialect, column.type()) + ")";
      values.add(value + " as " + dialect.quote(column.name()));
    }
    return "(select " + String.join(", ", values) + " from " + dialect.quote(from) + ") as history";
  }

  private static Optional<Column> named(List<Column> columns, String name) {
    return columns.stream().filter(column -> column.name().equalsIgnoreCase(name)).findFirst();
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
  private void requireNoGap(RawEvents raw, Reporter reporter) {
    String timeSql = dialect.quote(time.name());
    Object first = warehouse.query(raw.select("min(" + timeSql + ")", late)).vector(0).get(0);
    String unseen =
        "(%s) as later where %s"
            .formatted(overlap.pair(rows + " where " + late, raw, late), Overlap.ONLY_OFFERED);
    long missing = count(unseen);
    if (missing == 0) {
      return;
    }
    String notBefore = " rows of " + request.from() + " are not before the given time, and not in";
    if (first != null) {
      long skipped =
          count(unseen + " and " + timeSql + " < " + Literals.write(dialect, time.type(), first));
      if (skipped > 0) {
        throw new AccrueException(
                ErrorCode.IMPORT,
                skipped
                    + notBefore
                    + " the topic, whose events resume at "
                    + ValueText.format(time.type(), first))
            .withHelp("give a later --before; rows that the topic also has count once");
      }
    }
    // These may just have reached the old table before they reached the lander.
    reporter.warn(
        new Diagnostic(
            missing + notBefore + " the topic yet",
            null,
            "if they never will be, import again with a later --before"));
  }

  private long create(TableName table, String select) {
    return warehouse.replace(table, new Definition.Table(select, Layout.NONE)).rows();
  }

  private long count(String from) {
    return warehouse.query("select count(*) from " + from).vector(0).getLong(0);
  }

  @Override
  public void close() {
    warehouse.drop(paired);
    warehouse.drop(copy);
  }
}
