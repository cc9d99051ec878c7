package dev.accrue.topology.change;

import dev.accrue.topology.encoding.Format;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import java.util.function.Consumer;

/**
 * Writes the changes that one pack made as a <i>unit</i> of one or more records.
 *
 * <p>A record is a run of sections, each led by a tag. {@code CELLS} has a shuffle key and cells of
 * that key, both as chunks. {@code END} closes the unit, with its progress and set-aside events.
 */
public final class ChangeWriter {
  static final int CELLS = 0;
  static final int END = 1;

  private final Consumer<byte[]> records;
  private final Sink record = Format.begin(new Sink());

  public ChangeWriter(Consumer<byte[]> records) {
    this.records = records;
  }

  public void addCells(Slice shuffleKey, Slice cells) {
    if (record.size() > 1 && record.size() + cells.length() > Format.FULL_RECORD_BYTES) {
      send();
    }
    record.writeByte(CELLS);
    record.writeChunk(shuffleKey);
    record.writeChunk(cells);
  }

  public void end(Progress progress, Slice setAside) {
    record.writeByte(END);
    progress.write(record);
    record.write(setAside);
    send();
  }

  private void send() {
    records.accept(record.take());
    Format.begin(record);
  }
}
