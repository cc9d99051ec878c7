package dev.accrue.schemas;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.schemas.avro.AvroInput;
import dev.accrue.schemas.avro.AvroResolver;
import dev.accrue.schemas.avro.RowReader;
import dev.accrue.schemas.registry.RegisteredSchema;
import dev.accrue.schemas.registry.SchemaRegistry;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import dev.accrue.schemas.value.RowBuffer;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Avro events in either of Confluent's framings, each read by the schema that wrote it. */
final class AvroEventDecoder extends RecordDecoder {
  private final Schema own;
  private final RowBuffer rows;
  private final Limits limits;
  private final AvroInput input = new AvroInput();
  private final WriterSchemas<RowReader> writers;

  AvroEventDecoder(
      StreamedSource source,
      RowBuffer rows,
      Limits limits,
      Supplier<SchemaRegistry> registry,
      UnknownSchemas unknown) {
    super(rows);
    this.own = SourceSchemas.schemaOf(source);
    this.rows = rows;
    this.limits = limits;
    writers = new WriterSchemas<>(Framing.VALUE_HEADER, registry, unknown, this::plan);
  }

  @Override
  @Nullable String add(ConsumerRecord<byte[], byte[]> record, byte[] bytes) {
    WriterSchemas.Writer<RowReader> writer = null;
    try {
      limits.checkEventSize(bytes.length);
      byte[] header = writers.header(record);
      writer = writers.find(record, header == null ? bytes : header, header != null);
      int prefix = header == null ? Framing.length(bytes) : 0;
      input.reset(bytes, prefix, bytes.length - prefix);
      writer.plan().read(input, rows.vectors());
      if (input.remaining() > 0) {
        throw new InvalidValue(input.remaining() + " bytes follow the record's end");
      }
      rows.commit();
      return null;
    } catch (InvalidValue e) {
      rows.rollBack();
      return (writer == null ? e : writer.blame(e)).reason();
    }
  }

  private RowReader plan(RegisteredSchema written) {
    if (written instanceof RegisteredSchema.Avro avro) {
      return new AvroResolver(limits).rows(avro.schema(), own, rows);
    }
    String reason = "its schema " + ((RegisteredSchema.Unusable) written).reason();
    return (in, out) -> {
      throw new InvalidValue(reason);
    };
  }
}
