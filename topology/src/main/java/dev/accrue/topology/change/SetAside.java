package dev.accrue.topology.change;

import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * A valid event that counts nowhere in a family, because one of its expressions failed on it.
 *
 * @param family the position in the plan of that family; in the others the event counts
 * @param index the event's place in its record
 */
@SuppressWarnings("ArrayRecordComponent") // Bytes on their way to a table; never compared.
public record SetAside(
    int family,
    int partition,
    long offset,
    int index,
    String reason,
    byte @Nullable [] key,
    byte[] value) {
  /** Of a longer key, value or reason only the beginning is kept. */
  private static final int KEPT_BYTES = 1 << 20;

  private static final int KEPT_REASON_BYTES = 16 << 10;

  private static final int BRIEF_REASON = 40;

  public SetAside withoutBytes() {
    return new SetAside(family, partition, offset, index, reason, null, new byte[0]);
  }

  /** For when one record sets thousands of events aside. */
  public SetAside briefly() {
    String brief = reason.substring(0, Math.min(reason.length(), BRIEF_REASON));
    return new SetAside(family, partition, offset, index, brief, null, new byte[0]);
  }

  public void write(Sink sink) {
    sink.writeUnsigned(family);
    sink.writeUnsigned(partition);
    sink.writeUnsigned(offset);
    sink.writeUnsigned(index);
    sink.writeChunk(beginning(reason.getBytes(StandardCharsets.UTF_8), KEPT_REASON_BYTES));
    sink.writeByte(key == null ? 0 : 1);
    if (key != null) {
      sink.writeChunk(beginning(key, KEPT_BYTES));
    }
    sink.writeChunk(beginning(value, KEPT_BYTES));
  }

  public static SetAside read(Slice bytes, boolean isFirstVersion) {
    return new SetAside(
        isFirstVersion ? 0 : bytes.readInt(),
        bytes.readInt(),
        bytes.readUnsigned(),
        isFirstVersion ? 0 : bytes.readInt(),
        bytes.readChunk().toText(),
        bytes.readByte() == 0 ? null : bytes.readChunk().toArray(),
        bytes.readChunk().toArray());
  }

  private static Slice beginning(byte[] bytes, int most) {
    return Slice.of(bytes, 0, Math.min(bytes.length, most));
  }
}
