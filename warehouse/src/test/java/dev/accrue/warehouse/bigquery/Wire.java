package dev.accrue.warehouse.bigquery;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.api.client.util.Data;
import com.google.api.services.bigquery.model.TableCell;
import com.google.api.services.bigquery.model.TableFieldSchema;
import com.google.api.services.bigquery.model.TableRow;
import com.google.api.services.bigquery.model.TableSchema;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import java.io.ByteArrayOutputStream;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** DuckDB's values as the REST API sends them. They cross JDBC as JSON whose leaves are text. */
final class Wire {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Pattern INTERVAL =
      Pattern.compile("(?:(-?\\d+) years? ?)?(?:(-?\\d+) months? ?)?(?:(-?\\d+) days? ?)?(\\S*)");

  record Result(List<Column> columns, List<TableRow> rows) {}

  private Wire() {}

  static Result read(Store store, String select) {
    List<Column> columns = store.describe(select);
    String texts =
        IntStream.range(0, columns.size())
            .mapToObj(
                i ->
                    "to_json(cast(#"
                        + (i + 1)
                        + " as "
                        + withTextLeaves(columns.get(i).type())
                        + "))")
            .collect(joining(", "));
    List<TableRow> rows = new ArrayList<>();
    for (List<String> row : store.rows("select " + texts + " from (" + select + ")")) {
      List<TableCell> cells = new ArrayList<>();
      for (Column column : columns) {
        try {
          cells.add(
              new TableCell().setV(cell(column.type(), JSON.readTree(row.get(cells.size())))));
        } catch (JsonProcessingException e) {
          throw new IllegalStateException(e);
        }
      }
      rows.add(new TableRow().setF(cells));
    }
    return new Result(columns, rows);
  }

  static TableSchema schema(List<Column> columns) {
    return new TableSchema()
        .setFields(columns.stream().map(column -> field(column.name(), column.type())).toList());
  }

  /** DuckDB's name for the type with VARCHAR in place of all that isn't nested. */
  static String withTextLeaves(SqlType type) {
    return switch (type.kind()) {
      case ARRAY -> withTextLeaves(type.element()) + "[]";
      case STRUCT ->
          type.fields().stream()
              .map(f -> Dialect.DUCKDB.quote(f.name()) + " " + withTextLeaves(f.type()))
              .collect(joining(", ", "struct(", ")"));
      default -> "varchar";
    };
  }

  static String typeName(SqlType type) {
    return switch (type.kind()) {
      case INT16, INT32, INT64 -> "INTEGER";
      case FLOAT32, FLOAT64 -> "FLOAT";
      case DECIMAL -> type.scale() > 9 ? "BIGNUMERIC" : "NUMERIC";
      case STRUCT -> "RECORD";
      case OTHER -> "STRING";
      default -> type.kind().name();
    };
  }

  private static TableFieldSchema field(String name, SqlType type) {
    if (type.kind() == SqlType.Kind.ARRAY) {
      return field(name, type.element()).setMode("REPEATED");
    }
    return new TableFieldSchema()
        .setName(name)
        .setType(typeName(type))
        .setFields(type.isNested() ? schema(type.fields()).getFields() : null);
  }

  private static Object cell(SqlType type, JsonNode value) {
    List<Object> items = new ArrayList<>();
    if (type.kind() == SqlType.Kind.ARRAY) {
      value.forEach(item -> items.add(Map.of("v", cell(type.element(), item))));
      return items;
    }
    if (value.isObject()) {
      type.fields()
          .forEach(field -> items.add(Map.of("v", cell(field.type(), value.path(field.name())))));
      return Map.of("f", items);
    }
    return value instanceof TextNode ? scalar(type, value.asText()) : Data.NULL_STRING;
  }

  private static String scalar(SqlType type, String text) {
    return switch (type.kind()) {
      case FLOAT32, FLOAT64 -> text.replace("inf", "Infinity").replaceFirst("-?nan", "NaN");
      case DATETIME -> text.replace(' ', 'T');
      case TIMESTAMP ->
          Long.toString(Micros.of(OffsetDateTime.parse(text.replace(' ', 'T')).toInstant()));
      case BYTES -> {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Pattern.compile("\\\\x(..)|.")
            .matcher(text)
            .results()
            .forEach(
                b ->
                    bytes.write(
                        b.group(1) == null
                            ? b.group().charAt(0)
                            : Integer.parseInt(b.group(1), 16)));
        yield Base64.getEncoder().encodeToString(bytes.toByteArray());
      }
      case INTERVAL -> {
        var parts = INTERVAL.matcher(text).results().findFirst().orElseThrow();
        Function<Integer, Integer> number =
            group -> parts.group(group) == null ? 0 : Integer.parseInt(parts.group(group));
        int months = 12 * number.apply(1) + number.apply(2);
        yield (months < 0 ? "-" : "")
            + Math.abs(months / 12)
            + "-"
            + Math.abs(months % 12)
            + " "
            + number.apply(3)
            + " "
            + (parts.group(4).isEmpty() ? "0:0:0" : parts.group(4));
      }
      default -> text;
    };
  }
}
