package dev.accrue.schemas.protobuf;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Which of a file's messages an event is. In Confluent's wire format that follows the schema's id:
 * a count and as many positions, from the file inwards, as zigzag numbers. A lone 0 is the first
 * message.
 *
 * @param end where the indexes end in the bytes that held them
 */
public record MessageIndexes(Descriptor message, int end) {
  public static MessageIndexes read(FileDescriptor file, byte[] bytes, int offset) {
    try {
      CodedInputStream in = CodedInputStream.newInstance(bytes, offset, bytes.length - offset);
      int count = in.readSInt32();
      if (count < 0 || count > Limits.MAX_DEPTH) {
        throw new InvalidValue(count + " is no count of message indexes");
      }
      Descriptor message = at(file.getMessageTypes(), count == 0 ? 0 : in.readSInt32());
      for (int i = 1; i < count; i++) {
        message = at(ProtoFiles.declared(message), in.readSInt32());
      }
      return new MessageIndexes(message, offset + in.getTotalBytesRead());
    } catch (IOException e) {
      throw new InvalidValue("the event is cut short before its message indexes end");
    }
  }

  private static Descriptor at(List<Descriptor> messages, int index) {
    if (index < 0 || index >= messages.size()) {
      throw new InvalidValue("the schema has no message at index " + index);
    }
    return messages.get(index);
  }

  public static byte[] of(Descriptor message) {
    List<Integer> indexes = new ArrayList<>();
    for (Descriptor type = message; type != null; type = type.getContainingType()) {
      Descriptor holder = type.getContainingType();
      indexes.add(0, holder == null ? type.getIndex() : ProtoFiles.declared(holder).indexOf(type));
    }
    if (indexes.equals(List.of(0))) {
      return new byte[1];
    }
    indexes.add(0, indexes.size());
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      CodedOutputStream out = CodedOutputStream.newInstance(bytes);
      for (int index : indexes) {
        out.writeSInt32NoTag(index);
      }
      out.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
