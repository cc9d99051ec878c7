package dev.accrue.engine.file;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.schemas.EventEncoder;
import dev.accrue.schemas.avro.AvroInput;
import dev.accrue.schemas.avro.AvroResolver;
import dev.accrue.schemas.avro.AvroTypes;
import dev.accrue.schemas.avro.RowReader;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.RowBuffer;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.avro.InvalidNumberEncodingException;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/** An Avro container file, whose records are resolved against the source as its events are. */
final class AvroEvents implements EventFile {
  static final String MAGIC = "Obj\1";

  private final String name;
  private final EventEncoder encoder;
  private final DataFileReader<?> file;
  private final RowBuffer row;
  private final RowReader reader;
  private final boolean sameSchema;
  private final long length;
  private final AvroInput input = new AvroInput();
  private ByteBuffer block = ByteBuffer.allocate(0);
  private long leftInBlock;
  private long record;

  AvroEvents(Path path, String name, EventEncoder encoder) throws IOException {
    this.name = name;
    this.encoder = encoder;
    length = Files.size(path);
    file = open(path, name);
    Schema writer = file.getSchema();
    Schema own = encoder.schema();
    sameSchema = own != null && writer.toString().equals(own.toString());
    if (own != null && AvroTypes.isRecord(writer) && AvroTypes.isRecord(own)) {
      // The user has said that this file is for this source, whatever its record is called.
      writer.addAlias(own.getName());
    }
    row = new RowBuffer(encoder.columns(), encoder.columns(), encoder.limits());
    reader = new AvroResolver(encoder.limits()).rows(writer, own, row.columns(), row::keeps);
  }

  static Schema schemaOf(Path path, String name) throws IOException {
    try (DataFileReader<?> file = open(path, name)) {
      return file.getSchema();
    }
  }

  private static DataFileReader<?> open(Path path, String name) throws IOException {
    DataFileReader<?> file;
    try {
      file = new DataFileReader<>(path.toFile(), new GenericDatumReader<>());
    } catch (IOException | RuntimeException e) {
      throw damaged(name, e);
    }
    if (!blocksFill(path, file.previousSync())) {
      file.close();
      throw new AccrueException(
          ErrorCode.INPUT_FILE, Location.of(name), "the Avro file is cut short or damaged");
    }
    return file;
  }

  /**
   * Whether the blocks' sizes add up to the file's. Avro's reader takes a file that ends in
   * mid-block for a shorter one, and allocates whatever size a block claims.
   */
  private static boolean blocksFill(Path path, long firstBlock) throws IOException {
    try (FileChannel raw = FileChannel.open(path)) {
      BinaryDecoder in =
          DecoderFactory.get().directBinaryDecoder(Channels.newInputStream(raw), null);
      for (raw.position(firstBlock); raw.position() < raw.size(); ) {
        long records = in.readLong();
        long size = in.readLong();
        if (records < 0
            || size < 0
            || size > raw.size() - raw.position() - DataFileConstants.SYNC_SIZE) {
          return false;
        }
        raw.position(raw.position() + size + DataFileConstants.SYNC_SIZE);
      }
      return true;
    } catch (EOFException | InvalidNumberEncodingException e) {
      return false;
    }
  }

  @Override
  public byte @Nullable [] next() {
    if (leftInBlock == 0 && !nextBlock()) {
      return null;
    }
    leftInBlock--;
    record++;
    try {
      int start = block.arrayOffset() + block.position();
      input.reset(block.array(), start, block.remaining());
      row.rollBack();
      reader.read(input, row.vectors());
      int size = block.remaining() - input.remaining();
      block.position(block.position() + size);
      if (leftInBlock == 0 && block.hasRemaining()) {
        throw new InvalidValue("its block has bytes left over");
      }
      return sameSchema
          ? encoder.check(Arrays.copyOfRange(block.array(), start, start + size))
          : encoder.encode(Arrays.asList(row.vectors()), 0, column -> true);
    } catch (InvalidValue e) {
      throw new AccrueException(
          ErrorCode.INPUT_FILE, Location.of(name), "record " + record + ": " + e.reason());
    }
  }

  private boolean nextBlock() {
    try {
      if (!file.hasNext()) {
        if (file.tell() < length) {
          throw new IOException("a block is empty or has a wrong size");
        }
        return false;
      }
      block = file.nextBlock();
      leftInBlock = file.getBlockCount();
      return true;
    } catch (IOException | RuntimeException e) {
      throw damaged(name, e);
    }
  }

  private static AccrueException damaged(String name, Exception cause) {
    String why = cause.getMessage() == null ? "it is cut short" : cause.getMessage();
    return new AccrueException(ErrorCode.INPUT_FILE, "can't read the Avro file: " + why, cause)
        .at(Location.of(name));
  }

  @Override
  public long position() throws IOException {
    return file.tell();
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
