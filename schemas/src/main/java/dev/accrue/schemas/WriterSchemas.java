package dev.accrue.schemas;

import com.google.common.primitives.Ints;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.schemas.registry.RegisteredSchema;
import dev.accrue.schemas.registry.SchemaRegistry;
import dev.accrue.schemas.value.InvalidValue;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Finds the schema that a key or value names in either of Confluent's framings, and keeps a plan of
 * type {@code T} for reading what it wrote. For one thread.
 */
final class WriterSchemas<T> {
  /** A registry's follower learns of a new schema a moment after its leader. */
  private static final RetryPolicy<Optional<RegisteredSchema>> UNTIL_KNOWN =
      RetryPolicy.<Optional<RegisteredSchema>>builder()
          .handleResultIf(found -> found != null && found.isEmpty())
          .abortOn(RuntimeException.class)
          .withBackoff(Duration.ofMillis(100), Duration.ofSeconds(1))
          .withMaxRetries(4)
          .build();

  private static final int MAX_WRITERS = 10_000;

  /** A schema's id or GUID, and its plan. */
  record Writer<T>(String id, T plan) {
    /** The same problem, with the schema that it arose under. */
    InvalidValue blame(InvalidValue problem) {
      return new InvalidValue(problem.reason() + " (schema " + id + ")");
    }
  }

  /** Where the schemas of a source's keys, or of its values, are found. */
  record Lookup(boolean ofKeys, Supplier<SchemaRegistry> registry, UnknownSchemas unknown) {}

  private final boolean ofKeys;
  private final String headerName;
  private final Supplier<SchemaRegistry> registry;
  private final UnknownSchemas unknown;
  private final Function<RegisteredSchema, T> planner;

  /** By id or GUID. */
  private final Map<Object, Writer<T>> writers = new HashMap<>();

  private int lastId;
  private @Nullable Writer<T> lastWriter;

  WriterSchemas(Lookup lookup, Function<RegisteredSchema, T> planner) {
    this.ofKeys = lookup.ofKeys;
    this.headerName = ofKeys ? Framing.KEY_HEADER : Framing.VALUE_HEADER;
    this.registry = lookup.registry;
    this.unknown = lookup.unknown;
    this.planner = planner;
  }

  /** The header that names the schema; null if that is left to the bytes' prefix. */
  byte @Nullable [] header(ConsumerRecord<byte[], byte[]> record) {
    Header header = record.headers().lastHeader(headerName);
    return header == null ? null : header.value();
  }

  /** The writer that the start of {@code bytes}, a header or else a body, names. */
  Writer<T> find(ConsumerRecord<byte[], byte[]> record, byte[] bytes, boolean inHeader) {
    if (bytes.length >= Framing.ID_LENGTH && bytes[0] == Framing.ID_MAGIC) {
      int id = Ints.fromBytes(bytes[1], bytes[2], bytes[3], bytes[4]);
      return id == lastId && lastWriter != null ? lastWriter : byId(record, id);
    }
    if (bytes.length >= Framing.GUID_LENGTH && bytes[0] == Framing.GUID_MAGIC) {
      ByteBuffer buffer = ByteBuffer.wrap(bytes, 1, Framing.GUID_LENGTH - 1);
      return byGuid(record, new UUID(buffer.getLong(), buffer.getLong()), inHeader);
    }
    String what = inHeader ? "the " + headerName + " header" : ofKeys ? "it" : "the event";
    if (bytes.length == 0 || bytes[0] == Framing.ID_MAGIC) {
      throw new InvalidValue(what + " is cut short before its schema id ends");
    }
    throw wrongMagic(what, bytes[0]);
  }

  private Writer<T> byId(ConsumerRecord<byte[], byte[]> record, int id) {
    if (id <= 0) {
      throw new InvalidValue(id + " can't be a schema id");
    }
    Writer<T> writer =
        byKey(
            record,
            id,
            () -> registry.get().byId(record.topic() + (ofKeys ? "-key" : "-value"), id));
    if (!registry.get().deadLettersUnknownIds()) {
      lastId = id;
      lastWriter = writer;
    }
    return writer;
  }

  private Writer<T> byGuid(ConsumerRecord<byte[], byte[]> record, UUID guid, boolean inHeader) {
    Supplier<Optional<RegisteredSchema>> lookUp = () -> registry.get().byGuid(guid);
    if (inHeader) {
      return byKey(record, guid, lookUp);
    }
    // Serializers put a GUID only in the header. In front of the body an unknown one is far more
    // likely to be damage than a registry's loss.
    return unlessDeadLetter(record, guid, lookUp)
        .orElseThrow(() -> wrongMagic("the event", Framing.GUID_MAGIC));
  }

  private Writer<T> byKey(
      ConsumerRecord<byte[], byte[]> record,
      Object id,
      Supplier<Optional<RegisteredSchema>> lookUp) {
    if (registry.get().deadLettersUnknownIds()) {
      return unlessDeadLetter(record, id, lookUp)
          .orElseThrow(() -> new InvalidValue("the registry doesn't know schema " + id));
    }
    return load(id, () -> Failsafe.with(UNTIL_KNOWN).get(lookUp::get))
        .orElseThrow(
            () ->
                new AccrueException(ErrorCode.UNKNOWN_SCHEMA_ID, notKnown(record, id))
                    .withHelp(
                        "check that the producers use this registry; if the event is damaged, set"
                            + " 'on_unknown_id: dead_letter' under schema_registry in accrue.yml"));
  }

  private Optional<Writer<T>> unlessDeadLetter(
      ConsumerRecord<byte[], byte[]> record,
      Object id,
      Supplier<Optional<RegisteredSchema>> lookUp) {
    Writer<T> known = writers.get(id);
    String name = known == null ? id.toString() : known.id;
    if (unknown.isDeadLetter(
        name,
        () -> known != null || load(id, lookUp).isPresent(),
        record.partition(),
        record.offset())) {
      return Optional.empty();
    }
    return Optional.of(
        load(id, lookUp).orElseThrow(() -> new OutageException(notKnown(record, id), null)));
  }

  private Optional<Writer<T>> load(Object id, Supplier<Optional<RegisteredSchema>> lookUp) {
    Writer<T> known = writers.get(id);
    if (known != null) {
      return Optional.of(known);
    }
    if (writers.size() == MAX_WRITERS) {
      writers.clear();
    }
    Optional<Writer<T>> found =
        lookUp.get().map(schema -> new Writer<>(id.toString(), planner.apply(schema)));
    found.ifPresent(writer -> writers.put(id, writer));
    return found;
  }

  private String notKnown(ConsumerRecord<byte[], byte[]> record, Object id) {
    return "an event of topic '"
        + record.topic()
        + "' was written with schema "
        + id
        + ", which "
        + registry.get()
        + " doesn't know";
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
