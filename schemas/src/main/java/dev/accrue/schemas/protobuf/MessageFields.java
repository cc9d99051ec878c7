package dev.accrue.schemas.protobuf;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.WireFormat;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What one message's bytes say of each field. Fields come in any order and more than once, so all
 * of the message is passed before any is read: the last plain value counts, the parts of a message
 * are merged, and a oneof's member unsets the others.
 */
final class MessageFields {
  /** Numbers below this are looked up in an array. */
  private static final int DENSE_NUMBERS = 256;

  /** A field's occurrences: the bits of numbers, or ranges of the input. */
  static final class Slot {
    final FieldDescriptor field;
    long[] values = new long[1];
    int count;

    private final int wireType;
    private final boolean accumulates;
    private final int oneOf;

    private Slot(FieldDescriptor field) {
      this.field = field;
      wireType = field.getLiteType().getWireType();
      accumulates = field.isRepeated() || ProtoTypes.isMessage(field);
      oneOf =
          field.getRealContainingOneof() == null ? -1 : field.getRealContainingOneof().getIndex();
    }

    /** The value that counts; 0, which is also the empty range, if there is none. */
    long last() {
      return count == 0 ? 0 : values[count - 1];
    }
  }

  private final Descriptor message;
  private final Slot[] slots;
  private final @Nullable Slot[] byNumber;
  private final @Nullable Slot[] chosen;

  MessageFields(Descriptor message) {
    this.message = message;
    slots = message.getFields().stream().map(Slot::new).toArray(Slot[]::new);
    int highest = message.getFields().stream().mapToInt(FieldDescriptor::getNumber).max().orElse(0);
    byNumber = new Slot[Math.min(highest + 1, DENSE_NUMBERS)];
    for (Slot slot : slots) {
      if (slot.field.getNumber() < byNumber.length) {
        byNumber[slot.field.getNumber()] = slot;
      }
    }
    chosen = new Slot[message.getOneofs().size()];
  }

  /** By the field's position in its message. */
  Slot slot(int index) {
    return slots[index];
  }

  /** Reads the message that these ranges make together. */
  void scan(ProtoInput in, long[] ranges, int from, int to) {
    for (Slot slot : slots) {
      slot.count = 0;
    }
    for (int i = from; i < to; i++) {
      scan(in, ProtoInput.start(ranges[i]), ProtoInput.length(ranges[i]));
    }
  }

  private void scan(ProtoInput in, int start, int length) {
    CodedInputStream bytes = CodedInputStream.newInstance(in.bytes(), start, length);
    Slot slot = null;
    try {
      for (int tag; (tag = bytes.readTag()) != 0; slot = null) {
        slot = find(WireFormat.getTagFieldNumber(tag));
        if (slot != null) {
          scanField(in, bytes, start, slot, tag);
        } else if (!bytes.skipField(tag)) {
          throw new InvalidValue("a group ends that never began");
        }
      }
    } catch (IOException e) {
      InvalidValue problem = explain(e);
      throw slot == null ? problem : problem.in(slot.field.getName());
    } catch (InvalidValue e) {
      throw slot == null ? e : e.in(slot.field.getName());
    }
  }

  /** The library's own messages suggest what a programmer might have done wrong. */
  static InvalidValue explain(IOException failure) {
    String message = String.valueOf(failure.getMessage());
    if (message.contains("too many levels")) {
      return Limits.tooDeep();
    }
    return new InvalidValue(
        message.contains("ended unexpectedly")
            ? "the event is cut short"
            : "not valid Protobuf: " + message);
  }

  private @Nullable Slot find(int number) {
    if (number < byNumber.length) {
      return byNumber[number];
    }
    FieldDescriptor field = message.findFieldByNumber(number);
    return field == null ? null : slots[field.getIndex()];
  }

  private void scanField(ProtoInput in, CodedInputStream bytes, int start, Slot slot, int tag)
      throws IOException {
    int wireType = WireFormat.getTagWireType(tag);
    if (wireType == slot.wireType) {
      add(in, slot, value(bytes, start, tag));
    } else if (wireType == WireFormat.WIRETYPE_LENGTH_DELIMITED && slot.field.isPackable()) {
      int outer = bytes.pushLimit(bytes.readRawVarint32());
      while (bytes.getBytesUntilLimit() > 0) {
        add(in, slot, value(bytes, start, slot.wireType));
      }
      bytes.popLimit(outer);
    } else {
      // Generated code would pass it over, and give the default as if nothing had been sent.
      throw new InvalidValue(
          "it is not encoded as the schema's " + ProtoResolver.describe(slot.field));
    }
  }

  private static long value(CodedInputStream bytes, int start, int tag) throws IOException {
    return switch (WireFormat.getTagWireType(tag)) {
      case WireFormat.WIRETYPE_VARINT -> bytes.readRawVarint64();
      case WireFormat.WIRETYPE_FIXED64 -> bytes.readRawLittleEndian64();
      case WireFormat.WIRETYPE_FIXED32 -> bytes.readRawLittleEndian32();
      case WireFormat.WIRETYPE_LENGTH_DELIMITED -> {
        int length = bytes.readRawVarint32();
        int at = start + bytes.getTotalBytesRead();
        bytes.skipRawBytes(length);
        yield ProtoInput.range(at, length);
      }
      default -> group(bytes, start, tag);
    };
  }

  private static long group(CodedInputStream bytes, int start, int tag) throws IOException {
    int from = bytes.getTotalBytesRead();
    while (true) {
      int to = bytes.getTotalBytesRead();
      int inner = bytes.readTag();
      if (inner == 0 || WireFormat.getTagWireType(inner) == WireFormat.WIRETYPE_END_GROUP) {
        if (WireFormat.getTagFieldNumber(inner) != WireFormat.getTagFieldNumber(tag)) {
          throw new InvalidValue("a group doesn't end");
        }
        return ProtoInput.range(start + from, to - from);
      }
      bytes.skipField(inner);
    }
  }

  private void add(ProtoInput in, Slot slot, long value) {
    if (slot.oneOf >= 0) {
      Slot rival = chosen[slot.oneOf];
      if (rival != null && !rival.equals(slot)) {
        rival.count = 0;
      }
      chosen[slot.oneOf] = slot;
    }
    if (!slot.accumulates) {
      slot.count = 0;
    } else {
      in.spend(1);
      if (slot.count == slot.values.length) {
        slot.values = Arrays.copyOf(slot.values, slot.count * 2);
      }
    }
    slot.values[slot.count++] = value;
  }
}
