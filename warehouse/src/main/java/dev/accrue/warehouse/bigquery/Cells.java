package dev.accrue.warehouse.bigquery;

import static java.util.Objects.requireNonNull;

import com.google.api.client.util.Data;
import com.google.api.services.bigquery.model.TableFieldSchema;
import com.google.api.services.bigquery.model.TableRow;
import com.google.api.services.bigquery.model.TableSchema;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.warehouse.Batches;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Schemas and rows as the REST API spells them. */
final class Cells {
  private static final Pattern INTERVAL =
      Pattern.compile("(-?)(\\d+)-(\\d+) (-?\\d+) (-?)(\\d+):(\\d+):([\\d.]+)");

  private Cells() {}

  static List<Column> columns(@Nullable TableSchema schema) {
    return schema == null || schema.getFields() == null ? List.of() : columns(schema.getFields());
  }

  static void read(@Nullable List<TableRow> rows, List<Column> columns, Batches into) {
    for (TableRow row : Objects.<List<TableRow>>requireNonNullElse(rows, List.of())) {
      for (int column = 0; column < columns.size(); column++) {
        into.vector(column).add(value(columns.get(column).type(), row.getF().get(column).getV()));
      }
      into.endRow();
    }
  }

  private static List<Column> columns(List<TableFieldSchema> fields) {
    return fields.stream().map(field -> new Column(field.getName(), type(field))).toList();
  }

  private static SqlType type(TableFieldSchema field) {
    SqlType type =
        field.getFields() != null
            ? SqlType.struct(columns(field.getFields()))
            : TypeNames.parseOrOther(Dialect.BIGQUERY, field.getType());
    return "REPEATED".equals(field.getMode()) ? SqlType.array(type) : type;
  }

  private static @Nullable Object value(SqlType type, @Nullable Object cell) {
    if (cell == null || Data.isNull(cell)) {
      return null;
    }
    return switch (type.kind()) {
      case ARRAY ->
          ((List<?>) cell).stream().map(item -> value(type.element(), inside(item))).toList();
      case STRUCT -> {
        List<?> fields = (List<?>) requireNonNull(((Map<?, ?>) cell).get("f"));
        yield IntStream.range(0, fields.size())
            .mapToObj(i -> value(type.fields().get(i).type(), inside(fields.get(i))))
            .toList();
      }
      case TIMESTAMP -> Micros.toInstant(Long.parseLong((String) cell));
      case INTERVAL -> interval((String) cell);
      case JSON -> cell;
      default -> ValueText.parse(type, (String) cell);
    };
  }

  private static @Nullable Object inside(Object cell) {
    return ((Map<?, ?>) cell).get("v");
  }

  private static Interval interval(String text) {
    Matcher parts = INTERVAL.matcher(text);
    if (!parts.matches()) {
      throw new AccrueException(
          ErrorCode.WAREHOUSE, "BigQuery sent '" + text + "' for an interval");
    }
    int months = Integer.parseInt(parts.group(2)) * 12 + Integer.parseInt(parts.group(3));
    long minutes = Long.parseLong(parts.group(6)) * 60 + Long.parseLong(parts.group(7));
    long micros =
        minutes * 60 * Micros.PER_SECOND
            + new BigDecimal(parts.group(8)).movePointRight(6).longValue();
    return new Interval(
        parts.group(1).isEmpty() ? months : -months,
        Integer.parseInt(parts.group(4)),
        parts.group(5).isEmpty() ? micros : -micros);
  }
}
