package dev.accrue.compiler.source;

import com.google.common.primitives.Ints;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A path, followed through the columns that a schema gives.
 *
 * @param steps below the column: a position in a struct or array, or a map's key
 * @param type of what the steps reach
 * @param insideJson the rest of the path, if what they reach is JSON text
 */
public record FieldPath(int column, List<Object> steps, SqlType type, List<String> insideJson) {
  /** Follows a path that isn't empty, or throws with the name that leads nowhere. */
  public static FieldPath through(List<Column> columns, List<String> path) {
    int column = position(columns, path.get(0));
    SqlType type = columns.get(column).type();
    List<Object> steps = new ArrayList<>();
    int at = 1;
    for (; at < path.size() && type.kind() != Kind.JSON && type.kind() != Kind.STRING; at++) {
      String name = path.get(at);
      Integer index = Ints.tryParse(name);
      if (type.kind() == Kind.STRUCT) {
        int field = position(type.fields(), name);
        steps.add(field);
        type = type.fields().get(field).type();
      } else if (type.kind() == Kind.MAP) {
        steps.add(name);
        type = type.element();
      } else if (type.kind() == Kind.ARRAY && index != null && index >= 0) {
        steps.add(index);
        type = type.element();
      } else {
        throw new AccrueException(
            ErrorCode.SOURCE_SCHEMA,
            "'" + path.get(at - 1) + "' is of type " + type + ", which has no '" + name + "'");
      }
    }
    return new FieldPath(column, steps, type, path.subList(at, path.size()));
  }

  /** What the steps reach in a value of the column; null if anything on the way is missing. */
  public @Nullable Object in(@Nullable Object whole) {
    Object value = whole;
    for (Object step : steps) {
      if (value instanceof List<?> list) {
        value = (Integer) step < list.size() ? list.get((Integer) step) : null;
      } else if (value instanceof Map<?, ?> map) {
        value = map.get(step);
      }
    }
    return value;
  }

  private static int position(List<Column> fields, String name) {
    List<String> names = fields.stream().map(Column::name).toList();
    FieldNames.Match match = new FieldNames(names).find(name);
    if (match == null) {
      throw new AccrueException(
              ErrorCode.SOURCE_SCHEMA, "the schema has no field '" + name + "' there")
          .withHelp(Suggestions.didYouMean(name, names));
    }
    return match.position();
  }
}
