package dev.accrue.compiler.zetasql;

import com.google.common.collect.ImmutableBiMap;
import com.google.common.primitives.Bytes;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.SqlType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.List;
import java.util.stream.IntStream;

/** Types and values as ZetaSQL's {@code type.proto} and {@code value.proto} have them. */
final class ZetaValues {
  private static final SqlType NUMERIC = SqlType.decimal(38, 9);
  private static final SqlType BIGNUMERIC = SqlType.decimal(76, 38);
  private static final int ARRAY = 16;
  private static final int STRUCT = 17;

  private static final ImmutableBiMap<SqlType, Integer> KINDS =
      ImmutableBiMap.<SqlType, Integer>builder()
          .put(SqlType.INT64, 2)
          .put(SqlType.BOOLEAN, 5)
          .put(SqlType.FLOAT64, 7)
          .put(SqlType.STRING, 8)
          .put(SqlType.BYTES, 9)
          .put(SqlType.DATE, 10)
          .put(SqlType.TIMESTAMP, 19)
          .put(SqlType.TIME, 20)
          .put(SqlType.DATETIME, 21)
          .put(NUMERIC, 23)
          .put(BIGNUMERIC, 24)
          .put(SqlType.JSON, 26)
          .put(SqlType.INTERVAL, 27)
          .buildOrThrow();

  private ZetaValues() {}

  static Message type(SqlType type) {
    List<Message> fields = type.fields().stream().map(ZetaValues::column).toList();
    return switch (type.kind()) {
      case ARRAY ->
          Message.EMPTY.with(1, ARRAY).with(2, Message.EMPTY.with(1, type(type.element())));
      case MAP -> type(SqlType.array(SqlType.struct(type.fields())));
      case STRUCT -> Message.EMPTY.with(1, STRUCT).with(3, Message.EMPTY.with(1, fields));
      case INT16, INT32, NULL -> type(SqlType.INT64);
      case FLOAT32 -> type(SqlType.FLOAT64);
      case STRING, OTHER -> Message.EMPTY.with(1, KINDS.get(SqlType.STRING));
      case DECIMAL -> Message.EMPTY.with(1, KINDS.get(type.scale() > 9 ? BIGNUMERIC : NUMERIC));
      default -> Message.EMPTY.with(1, KINDS.get(type));
    };
  }

  /** A table's column or a struct's field, which have the same form. */
  static Message column(Column column) {
    return Message.EMPTY.with(1, column.name()).with(2, type(column.type()));
  }

  static Column readColumn(Message column) {
    return new Column(column.bytes(1).toStringUtf8(), readType(column.message(2)));
  }

  private static SqlType readType(Message type) {
    int kind = (int) type.number(1);
    return switch (kind) {
      case ARRAY -> SqlType.array(readType(type.message(2).message(1)));
      case STRUCT ->
          SqlType.struct(type.message(3).messages(1).stream().map(ZetaValues::readColumn).toList());
      default -> KINDS.inverse().get(kind);
    };
  }

  static List<Object> readRow(List<Column> columns, Message row) {
    List<Message> cells = row.messages(1);
    return IntStream.range(0, cells.size())
        .mapToObj(i -> read(columns.get(i).type(), cells.get(i)))
        .toList();
  }

  private static Object read(SqlType type, Message value) {
    if (value.isEmpty()) {
      return null;
    }
    return switch (type.kind()) {
      case INT64 -> value.number(2);
      case BOOLEAN -> value.number(5) != 0;
      case FLOAT64 -> value.real(7);
      case STRING -> value.bytes(8).toStringUtf8();
      case BYTES -> value.bytes(9).toByteArray();
      case DATE -> LocalDate.ofEpochDay(value.number(10));
      case ARRAY ->
          value.message(13).messages(1).stream().map(item -> read(type.element(), item)).toList();
      case STRUCT -> readRow(type.fields(), value.message(14));
      case TIMESTAMP ->
          Instant.ofEpochSecond(value.message(16).number(1), value.message(16).number(2));
      case DATETIME -> {
        long packed = value.message(17).number(1);
        yield LocalDate.of(bits(packed, 26, 14), bits(packed, 22, 4), bits(packed, 17, 5))
            .atTime(time(packed, (int) value.message(17).number(2)));
      }
      case TIME -> time(value.number(18) >> 30, bits(value.number(18), 0, 30));
      case DECIMAL -> {
        byte[] digits = value.bytes(type.equals(NUMERIC) ? 20 : 21).toByteArray();
        Bytes.reverse(digits);
        yield new BigDecimal(new BigInteger(digits), type.scale());
      }
      case JSON -> value.bytes(23).toStringUtf8();
      case INTERVAL ->
          interval(value.bytes(24).asReadOnlyByteBuffer().order(ByteOrder.LITTLE_ENDIAN));
      default -> throw new IllegalArgumentException(type.toString());
    };
  }

  private static LocalTime time(long packedSeconds, int nanos) {
    return LocalTime.of(
        bits(packedSeconds, 12, 5), bits(packedSeconds, 6, 6), bits(packedSeconds, 0, 6), nanos);
  }

  /** Microseconds, days, and then the months' sign and size above the nanoseconds. */
  private static Interval interval(ByteBuffer bytes) {
    if (!bytes.hasRemaining()) {
      return new Interval(0, 0, 0);
    }
    long micros = bytes.getLong();
    int days = bytes.getInt();
    int packed = bytes.getInt();
    return new Interval(Integer.signum(packed | 1) * bits(packed, 13, 18), days, micros);
  }

  private static int bits(long packed, int lowest, int count) {
    return (int) ((packed >> lowest) & ((1L << count) - 1));
  }
}
