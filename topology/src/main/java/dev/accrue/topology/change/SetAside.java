package dev.accrue.topology.change;

import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** A valid event that counts nowhere in a family, because one of its expressions failed on it. */
@SuppressWarnings("ArrayRecordComponent") // Bytes on their way to a table; never compared.
public record SetAside(
    int partition, long offset, String reason, byte @Nullable [] key, byte[] value) {
  /** Of a longer key, value or reason only the beginning is kept. */
  private static final int KEPT_BYTES = 1 << 20;

  public void write(Sink sink) {
    sink.writeUnsigned(partition);
    sink.writeUnsigned(offset);
    sink.writeChunk(beginning(reason.getBytes(StandardCharsets.UTF_8)));
    sink.writeByte(key == null ? 0 : 1);
    if (key != null) {
      sink.writeChunk(beginning(key));
    }
    sink.writeChunk(beginning(value));
  }

  static SetAside read(Slice bytes) {
    return new SetAside(
        bytes.readInt(),
        bytes.readUnsigned(),
        bytes.readChunk().toText(),
        bytes.readByte() == 0 ? null : bytes.readChunk().toArray(),
        bytes.readChunk().toArray());
  }

  private static Slice beginning(byte[] bytes) {
    return Slice.of(bytes, 0, Math.min(bytes.length, KEPT_BYTES));
  }
}
