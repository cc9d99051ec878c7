package dev.accrue.schemas;

import com.google.protobuf.Descriptors.Descriptor;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.protobuf.MessageIndexes;
import dev.accrue.schemas.protobuf.ProtoInput;
import dev.accrue.schemas.protobuf.ProtoResolver.RowReader;
import dev.accrue.schemas.registry.RegisteredSchema;
import dev.accrue.schemas.value.InvalidValue;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Protobuf in either of Confluent's framings, each read by the message that wrote it. */
final class ProtobufFormat {
  /** A registered schema, and a reader for each of its messages that has come. */
  private record File(RegisteredSchema schema, Map<Descriptor, RowReader> readers) {}

  private final ProtoInput input = new ProtoInput();
  private final WriterSchemas<File> writers;
  private final Function<Descriptor, RowReader> planner;

  ProtobufFormat(WriterSchemas.Lookup lookup, Function<Descriptor, RowReader> planner) {
    this.planner = planner;
    writers = new WriterSchemas<>(lookup, schema -> new File(schema, new HashMap<>()));
  }

  /**
   * The format of a source's values. Almost any bytes parse as Protobuf, so those without a frame
   * are read only if the source says that there is none.
   */
  static ValueFormat ofValues(
      WriterSchemas.Lookup lookup,
      Descriptor own,
      boolean framed,
      Function<Descriptor, RowReader> planner) {
    ProtobufFormat protobuf = new ProtobufFormat(lookup, planner);
    RowReader ownReader = planner.apply(own);
    return new ValueFormat() {
      @Override
      public boolean read(ConsumerRecord<byte[], byte[]> record, byte[] event, Vector[] out) {
        boolean prefixed =
            event.length > 0 && (event[0] == Framing.ID_MAGIC || event[0] == Framing.GUID_MAGIC);
        if (framed && (prefixed || protobuf.writers.header(record) != null)) {
          protobuf.read(record, event, out);
        } else if (framed) {
          throw new InvalidValue(
              "the event has no schema id; for plain Protobuf, give the source 'framing: none'");
        } else if (prefixed) {
          throw new InvalidValue(
              "the event starts with a schema id, but the source has 'framing: none'");
        } else {
          readOwn(event, out);
        }
        return true;
      }

      @Override
      public void readOwn(byte[] body, Vector[] out) {
        protobuf.input.reset(body, 0);
        ownReader.read(protobuf.input, out);
      }
    };
  }

  void read(ConsumerRecord<byte[], byte[]> record, byte[] bytes, Vector[] out) {
    byte[] header = writers.header(record);
    byte[] frame = header == null ? bytes : header;
    WriterSchemas.Writer<File> writer = writers.find(record, frame, header != null);
    try {
      if (!(writer.plan().schema instanceof RegisteredSchema.Protobuf protobuf)) {
        throw new InvalidValue("its schema " + writer.plan().schema.whyNot("Protobuf"));
      }
      MessageIndexes indexes = MessageIndexes.read(protobuf.file(), frame, Framing.length(frame));
      input.reset(bytes, header == null ? indexes.end() : 0);
      writer.plan().readers.computeIfAbsent(indexes.message(), planner).read(input, out);
    } catch (InvalidValue e) {
      throw writer.blame(e);
    }
  }
}
