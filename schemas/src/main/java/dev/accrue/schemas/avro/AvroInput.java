package dev.accrue.schemas.avro;

import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.avro.Schema;

/**
 * A cursor over one event's Avro bytes. It believes no length or count: the time and memory that an
 * event can cost are bounded by its size.
 */
public final class AvroInput {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private byte[] bytes = {};
  private int position;
  private int end;

  /** Nulls and empty records take no bytes, so their number needs a bound of its own. */
  private long valuesLeft;

  public void reset(byte[] bytes, int offset, int length) {
    this.bytes = bytes;
    this.position = offset;
    this.end = offset + length;
    this.valuesLeft = Math.min(Limits.MAX_NESTED_VALUES, 10_000 + 16L * length);
  }

  public int remaining() {
    return end - position;
  }

  long readLong() {
    long raw = 0;
    int at = position;
    for (int shift = 0; shift < Long.SIZE; shift += 7) {
      if (at == end) {
        throw cutShort();
      }
      int next = bytes[at++];
      raw |= (long) (next & 0x7f) << shift;
      if (next >= 0 && (shift < 63 || next <= 1)) {
        position = at;
        return (raw >>> 1) ^ -(raw & 1);
      }
    }
    throw new InvalidValue("a number has more than 64 bits");
  }

  int readInt() {
    long value = readLong();
    if (value != (int) value) {
      throw new InvalidValue(value + " is out of range for an Avro int");
    }
    return (int) value;
  }

  /** Which of a union's branches, or of an enum's symbols. */
  int readChoice(int choices) {
    long index = readLong();
    if (index < 0 || index >= choices) {
      throw new InvalidValue(
          "branch or symbol " + index + " is not among the " + choices + " known");
    }
    return (int) index;
  }

  boolean readBoolean() {
    byte value = bytes[advance(1)];
    if (value != 0 && value != 1) {
      throw new InvalidValue(value + " is not a boolean");
    }
    return value == 1;
  }

  float readFloat() {
    return Float.intBitsToFloat((int) INT.get(bytes, advance(Float.BYTES)));
  }

  double readDouble() {
    return Double.longBitsToDouble((long) LONG.get(bytes, advance(Double.BYTES)));
  }

  int readLength() {
    long length = readLong();
    if (length < 0 || length > remaining()) {
      throw new InvalidValue("a length of " + length + " where " + remaining() + " bytes are left");
    }
    return (int) length;
  }

  byte[] readBytes(int length) {
    int start = advance(length);
    return Arrays.copyOfRange(bytes, start, start + length);
  }

  String readString(Limits limits) {
    int length = readLength();
    return limits.text(bytes, advance(length), length);
  }

  /** Passes a string without building it. */
  void checkString(Limits limits) {
    int length = readLength();
    limits.checkText(bytes, advance(length), length);
  }

  /** Calls {@code item} to read each of an array's elements, or of a map's entries. */
  void forEachItem(Runnable item) {
    for (int items = readBlock(); items > 0; items = readBlock()) {
      for (int i = 0; i < items; i++) {
        item.run();
      }
    }
  }

  private int readBlock() {
    long count = readLong();
    if (count < 0) {
      readLength();
    }
    long items = count == Long.MIN_VALUE ? Long.MAX_VALUE : Math.abs(count);
    spend(items);
    return (int) items;
  }

  void spend(long values) {
    if (values > valuesLeft) {
      throw Limits.tooManyValues();
    }
    valuesLeft -= values;
  }

  /** Passes a value that no column takes. */
  void skip(Schema schema, int depth) {
    if (depth > Limits.MAX_DEPTH) {
      throw Limits.tooDeep();
    }
    switch (schema.getType()) {
      case NULL -> {}
      case BOOLEAN -> readBoolean();
      case INT -> readInt();
      case LONG -> readLong();
      case FLOAT -> advance(Float.BYTES);
      case DOUBLE -> advance(Double.BYTES);
      case STRING, BYTES -> advance(readLength());
      case FIXED -> advance(schema.getFixedSize());
      case ENUM -> readChoice(schema.getEnumSymbols().size());
      case UNION -> skip(schema.getTypes().get(readChoice(schema.getTypes().size())), depth);
      case RECORD -> {
        spend(schema.getFields().size());
        for (Schema.Field field : schema.getFields()) {
          skip(field.schema(), depth + 1);
        }
      }
      case ARRAY -> forEachItem(() -> skip(schema.getElementType(), depth + 1));
      case MAP ->
          forEachItem(
              () -> {
                advance(readLength());
                skip(schema.getValueType(), depth + 1);
              });
    }
  }

  private int advance(int length) {
    if (length > remaining()) {
      throw cutShort();
    }
    position += length;
    return position - length;
  }

  private static InvalidValue cutShort() {
    return new InvalidValue("the event is cut short");
  }
}
