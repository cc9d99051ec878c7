package dev.accrue.schemas;

import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.avro.AvroInput;
import dev.accrue.schemas.avro.RowReader;
import dev.accrue.schemas.registry.RegisteredSchema;
import dev.accrue.schemas.value.InvalidValue;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Avro in either of Confluent's framings, each read by the schema that wrote it. */
final class AvroFormat {
  private final AvroInput input = new AvroInput();
  private final WriterSchemas<RowReader> writers;

  AvroFormat(WriterSchemas.Lookup lookup, Function<Schema, RowReader> planner) {
    writers =
        new WriterSchemas<>(
            lookup,
            written -> {
              if (written instanceof RegisteredSchema.Avro avro) {
                return planner.apply(avro.schema());
              }
              return (in, out) -> {
                throw new InvalidValue("its schema " + written.whyNot("Avro"));
              };
            });
  }

  /** The format of a source's values, which {@code planner} reads into its columns. */
  static ValueFormat ofValues(
      WriterSchemas.Lookup lookup, Schema own, Function<Schema, RowReader> planner) {
    AvroFormat avro = new AvroFormat(lookup, planner);
    RowReader ownReader = planner.apply(own);
    return new ValueFormat() {
      @Override
      public boolean read(ConsumerRecord<byte[], byte[]> record, byte[] event, Vector[] out) {
        avro.read(record, event, out);
        return true;
      }

      @Override
      public void readOwn(byte[] body, Vector[] out) {
        avro.readBody(ownReader, body, 0, out);
      }
    };
  }

  void read(ConsumerRecord<byte[], byte[]> record, byte[] bytes, Vector[] out) {
    byte[] header = writers.header(record);
    WriterSchemas.Writer<RowReader> writer =
        writers.find(record, header == null ? bytes : header, header != null);
    try {
      readBody(writer.plan(), bytes, header == null ? Framing.length(bytes) : 0, out);
    } catch (InvalidValue e) {
      throw writer.blame(e);
    }
  }

  private void readBody(RowReader reader, byte[] bytes, int offset, Vector[] out) {
    input.reset(bytes, offset, bytes.length - offset);
    reader.read(input, out);
    if (input.remaining() > 0) {
      throw new InvalidValue(input.remaining() + " bytes follow the record's end");
    }
  }
}
