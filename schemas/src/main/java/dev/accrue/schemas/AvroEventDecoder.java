package dev.accrue.schemas;

import com.google.common.primitives.Ints;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.schemas.avro.AvroInput;
import dev.accrue.schemas.avro.AvroResolver;
import dev.accrue.schemas.avro.RowReader;
import dev.accrue.schemas.registry.RegisteredSchema;
import dev.accrue.schemas.registry.SchemaRegistry;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import dev.accrue.schemas.value.RowBuffer;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Avro events in either of Confluent's framings, each read by the schema that wrote it. */
final class AvroEventDecoder extends RecordDecoder {
  /** A registry's follower learns of a new schema a moment after its leader. */
  private static final RetryPolicy<Optional<RegisteredSchema>> UNTIL_KNOWN =
      RetryPolicy.<Optional<RegisteredSchema>>builder()
          .handleResultIf(found -> found != null && found.isEmpty())
          .abortOn(RuntimeException.class)
          .withBackoff(Duration.ofMillis(100), Duration.ofSeconds(1))
          .withMaxRetries(4)
          .build();

  private static final int MAX_WRITERS = 10_000;

  /** How the events of one schema are read, and what messages call it. */
  private record Writer(String name, RowReader reader) {}

  private final StreamedSource source;
  private final Schema own;
  private final RowBuffer rows;
  private final Limits limits;
  private final Supplier<SchemaRegistry> registry;
  private final AvroInput input = new AvroInput();

  /** By id or GUID. */
  private final Map<Object, Writer> writers = new HashMap<>();

  private int lastId;
  private @Nullable Writer lastWriter;

  AvroEventDecoder(
      StreamedSource source, RowBuffer rows, Limits limits, Supplier<SchemaRegistry> registry) {
    super(rows);
    this.source = source;
    this.own = SourceSchemas.schemaOf(source);
    this.rows = rows;
    this.limits = limits;
    this.registry = registry;
  }

  @Override
  @Nullable String add(byte[] bytes, int offset, int length, byte @Nullable [] header) {
    Writer writer = null;
    try {
      limits.checkEventSize(length);
      int prefix = 0;
      if (header == null) {
        writer = writerNamedBy(bytes, offset, length, false);
        prefix = bytes[offset] == Framing.ID_MAGIC ? Framing.ID_LENGTH : Framing.GUID_LENGTH;
      } else {
        writer = writerNamedBy(header, 0, header.length, true);
      }
      input.reset(bytes, offset + prefix, length - prefix);
      writer.reader.read(input, rows.vectors());
      if (input.remaining() > 0) {
        throw new InvalidValue(input.remaining() + " bytes follow the record's end");
      }
      rows.commit();
      return null;
    } catch (InvalidValue e) {
      rows.rollBack();
      return writer == null ? e.reason() : e.reason() + " (" + writer.name + ")";
    }
  }

  private Writer writerNamedBy(byte[] bytes, int at, int length, boolean inHeader) {
    if (length >= Framing.ID_LENGTH && bytes[at] == Framing.ID_MAGIC) {
      int id = Ints.fromBytes(bytes[at + 1], bytes[at + 2], bytes[at + 3], bytes[at + 4]);
      if (id != lastId || lastWriter == null) {
        lastWriter = byId(id);
        lastId = id;
      }
      return lastWriter;
    }
    if (length >= Framing.GUID_LENGTH && bytes[at] == Framing.GUID_MAGIC) {
      ByteBuffer buffer = ByteBuffer.wrap(bytes, at + 1, Framing.GUID_LENGTH - 1);
      return byGuid(new UUID(buffer.getLong(), buffer.getLong()), inHeader);
    }
    String what = inHeader ? "the " + Framing.VALUE_HEADER + " header" : "the event";
    if (length == 0 || bytes[at] == Framing.ID_MAGIC) {
      throw new InvalidValue(what + " is cut short before its schema id ends");
    }
    throw wrongMagic(what, bytes[at]);
  }

  private Writer byId(int id) {
    if (id <= 0) {
      throw new InvalidValue(id + " can't be a schema id");
    }
    Writer known = writers.get(id);
    return known != null ? known : load(id, () -> registry.get().byId(source.topic(), id));
  }

  private Writer byGuid(UUID guid, boolean inHeader) {
    Writer known = writers.get(guid);
    if (known != null) {
      return known;
    }
    // Serializers put a GUID only in the header. In front of the body an unknown one is far more
    // likely to be damage than a registry's loss.
    if (!inHeader && registry.get().byGuid(guid).isEmpty()) {
      throw wrongMagic("the event", Framing.GUID_MAGIC);
    }
    return load(guid, () -> registry.get().byGuid(guid));
  }

  private Writer load(Object id, Supplier<Optional<RegisteredSchema>> lookUp) {
    boolean lenient = registry.get().deadLettersUnknownIds();
    Optional<RegisteredSchema> found =
        lenient ? lookUp.get() : Failsafe.with(UNTIL_KNOWN).get(lookUp::get);
    String name = "schema " + id;
    if (found.isEmpty()) {
      if (lenient) {
        throw new InvalidValue("the registry doesn't know " + name);
      }
      throw new AccrueException(
              "an event of topic '"
                  + source.topic()
                  + "' was written with "
                  + name
                  + ", which "
                  + registry.get()
                  + " doesn't know")
          .withHelp(
              "check that the producers use this registry; if the event is damaged, set"
                  + " 'on_unknown_id: dead_letter' under schema_registry in accrue.yml");
    }
    if (writers.size() == MAX_WRITERS) {
      writers.clear();
    }
    Writer writer = new Writer(name, plan(found.get()));
    writers.put(id, writer);
    return writer;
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

  private static InvalidValue wrongMagic(String what, byte first) {
    return new InvalidValue(
        String.format(
            Locale.ROOT,
            "%s starts with byte 0x%02x, not the magic byte of Confluent's wire format%s",
            what,
            first,
            first == '{' ? "; for JSON events, give the source 'format: json'" : ""));
  }
}
