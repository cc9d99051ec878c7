package dev.accrue.engine.unittest;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.UnitTest;
import dev.accrue.compiler.python.Json;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.engine.file.CsvText;
import dev.accrue.engine.seed.SeedFile;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Writes a fixture's rows as a query in the project's dialect. */
final class FixtureSql {
  private final Project project;
  private final Dialect dialect;

  FixtureSql(Project project) {
    this.project = project;
    dialect = project.dialect();
  }

  /** The rows of any fixture that isn't SQL. */
  List<Mapping> rows(UnitTest.Fixture fixture, Node of) {
    return switch (fixture.format()) {
      case CSV ->
          CsvText.rows(fixture.text(), fixture.location()).stream()
              .map(row -> Mapping.of(row, fixture.location()))
              .toList();
      case SEED -> seedRows(of);
      default -> fixture.rows();
    };
  }

  private List<Mapping> seedRows(Node seed) {
    List<Mapping> rows = new ArrayList<>();
    new SeedFile(project, seed)
        .read(
            batch -> {
              for (List<@Nullable Object> values : batch.rows()) {
                Mapping.Builder row = new Mapping.Builder(seed.location());
                for (int i = 0; i < values.size(); i++) {
                  row.put(batch.columns().get(i).name(), values.get(i), seed.location());
                }
                rows.add(row.build());
              }
            });
    return rows;
  }

  /** The columns that some row names, in the order of all. */
  static List<Column> named(List<Mapping> rows, List<Column> all, Node of) {
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    List<String> known = all.stream().map(Column::name).toList();
    for (Mapping row : rows) {
      for (String name : row.keySet()) {
        if (names.add(name) && known.stream().noneMatch(name::equalsIgnoreCase)) {
          throw new AccrueException(
                  ErrorCode.PROJECT, row.location(name), of + " has no column '" + name + "'")
              .withHelp(Suggestions.didYouMean(name, known));
        }
      }
    }
    return all.stream().filter(column -> names.contains(column.name())).toList();
  }

  /** A column that a row leaves out is NULL. */
  String select(List<Mapping> rows, List<Column> columns) {
    if (rows.isEmpty()) {
      return select(Map.of(), columns) + " limit 0";
    }
    return rows.stream().map(row -> select(row, columns)).collect(joining("\nunion all "));
  }

  private String select(Map<String, ?> row, List<Column> columns) {
    return columns.stream()
        .map(
            column ->
                value(cell(row, column), column.type()) + " as " + dialect.quote(column.name()))
        .collect(joining(", ", "select ", ""));
  }

  private static @Nullable Object cell(Map<String, ?> row, Column column) {
    return row.get(
        row.keySet().stream()
            .filter(column.name()::equalsIgnoreCase)
            .findFirst()
            .orElse(column.name()));
  }

  private String value(@Nullable Object value, SqlType type) {
    SqlType.Kind kind = type.kind();
    String sql;
    if (value == null) {
      sql = "null";
    } else if (kind == SqlType.Kind.ARRAY && value instanceof List<?> items) {
      sql =
          items.stream()
              .map(item -> value(item, type.element()))
              .collect(joining(", ", dialect == Dialect.POSTGRES ? "array[" : "[", "]"));
    } else if (kind == SqlType.Kind.STRUCT && value instanceof Mapping fields) {
      sql =
          type.fields().stream()
              .map(field -> value(cell(fields, field), field.type()))
              .collect(joining(", ", dialect == Dialect.BIGQUERY ? "struct(" : "row(", ")"));
    } else if (type.isNested() && dialect == Dialect.BIGQUERY) {
      // BigQuery casts no text to these, so dbt takes the text for SQL.
      sql = value.toString();
    } else if (kind == SqlType.Kind.JSON && dialect == Dialect.BIGQUERY) {
      return "parse_json(" + Literals.string(dialect, text(value)) + ")";
    } else {
      boolean isBare =
          (value instanceof Boolean
                  || (value instanceof Number number && Double.isFinite(number.doubleValue())))
              && (type.isNumeric() || kind == SqlType.Kind.BOOLEAN);
      sql = isBare ? text(value) : Literals.string(dialect, text(value));
    }
    // A text's length would cut a longer value short.
    return "cast("
        + sql
        + " as "
        + TypeNames.write(dialect, kind == SqlType.Kind.STRING ? SqlType.STRING : type)
        + ")";
  }

  private static String text(Object value) {
    if (value instanceof Map || value instanceof List) {
      return Json.write(Values.of(value), false, -1);
    }
    return value instanceof LocalDateTime moment
        ? DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(moment)
        : value.toString();
  }
}
