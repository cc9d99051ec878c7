package dev.accrue.engine.diff;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.model.StreamedSources;
import dev.accrue.compiler.project.Materialization;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.publish.Partitions;
import java.time.LocalDate;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Gives both versions the same rows of what the change leaves alone. A raw table is cut at its
 * newest offsets, a table that the stream writes is copied, and a view above either is made again.
 */
final class Inputs {
  private final Warehouse warehouse;
  private final Dialect dialect;
  private final Scratch scratch;
  private final List<Version> versions;
  private final @Nullable LocalDate since;
  private final Set<Node> fixed = new HashSet<>();
  private final Set<Node> replaced = new HashSet<>();
  private boolean anyIsCut;

  Inputs(Warehouse warehouse, Scratch scratch, List<Version> versions, @Nullable LocalDate since) {
    this.warehouse = warehouse;
    this.scratch = scratch;
    this.versions = versions;
    this.since = since;
    dialect = warehouse.dialect();
  }

  static boolean isComputedWhenRead(Node node) {
    return node.isEphemeral()
        || (node.kind() == Node.Kind.MODEL
            && node.config().materialization() == Materialization.VIEW);
  }

  /** Whether any input had an {@code event_time} to cut it down by. */
  boolean anyIsCut() {
    return anyIsCut;
  }

  /** Fixes an unchanged node of this version, unless that has been done. */
  void fix(Version version, Node node) {
    if (fixed.contains(node)) {
      return;
    }
    Optional<TableInfo> table =
        node.isEphemeral() ? Optional.empty() : warehouse.describe(node.table());
    TableName standIn = null;
    if (isComputedWhenRead(node) || (table.isEmpty() && node.kind() == Node.Kind.MODEL)) {
      List<Node> parents = version.project().parents(node);
      parents.forEach(parent -> fix(version, parent));
      if (table.isEmpty()
          || parents.stream().anyMatch(replaced::contains)
          || (since != null && node.config().eventTime() != null)) {
        standIn = scratch.view(version.select(node));
        String recent = recent(node, warehouse.describe(standIn).orElseThrow().columns());
        standIn =
            recent.equals("true")
                ? standIn
                : scratch.view("select * from " + dialect.quote(standIn) + " where " + recent);
      }
    } else if (table.isPresent()) {
      standIn = standIn(version, node, table.get().columns());
    } else if (StreamedSources.isStreamed(node)) {
      throw new AccrueException(
              ErrorCode.DIFF,
              node.location(),
              "production has no raw table " + node.table() + " of " + node)
          .withHelp("a source's events can be read once production's stream has landed them");
    }
    fixed.add(node);
    if (standIn != null) {
      replaced.add(node);
      for (Version each : versions) {
        each.readInstead(node.table(), standIn);
      }
    }
  }

  private @Nullable TableName standIn(Version version, Node node, List<Column> columns) {
    String recent = recent(node, columns);
    if (StreamedSources.isStreamed(node)) {
      StreamedSource source = version.compiled().source(node.name());
      String rows = rows(new TableSpec(node.table(), columns, source.layout()), recent);
      StringBuilder added = new StringBuilder();
      for (Column column : source.columns()) {
        if (find(columns, column.name()).isEmpty()) {
          added.append(
              ", cast(null as "
                  + TypeNames.write(dialect, column.type())
                  + ") as "
                  + dialect.quote(column.name()));
        }
      }
      return scratch.view("select *" + added + rows + " and (" + landedSoFar(columns, rows) + ")");
    }
    String select =
        "select *"
            + rows(
                new TableSpec(
                    node.table(),
                    columns,
                    node.kind() == Node.Kind.SOURCE ? Layout.NONE : node.config().layout()),
                recent);
    if (version.project().upstream(List.of(node)).stream().anyMatch(StreamedSources::isStreamed)) {
      return scratch.table(select);
    }
    return recent.equals("true") ? null : scratch.view(select);
  }

  private String rows(TableSpec table, String recent) {
    return " from "
        + dialect.quote(table.name())
        + " where "
        + recent
        + " and "
        + Partitions.everyRow(dialect, table, "");
  }

  private String landedSoFar(List<Column> columns, String rows) {
    if (find(columns, StreamedSource.OFFSET_COLUMN).isEmpty()) {
      return "true";
    }
    String partition = StreamedSource.PARTITION_COLUMN;
    String offset = StreamedSource.OFFSET_COLUMN;
    StringJoiner condition = new StringJoiner(" or ").add(partition + " is null");
    for (List<?> end :
        warehouse
            .query(
                "select %1$s, max(%2$s)%3$s and %1$s is not null group by 1"
                    .formatted(partition, offset, rows))
            .rows()) {
      condition.add("(%s = %s and %s <= %s)".formatted(partition, end.get(0), offset, end.get(1)));
    }
    return condition.toString();
  }

  private String recent(Node node, List<Column> columns) {
    String name = node.config().eventTime();
    Column time = since == null || name == null ? null : find(columns, name).orElse(null);
    if (time == null || !time.type().hasDate()) {
      return "true";
    }
    anyIsCut = true;
    return dialect.quote(time.name())
        + " >= cast('"
        + since
        + "' as "
        + TypeNames.write(dialect, time.type())
        + ")";
  }

  static Optional<Column> find(List<Column> columns, String name) {
    return columns.stream().filter(column -> column.name().equalsIgnoreCase(name)).findFirst();
  }
}
