package dev.accrue.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.source.EpochUnit;
import dev.accrue.compiler.source.FieldPath;
import dev.accrue.compiler.source.Origin;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.json.JsonField;
import dev.accrue.schemas.json.JsonRows;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import dev.accrue.schemas.value.Moments;
import dev.accrue.schemas.value.Scalars;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A column that takes a part of another, which a schema gives, and perhaps as another type. */
final class PathColumn {
  private final Column column;
  private final int position;
  private final FieldPath path;
  private final @Nullable EpochUnit unit;
  private final SqlType wrapped;
  private final JsonRows converter;

  PathColumn(Column column, int position, Origin origin, List<Column> schema, Limits limits) {
    this.column = column;
    this.position = position;
    path = FieldPath.through(schema, origin.path());
    unit = origin.unit();
    wrapped = SqlType.array(path.type());
    List<String> inside = Stream.concat(Stream.of("0"), path.insideJson().stream()).toList();
    converter = new JsonRows(List.of(new JsonField(position, inside, unit)), limits);
  }

  /** The position of the schema's column that it reads. */
  int input() {
    return path.column();
  }

  /** Adds its value, once the schema's columns have theirs. */
  void fill(Vector[] row) {
    Vector whole = row[path.column()];
    Object value = path.in(whole.get(whole.size() - 1));
    try {
      if (value == null || (path.insideJson().isEmpty() && path.type().equals(column.type()))) {
        row[position].add(value);
      } else if (unit != null && value instanceof Long count && Scalars.isTemporal(column.type())) {
        row[position].addLong(Moments.ofCount(count, unit, column.type()));
      } else {
        // By way of JSON, a value converts as it would have in a JSON event.
        byte[] json = ValueText.format(wrapped, List.of(value)).getBytes(UTF_8);
        converter.read(json, 0, json.length, row);
      }
    } catch (InvalidValue e) {
      throw e.forColumn(column.name());
    }
  }
}
