package dev.accrue.compiler.source;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * How a source's records are read, beyond its format and columns.
 *
 * @param revision of the rules that are the same for all sources, such as which spellings of a time
 *     count
 * @param schema the source's own schema, unless that is Avro's: Protobuf's descriptors, or the
 *     logical types in a JSON Schema
 * @param subject where the schema is registered, if not under the topic's name
 * @param origins by column, for those that aren't simply the value's field of that name
 * @param keyFormat null for text where a column takes the whole key, and else the value's format
 * @param framed false for Protobuf whose producers use no registry
 * @param jsonb whether JSON values are PostgreSQL's, which forget how they were spelt
 * @param topicPattern a regular expression for the names of the topics, if they aren't listed
 */
public record Decoding(
    int revision,
    @Nullable String schema,
    @Nullable String subject,
    Map<String, Origin> origins,
    @Nullable KeyFormat keyFormat,
    Tombstones tombstones,
    boolean framed,
    boolean jsonb,
    @Nullable String topicPattern) {
  public static final int REVISION = 2;

  /** That of a source which release 0.1 stored. */
  public static final Decoding FIRST =
      new Decoding(1, null, null, Map.of(), null, Tombstones.DEAD_LETTER, true, false, null);

  /** Tells Jackson to leave {@link #FIRST} out, so that such a source is stored as it was. */
  public static final class AsReleased {
    @Override
    @SuppressWarnings({"EqualsDoesntCheckParameterClass", "EqualsHashCode"})
    public boolean equals(@Nullable Object other) {
      return FIRST.equals(other);
    }
  }

  public enum KeyFormat {
    TEXT,
    /** A big-endian number, as Kafka's serializers of numbers write it. */
    BINARY,
    JSON,
    AVRO,
    PROTOBUF
  }

  /** What a record without a value is. */
  public enum Tombstones {
    DEAD_LETTER,
    IGNORE,
    /** An event in which every column of the value is NULL. */
    EVENT
  }

  public Decoding {
    origins = Collections.unmodifiableSortedMap(new TreeMap<>(origins));
  }

  public Origin origin(String column) {
    return origins.getOrDefault(column, Origin.field(column));
  }
}
