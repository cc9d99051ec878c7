package dev.accrue.schemas.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import java.util.List;
import java.util.StringJoiner;

/** Writes rows as JSON objects, each column at the place that it would be read from. */
public final class JsonWriter {
  private final List<Column> columns;
  private final FieldTree top;
  private final boolean writesNulls;

  public JsonWriter(List<Column> columns, List<JsonField> fields, boolean writesNulls) {
    this.columns = columns;
    this.top = new FieldTree(fields, name -> {});
    this.writesNulls = writesNulls;
  }

  public byte[] write(List<?> row) {
    return write(top, row).getBytes(UTF_8);
  }

  /** A column that takes a whole place wins over those that take parts of it. */
  private String write(FieldTree place, List<?> row) {
    for (JsonField field : place.fields) {
      Object value = row.get(field.vector());
      if (value != null) {
        String array =
            ValueText.format(SqlType.array(columns.get(field.vector()).type()), List.of(value));
        return array.substring(1, array.length() - 1);
      }
    }
    if (place.children.length == 0) {
      return "null";
    }
    StringJoiner object = new StringJoiner(",", "{", "}");
    for (FieldTree child : place.children) {
      String value = write(child, row);
      if (writesNulls || !value.equals("null")) {
        object.add(TextNode.valueOf(child.name) + ":" + value);
      }
    }
    return object.toString();
  }
}
