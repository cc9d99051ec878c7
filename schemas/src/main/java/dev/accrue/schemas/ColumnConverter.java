package dev.accrue.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.source.Origin;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.json.JsonField;
import dev.accrue.schemas.json.JsonRows;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import dev.accrue.schemas.value.Narrowings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives values that were landed as another type the column's, as a JSON event's would get it. */
public final class ColumnConverter {
  private final Column column;
  private final Origin origin;
  private final Limits limits;
  private final JsonRows json;
  private final boolean bytesAreText;

  public ColumnConverter(StreamedSource source, Column column, Dialect target) {
    this.column = column;
    origin = source.decoding().origin(column.name());
    limits = new Limits(target, source.decoding().jsonb());
    json = new JsonRows(List.of(new JsonField(0, List.of(), origin.unit())), limits);
    bytesAreText =
        source.format() != StreamedSource.Format.JSON || origin.part() != Origin.Part.VALUE;
  }

  /** Throws {@link InvalidValue} at the first value that the column can't take. */
  public Vector convert(Vector old) {
    Vector[] out = {new Vector(column.type(), old.size())};
    for (int row = 0; row < old.size(); row++) {
      add(old.type(), old.get(row), out);
      if (origin.narrowing() != null) {
        Narrowings.apply(origin.narrowing(), out[0]);
      }
    }
    return out[0];
  }

  private void add(SqlType type, @Nullable Object value, Vector[] out) {
    Kind wanted = column.type().kind();
    if (value == null) {
      out[0].addNull();
    } else if (bytesAreText && wanted == Kind.STRING && value instanceof byte[] bytes) {
      add(SqlType.STRING, limits.text(bytes, 0, bytes.length), out);
    } else if (bytesAreText && wanted == Kind.BYTES && value instanceof String text) {
      out[0].addObject(text.getBytes(UTF_8));
    } else {
      boolean isDocument = wanted == Kind.JSON && value instanceof String text && isDocument(text);
      String array =
          ValueText.format(SqlType.array(isDocument ? SqlType.JSON : type), List.of(value));
      byte[] bytes = array.getBytes(UTF_8);
      json.read(bytes, 1, bytes.length - 2, out);
    }
  }

  /** A text column has taken an object or array as its JSON. */
  private boolean isDocument(String text) {
    try {
      return (text.startsWith("{") || text.startsWith("[")) && !limits.json(text).isEmpty();
    } catch (InvalidValue e) {
      return false;
    }
  }
}
