package dev.accrue.schemas.protobuf;

import com.google.common.primitives.UnsignedLong;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.schemas.value.Limits;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Readers of plain values. Each decodes as the writer's type and then converts, where generated
 * code would cut a long to an int, or take a zigzag number for a plain one.
 */
final class ScalarReaders {
  private final Limits limits;

  ScalarReaders(Limits limits) {
    this.limits = limits;
  }

  /**
   * Null if the writer's values can't be read as this type.
   *
   * @param kept false if the values need only be checked
   */
  @Nullable ElementReader of(
      FieldDescriptor writer, FieldDescriptor reader, SqlType type, boolean kept) {
    Kind wanted = type.kind();
    return switch (writer.getType()) {
      case BOOL ->
          wanted == Kind.BOOLEAN
              ? (in, all, from, to, out) -> out.addLong(all[to - 1] == 0 ? 0 : 1)
              : null;
      case FLOAT ->
          type.isFloat()
              ? (in, all, from, to, out) -> out.addDouble(Float.intBitsToFloat((int) all[to - 1]))
              : null;
      case DOUBLE ->
          wanted == Kind.FLOAT64
              ? (in, all, from, to, out) -> out.addDouble(Double.longBitsToDouble(all[to - 1]))
              : null;
      case STRING, BYTES ->
          reader.getType() == FieldDescriptor.Type.ENUM ? null : delimited(wanted, kept);
      case MESSAGE, GROUP -> null;
      default ->
          reader.getType() == FieldDescriptor.Type.ENUM
              ? symbol(writer, reader.getEnumType())
              : integer(writer.getType(), type);
    };
  }

  private @Nullable ElementReader delimited(Kind wanted, boolean kept) {
    if (wanted == Kind.BYTES) {
      return (in, all, from, to, out) -> out.addObject(bytes(in, all[to - 1]));
    }
    if (wanted != Kind.STRING) {
      return null;
    }
    if (kept) {
      return (in, all, from, to, out) -> out.addObject(text(in, all[to - 1]));
    }
    return (in, all, from, to, out) -> {
      limits.checkText(in.bytes(), ProtoInput.start(all[to - 1]), ProtoInput.length(all[to - 1]));
      out.addNull();
    };
  }

  String text(ProtoInput in, long range) {
    return limits.text(in.bytes(), ProtoInput.start(range), ProtoInput.length(range));
  }

  static byte[] bytes(ProtoInput in, long range) {
    int start = ProtoInput.start(range);
    return Arrays.copyOfRange(in.bytes(), start, start + ProtoInput.length(range));
  }

  /**
   * The source's name for a number, so that a renamed symbol stays one group; else the writer's, or
   * the number.
   */
  private static ElementReader symbol(FieldDescriptor writer, EnumDescriptor own) {
    Map<Long, String> names = new HashMap<>();
    own.getValues().forEach(value -> names.putIfAbsent((long) value.getNumber(), value.getName()));
    if (writer.getType() == FieldDescriptor.Type.ENUM) {
      writer
          .getEnumType()
          .getValues()
          .forEach(value -> names.putIfAbsent((long) value.getNumber(), value.getName()));
    }
    LongUnaryOperator number = number(writer.getType());
    return (in, all, from, to, out) -> {
      long value = number.applyAsLong(all[to - 1]);
      String name = names.get(value);
      out.addObject(name != null ? name : Long.toString(value));
    };
  }

  private @Nullable ElementReader integer(FieldDescriptor.Type written, SqlType type) {
    LongUnaryOperator number = number(written);
    boolean unsigned =
        written == FieldDescriptor.Type.UINT64 || written == FieldDescriptor.Type.FIXED64;
    if (type.equals(ProtoTypes.UNSIGNED_64)) {
      return (in, all, from, to, out) -> {
        long value = number.applyAsLong(all[to - 1]);
        out.addObject(
            limits.decimal(
                unsigned && value < 0
                    ? new BigDecimal(UnsignedLong.fromLongBits(value).bigIntegerValue())
                    : BigDecimal.valueOf(value),
                type));
      };
    }
    if (!type.isInteger()) {
      return null;
    }
    long least = unsigned ? 0 : Limits.least(type);
    long greatest = Limits.greatest(type);
    return (in, all, from, to, out) -> {
      long value = number.applyAsLong(all[to - 1]);
      if (value < least || value > greatest) {
        throw Limits.outOfRange(unsigned ? Long.toUnsignedString(value) : value, type);
      }
      out.addLong(value);
    };
  }

  private static LongUnaryOperator number(FieldDescriptor.Type written) {
    return switch (written) {
      case SINT32, SINT64 -> CodedInputStream::decodeZigZag64;
      case FIXED32 -> bits -> Integer.toUnsignedLong((int) bits);
      // Some writers give a negative int32 only its own 32 bits.
      case INT32, ENUM -> bits -> bits >>> Integer.SIZE == 0 ? (int) bits : bits;
      default -> bits -> bits;
    };
  }
}
