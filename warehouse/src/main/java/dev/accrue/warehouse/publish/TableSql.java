package dev.accrue.warehouse.publish;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Warehouse;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Pieces of DDL, with the layout that each warehouse has a use for. */
public final class TableSql {
  private static final Set<String> DIST_STYLES = Set.of("all", "even", "auto");

  private TableSql() {}

  public static String names(Dialect dialect, List<Column> columns) {
    return quoted(dialect, columns.stream().map(Column::name).toList());
  }

  /** Names with their types, in parentheses. */
  public static String columns(Dialect dialect, List<Column> columns) {
    return columns.stream()
        .map(column -> dialect.quote(column.name()) + " " + TypeNames.write(dialect, column.type()))
        .collect(joining(", ", "(", ")"));
  }

  public static String create(Dialect dialect, TableSpec table) {
    Layout given = table.layout();
    Layout layout =
        new Layout(
            Partitions.of(table).map(Partitions::partitioning).orElse(given.partitioning()),
            given.requirePartitionFilter(),
            given.clusterBy(),
            given.dist(),
            given.sort(),
            given.interleavedSort());
    return "create table if not exists "
        + dialect.quote(table.name())
        + " "
        + columns(dialect, table.columns())
        + layout(dialect, layout);
  }

  public static String addColumn(Dialect dialect, TableName table, Column column) {
    return addColumn(dialect, table, column, "");
  }

  /** Gives an existing table the columns that it lacks, which another process may be doing too. */
  public static void addMissingColumns(Warehouse warehouse, TableSpec table) {
    Dialect dialect = warehouse.dialect();
    String unless = dialect.has(Capability.ADD_COLUMN_IF_NOT_EXISTS) ? "if not exists " : "";
    List<Column> present = warehouse.describe(table.name()).orElseThrow().columns();
    for (Column column : table.columns()) {
      if (present.stream().noneMatch(other -> other.name().equalsIgnoreCase(column.name()))) {
        warehouse.execute(addColumn(dialect, table.name(), column, unless));
      }
    }
  }

  private static String addColumn(Dialect dialect, TableName table, Column column, String unless) {
    return "alter table %s add column %s%s %s"
        .formatted(
            dialect.quote(table),
            unless,
            dialect.quote(column.name()),
            TypeNames.write(dialect, column.type()));
  }

  /** The statement that makes a table or view. Where it can, it replaces one of the same kind. */
  public static String define(Dialect dialect, TableName name, Definition definition) {
    String create =
        dialect == Dialect.BIGQUERY || dialect == Dialect.DUCKDB ? "create or replace " : "create ";
    String named = dialect.quote(name);
    String query = " as (\n" + definition.select().strip().replaceFirst(";$", "") + "\n)";
    if (definition instanceof Definition.Table table) {
      return create + "table " + named + layout(dialect, table.layout()) + query;
    }
    if (definition instanceof Definition.MaterializedView view) {
      String clauses =
          switch (dialect) {
            case BIGQUERY -> arrangement(view.layout()) + "\n" + options(view, true);
            case REDSHIFT ->
                (isOn(view, "backup", true) ? "" : "\nbackup no")
                    + distribution(view.layout())
                    + sortKey(view.layout()).replace("\ncompound ", "\n")
                    + "\n"
                    + autoRefresh(view);
            case POSTGRES, DUCKDB -> "";
          };
      return create
          + (dialect == Dialect.DUCKDB ? "table " : "materialized view ")
          + named
          + clauses
          + query;
    }
    boolean late = dialect == Dialect.REDSHIFT && ((Definition.View) definition).lateBinding();
    return create + "view " + named + query + (late ? "\nwith no schema binding" : "");
  }

  /** All of a relation's rows, sorted by the first columns and then by the others. */
  public static String sorted(
      Dialect dialect, String relation, List<String> first, List<String> then) {
    List<String> order = Stream.concat(first.stream(), then.stream()).toList();
    return "select * from "
        + relation
        + (order.isEmpty() ? "" : " order by " + quoted(dialect, order));
  }

  public static String insert(Dialect dialect, TableName table, String select) {
    return "insert into " + dialect.quote(table) + " select * from (" + select + "\n) as model";
  }

  /** Redshift's option that can change in place. */
  public static String autoRefresh(Definition.MaterializedView view) {
    return "auto refresh " + (isOn(view, "auto_refresh", false) ? "yes" : "no");
  }

  /** BigQuery's options that can change in place. As in dbt, {@code max_staleness} is SQL. */
  public static String refreshOptions(Definition.MaterializedView view) {
    return options(view, false);
  }

  private static String options(Definition.MaterializedView view, boolean isNew) {
    Map<String, Object> options = view.options();
    return "options (enable_refresh = %s, refresh_interval_minutes = %s%s%s)"
        .formatted(
            isOn(view, "enable_refresh", true),
            options.getOrDefault("refresh_interval_minutes", 30),
            options.containsKey("max_staleness")
                ? ", max_staleness = " + options.get("max_staleness")
                : "",
            isNew && isOn(view, "allow_non_incremental_definition", false)
                ? ", allow_non_incremental_definition = true"
                : "");
  }

  private static boolean isOn(Definition.MaterializedView view, String option, boolean otherwise) {
    Object value = view.options().getOrDefault(option, otherwise);
    return (Boolean) ValueText.parse(SqlType.BOOLEAN, value.toString());
  }

  /** The clauses between a table's name or columns and its {@code AS SELECT}. */
  private static String layout(Dialect dialect, Layout layout) {
    boolean needsFilter = layout.requirePartitionFilter() && layout.partitioning() != null;
    return switch (dialect) {
      case BIGQUERY ->
          arrangement(layout) + (needsFilter ? "\noptions (require_partition_filter = true)" : "");
      case REDSHIFT -> distribution(layout) + sortKey(layout);
      case POSTGRES, DUCKDB -> "";
    };
  }

  /** BigQuery's partitioning and clustering. */
  private static String arrangement(Layout layout) {
    Layout.Partitioning partitioning = layout.partitioning();
    return (partitioning == null ? "" : "\npartition by " + partitionExpression(partitioning))
        + (layout.clusterBy().isEmpty()
            ? ""
            : "\ncluster by " + quoted(Dialect.BIGQUERY, layout.clusterBy()));
  }

  /** Redshift's distribution. */
  public static String distribution(Layout layout) {
    String dist = layout.dist();
    if (dist == null) {
      return "";
    }
    String style = dist.toLowerCase(Locale.ROOT);
    return DIST_STYLES.contains(style)
        ? "\ndiststyle " + style
        : "\ndiststyle key distkey (" + Dialect.REDSHIFT.quote(dist) + ")";
  }

  /** Redshift has no partitions, but skips blocks by their sort key. */
  private static String sortKey(Layout layout) {
    Layout.Partitioning partitioning = layout.partitioning();
    List<String> sort =
        layout.sort().isEmpty() && partitioning != null
            ? List.of(partitioning.column())
            : layout.sort();
    if (sort.isEmpty()) {
      return "";
    }
    return (layout.interleavedSort() ? "\ninterleaved" : "\ncompound")
        + " sortkey ("
        + quoted(Dialect.REDSHIFT, sort)
        + ")";
  }

  static String partitionExpression(Layout.Partitioning partitioning) {
    String column = Dialect.BIGQUERY.quote(partitioning.column());
    Layout.Range range = partitioning.range();
    if (range != null) {
      return "range_bucket(%s, generate_array(%s, %s, %s))"
          .formatted(column, range.start(), range.end(), range.interval());
    }
    String unit = partitioning.granularity().name().toLowerCase(Locale.ROOT);
    return switch (partitioning.type().kind()) {
      case TIMESTAMP -> "timestamp_trunc(" + column + ", " + unit + ")";
      case DATETIME -> "datetime_trunc(" + column + ", " + unit + ")";
      default -> unit.equals("day") ? column : "date_trunc(" + column + ", " + unit + ")";
    };
  }

  private static String quoted(Dialect dialect, List<String> names) {
    return names.stream().map(dialect::quote).collect(joining(", "));
  }
}
