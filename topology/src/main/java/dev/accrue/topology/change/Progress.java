package dev.accrue.topology.change;

import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import java.util.OptionalLong;

/**
 * How far a reducer has come in one source partition.
 *
 * @param previousOffset the {@code nextOffset} of this reducer's unit before, or for its first one
 *     where the generation began. Any other value at a reader means that units were lost. It is
 *     empty in format 1, and in the first unit for a partition of a generation made in that format
 * @param nextOffset all events before it are counted
 * @param highestOffset and none from this one on. It is higher only while rows are between steps
 */
public record Progress(
    int sourcePartition, OptionalLong previousOffset, long nextOffset, long highestOffset) {
  void write(Sink sink) {
    sink.writeUnsigned(sourcePartition);
    sink.writeUnsigned(nextOffset);
    sink.writeSigned(previousOffset.orElse(-1));
    sink.writeUnsigned(highestOffset - nextOffset);
  }

  static Progress read(Slice bytes, boolean isFirstVersion) {
    int partition = bytes.readInt();
    long next = bytes.readUnsigned();
    long previous = isFirstVersion ? -1 : bytes.readSigned();
    return new Progress(
        partition,
        previous < 0 ? OptionalLong.empty() : OptionalLong.of(previous),
        next,
        isFirstVersion ? next : next + bytes.readUnsigned());
  }
}
