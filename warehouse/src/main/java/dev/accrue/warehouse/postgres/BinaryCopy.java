package dev.accrue.warehouse.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.primitives.Shorts;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.warehouse.Stored;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.HexFormat;
import java.util.List;
import org.postgresql.copy.CopyIn;
import org.postgresql.util.ByteConverter;

/** Writes rows in COPY's binary format, which spares both sides printing and parsing them. */
final class BinaryCopy {
  /** The signature, no flags, and no header extension. */
  private static final byte[] HEADER = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0".getBytes(ISO_8859_1);

  private static final int END = -1;
  private static final int NULL = -1;
  private static final long EPOCH_DAY = LocalDate.of(2000, 1, 1).toEpochDay();
  private static final int CHUNK_BYTES = 1 << 16;

  private final CopyIn copy;
  private final ByteBuffer chunk = ByteBuffer.allocate(CHUNK_BYTES);

  private BinaryCopy(CopyIn copy) {
    this.copy = copy;
  }

  /** The type in which a column travels. What has no simple binary form goes as text. */
  static SqlType wireType(SqlType type) {
    return switch (type.kind()) {
      case JSON, INTERVAL, ARRAY, MAP, STRUCT, OTHER, NULL -> SqlType.STRING;
      case STRING ->
          TypeNames.write(Dialect.POSTGRES, type).contains("char") ? type : SqlType.STRING;
      default -> type;
    };
  }

  static void write(CopyIn copy, List<Column> columns, Batch rows) throws SQLException {
    SqlType[] types = columns.stream().map(Column::type).toArray(SqlType[]::new);
    Vector[] vectors = rows.vectors().toArray(Vector[]::new);
    BinaryCopy out = new BinaryCopy(copy);
    out.chunk.put(HEADER);
    for (int row = 0; row < rows.size(); row++) {
      out.room(Short.BYTES).putShort((short) types.length);
      for (int column = 0; column < types.length; column++) {
        out.put(types[column], vectors[column], row);
      }
    }
    out.room(Short.BYTES).putShort((short) END);
    out.flush();
  }

  private void put(SqlType type, Vector values, int row) throws SQLException {
    if (values.isNull(row)) {
      room(Integer.BYTES).putInt(NULL);
      return;
    }
    switch (type.kind()) {
      case BOOLEAN -> field(1).put((byte) values.getLong(row));
      case INT16 -> field(2).putShort(Shorts.checkedCast(values.getLong(row)));
      case INT32 -> field(4).putInt(Math.toIntExact(values.getLong(row)));
      case INT64, TIME -> field(8).putLong(values.getLong(row));
      case FLOAT32 -> field(4).putFloat((float) values.getDouble(row));
      case FLOAT64 -> field(8).putDouble(values.getDouble(row));
      case DATE -> field(4).putInt(Math.toIntExact(values.getLong(row) - EPOCH_DAY));
      case DATETIME, TIMESTAMP ->
          field(8).putLong(Math.subtractExact(values.getLong(row), EPOCH_DAY * Micros.PER_DAY));
      case DECIMAL -> put(ByteConverter.numeric((BigDecimal) values.getObject(row)));
      case BYTES -> put((byte[]) values.getObject(row));
      default -> put(text(type, requireNonNull(values.get(row))).getBytes(UTF_8));
    }
  }

  private void put(byte[] value) throws SQLException {
    room(Integer.BYTES).putInt(value.length);
    if (value.length <= CHUNK_BYTES) {
      room(value.length).put(value);
    } else {
      flush();
      copy.writeToCopy(value, 0, value.length);
    }
  }

  private ByteBuffer field(int bytes) throws SQLException {
    return room(Integer.BYTES + bytes).putInt(bytes);
  }

  private ByteBuffer room(int bytes) throws SQLException {
    if (chunk.remaining() < bytes) {
      flush();
    }
    return chunk;
  }

  @SuppressWarnings("ByteBufferBackingArray") // It is this class's own, and starts at 0.
  private void flush() throws SQLException {
    copy.writeToCopy(chunk.array(), 0, chunk.position());
    chunk.clear();
  }

  private static String text(SqlType type, Object value) {
    if (type.kind() == SqlType.Kind.ARRAY && !type.element().isNested()) {
      return ((List<?>) value)
          .stream()
              .map(item -> item == null ? "NULL" : quoted(text(type.element(), item)))
              .collect(joining(",", "{", "}"));
    }
    return switch (type.kind()) {
      case BYTES -> "\\x" + HexFormat.of().formatHex((byte[]) value);
      case INTERVAL -> Stored.interval(value);
      default -> ValueText.format(type, value);
    };
  }

  private static String quoted(String element) {
    return '"' + element.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
