package dev.accrue.compiler.model;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.context.RelationColumn;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A view of the catalog as a project's dialect names it, and the query of the target's catalog that
 * stands for it.
 *
 * @param dataset BigQuery's views each cover one; null for every schema
 */
public record InformationSchema(String view, @Nullable String dataset, Project project) {
  private static final String REDSHIFT_EXTERNAL = "svv_external_tables";
  private static final List<String> TABLE = List.of("table_catalog", "table_schema", "table_name");

  /** Beyond {@link #TABLE}, the columns that all four warehouses have. */
  private static final Map<String, List<String>> VIEWS =
      Map.of(
          "tables",
          List.of("table_type"),
          "views",
          List.of("view_definition"),
          "columns",
          List.of("column_name", "ordinal_position", "is_nullable", "data_type"),
          "schemata",
          List.of("catalog_name", "schema_name"),
          REDSHIFT_EXTERNAL,
          List.of("redshift_database_name", "schemaname", "tablename"));

  private static final List<SqlType> SCALARS =
      List.of(
          SqlType.BOOLEAN,
          SqlType.INT16,
          SqlType.INT32,
          SqlType.INT64,
          SqlType.FLOAT32,
          SqlType.FLOAT64,
          SqlType.STRING,
          SqlType.JSON,
          SqlType.BYTES,
          SqlType.DATE,
          SqlType.TIME,
          SqlType.DATETIME,
          SqlType.TIMESTAMP);

  public static Optional<InformationSchema> named(TableName table, Project project) {
    String view = table.name().toLowerCase(Locale.ROOT);
    boolean isView =
        view.equals(REDSHIFT_EXTERNAL)
            ? project.dialect() == Dialect.REDSHIFT
            : table.schema().equalsIgnoreCase("information_schema") && VIEWS.containsKey(view);
    if (!isView) {
      return Optional.empty();
    }
    String last =
        Objects.requireNonNullElse(table.database(), project.target().schema())
            .replaceFirst(".*\\.", "");
    boolean hasDataset =
        project.dialect() == Dialect.BIGQUERY
            && !view.equals("schemata")
            && !last.startsWith("region-");
    return Optional.of(new InformationSchema(view, hasDataset ? last : null, project));
  }

  private boolean listsTables() {
    return !view.equals("schemata") && !view.equals(REDSHIFT_EXTERNAL);
  }

  List<Column> columns() {
    return Stream.concat(
            listsTables() ? TABLE.stream() : Stream.empty(),
            VIEWS.getOrDefault(view, List.of()).stream())
        .map(
            name ->
                new Column(name, name.equals("ordinal_position") ? SqlType.INT64 : SqlType.STRING))
        .toList();
  }

  /** A query for the target, in parentheses. */
  public String sql() {
    Dialect target = project.target().dialect();
    boolean isEmpty = view.equals(REDSHIFT_EXTERNAL);
    String values =
        columns().stream()
            .map(
                column ->
                    "cast(%s as %s) as %s"
                        .formatted(
                            isEmpty ? "null" : value(column.name(), target),
                            TypeNames.write(target, column.type()),
                            column.name()))
            .collect(joining(", "));
    if (isEmpty) {
      return "(select " + values + " limit 0)";
    }
    StringJoiner where = new StringJoiner(" and ", " where ", "").setEmptyValue("");
    if (target == Dialect.DUCKDB) {
      where.add((listsTables() ? "table_catalog" : "catalog_name") + " = current_database()");
    }
    if (dataset != null) {
      where.add("table_schema = " + Literals.string(target, dataset));
    }
    if (view.equals("columns")) {
      StreamedSource.PLACE_COLUMNS.forEach(
          place -> where.add("column_name <> " + Literals.string(target, place.name())));
    }
    String region = "region-" + project.target().settings().getOrDefault("location", "us");
    String from =
        target == Dialect.BIGQUERY
            ? target.quote(region.toLowerCase(Locale.ROOT))
                + ".INFORMATION_SCHEMA."
                + view.toUpperCase(Locale.ROOT)
            : "information_schema." + view;
    return "(select " + values + " from " + from + where + ")";
  }

  /** A scalar type gets the name that the project's warehouse has for it. */
  private String value(String column, Dialect target) {
    if (!column.equals("data_type")) {
      return column;
    }
    Map<String, String> names = new LinkedHashMap<>();
    // Where the target has one name for several types, the last and widest of them wins.
    SCALARS.forEach(
        type ->
            names.put(
                RelationColumn.catalogName(type, target),
                RelationColumn.catalogName(type, project.dialect())));
    StringBuilder cases = new StringBuilder("case data_type");
    names.forEach((there, here) -> cases.append(" when '" + there + "' then '" + here + "'"));
    return cases + " else data_type end";
  }
}
