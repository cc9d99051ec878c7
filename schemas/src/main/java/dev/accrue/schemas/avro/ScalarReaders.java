package dev.accrue.schemas.avro;

import dev.accrue.compiler.source.EpochUnit;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import dev.accrue.schemas.value.Moments;
import dev.accrue.schemas.value.Scalars;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.UUID;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Readers of plain values. They convert from the writer's logical type, which Avro's own resolution
 * ignores: it would read milliseconds as microseconds, and 1.00 as 0.0100.
 */
final class ScalarReaders {
  private static final int MAX_DECIMAL_BYTES = 512;

  private final Limits limits;
  private final Scalars scalars;

  ScalarReaders(Limits limits) {
    this.limits = limits;
    this.scalars = new Scalars(limits);
  }

  /**
   * Null if the writer's values can't be read as this type.
   *
   * @param kept false if the values need only be checked
   */
  @Nullable ValueReader of(Schema writer, @Nullable Schema reader, SqlType type, boolean kept) {
    AvroKind kind = AvroKind.of(writer);
    Kind wanted = type.kind();
    if (!type.equals(kind.type())) {
      // A source whose own schema leaves out Connect's names gets the plain values.
      kind = AvroKind.declared(writer);
    }
    return switch (kind) {
      case BOOLEAN ->
          wanted == Kind.BOOLEAN ? (in, out) -> out.addLong(in.readBoolean() ? 1 : 0) : null;
      case INT, LONG -> integer(kind, type);
      case FLOAT -> type.isFloat() ? (in, out) -> out.addDouble(in.readFloat()) : null;
      case DOUBLE -> wanted == Kind.FLOAT64 ? (in, out) -> out.addDouble(in.readDouble()) : null;
      case STRING, BYTES -> wanted == Kind.STRING ? string(type, kept) : bytes(writer, type);
      case FIXED -> bytes(writer, type);
      case ENUM -> wanted == Kind.STRING ? symbol(writer, reader) : null;
      case UUID -> wanted == Kind.STRING ? (in, out) -> out.addObject(uuid(in)) : null;
      case DECIMAL, BIG_DECIMAL -> wanted == Kind.DECIMAL ? decimal(writer, type) : null;
      case VARIABLE_DECIMAL -> wanted == Kind.DECIMAL ? variableDecimal(type) : null;
      case DATE_TEXT, TIME_TEXT, TIMESTAMP_TEXT, LOCAL_TIMESTAMP_TEXT, JSON_TEXT ->
          type.equals(kind.type())
              ? (in, out) -> scalars.add(in.readString(limits), null, out)
              : null;
      case DURATION ->
          type.equals(AvroTypes.DURATION) ? (in, out) -> out.addObject(duration(in)) : null;
      case NULL, RECORD, ARRAY, MAP, UNION -> null;
      default -> type.equals(kind.type()) ? ranged(kind, type) : null;
    };
  }

  private @Nullable ValueReader integer(AvroKind kind, SqlType type) {
    if (kind == AvroKind.LONG && type.kind() == Kind.INT64) {
      return (in, out) -> out.addLong(in.readLong());
    }
    if (type.kind() == Kind.INT64) {
      return (in, out) -> out.addLong(in.readInt());
    }
    return switch (type.kind()) {
      case INT16, INT32 -> ranged(kind, type);
      case FLOAT32 -> (in, out) -> out.addDouble((float) in.readLong());
      case FLOAT64 -> (in, out) -> out.addDouble((double) in.readLong());
      default -> null;
    };
  }

  private static ValueReader ranged(AvroKind kind, SqlType type) {
    if (kind.inNanos()) {
      return (in, out) -> out.addLong(Moments.ofCount(in.readLong(), EpochUnit.NANOSECONDS, type));
    }
    long factor = kind.inMillis() ? 1000 : 1;
    long least = Limits.least(type) / factor;
    long greatest = Limits.greatest(type) / factor;
    return (in, out) -> {
      long value = in.readLong();
      if (value < least || value > greatest) {
        throw Limits.outOfRange(kind + " " + value, type);
      }
      out.addLong(value * factor);
    };
  }

  private ValueReader string(SqlType type, boolean kept) {
    if (type.precision() > 0) {
      return (in, out) -> out.addObject(limits.text(in.readString(limits), type));
    }
    if (kept) {
      return (in, out) -> out.addObject(in.readString(limits));
    }
    return (in, out) -> {
      in.checkString(limits);
      out.addNull();
    };
  }

  private static @Nullable ValueReader bytes(Schema writer, SqlType type) {
    return type.kind() == Kind.BYTES ? (in, out) -> out.addObject(readBytes(in, writer)) : null;
  }

  private static byte[] readBytes(AvroInput in, Schema writer) {
    return in.readBytes(
        writer.getType() == Schema.Type.FIXED ? writer.getFixedSize() : in.readLength());
  }

  /** A symbol that the reader lacks becomes its default; without one, text can hold it as it is. */
  private ValueReader symbol(Schema writer, @Nullable Schema reader) {
    String[] symbols = writer.getEnumSymbols().toArray(String[]::new);
    for (int i = 0; i < symbols.length; i++) {
      if (reader != null
          && reader.getType() == Schema.Type.ENUM
          && reader.getEnumDefault() != null
          && !reader.hasEnumSymbol(symbols[i])) {
        symbols[i] = reader.getEnumDefault();
      }
      symbols[i] = limits.text(symbols[i], SqlType.STRING);
    }
    return (in, out) -> out.addObject(symbols[in.readChoice(symbols.length)]);
  }

  private ValueReader decimal(Schema writer, SqlType type) {
    if (writer.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      int scale = decimal.getScale();
      return (in, out) ->
          out.addObject(limits.decimal(new BigDecimal(unscaled(in, writer), scale), type));
    }
    return (in, out) -> {
      int length = in.readLength();
      int rest = in.remaining() - length;
      BigDecimal value = new BigDecimal(unscaled(in, writer), in.readInt());
      if (in.remaining() != rest) {
        throw new InvalidValue("a big-decimal has the wrong length");
      }
      out.addObject(limits.decimal(value, type));
    };
  }

  private ValueReader variableDecimal(SqlType type) {
    Schema bytes = Schema.create(Schema.Type.BYTES);
    return (in, out) -> {
      int scale = in.readInt();
      out.addObject(limits.decimal(new BigDecimal(unscaled(in, bytes), scale), type));
    };
  }

  private static BigInteger unscaled(AvroInput in, Schema writer) {
    byte[] bytes = readBytes(in, writer);
    if (bytes.length == 0 || bytes.length > MAX_DECIMAL_BYTES) {
      throw new InvalidValue("a decimal has " + bytes.length + " bytes");
    }
    return new BigInteger(bytes);
  }

  private static String uuid(AvroInput in) {
    ByteBuffer bytes = ByteBuffer.wrap(in.readBytes(16));
    return new UUID(bytes.getLong(), bytes.getLong()).toString();
  }

  private static List<Long> duration(AvroInput in) {
    ByteBuffer bytes = ByteBuffer.wrap(in.readBytes(12)).order(ByteOrder.LITTLE_ENDIAN);
    return List.of(
        Integer.toUnsignedLong(bytes.getInt()),
        Integer.toUnsignedLong(bytes.getInt()),
        Integer.toUnsignedLong(bytes.getInt()));
  }
}
