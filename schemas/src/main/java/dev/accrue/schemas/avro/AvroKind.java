package dev.accrue.schemas.avro;

import dev.accrue.compiler.type.SqlType;
import java.util.Locale;
import org.apache.avro.LogicalType;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** What an Avro value means: its logical type if it has a valid one, or else its plain type. */
enum AvroKind {
  NULL(SqlType.STRING),
  BOOLEAN(SqlType.BOOLEAN),
  INT(SqlType.INT32),
  LONG(SqlType.INT64),
  FLOAT(SqlType.FLOAT32),
  DOUBLE(SqlType.FLOAT64),
  STRING(SqlType.STRING),
  ENUM(SqlType.STRING),
  BYTES(SqlType.BYTES),
  FIXED(SqlType.BYTES),
  UUID(SqlType.STRING),
  DECIMAL(null),
  /** Each value has its own scale; the column's is one that every warehouse has. */
  BIG_DECIMAL(SqlType.decimal(38, 9)),
  DATE(SqlType.DATE),
  TIME_MILLIS(SqlType.TIME),
  TIME_MICROS(SqlType.TIME),
  TIMESTAMP_MILLIS(SqlType.TIMESTAMP),
  TIMESTAMP_MICROS(SqlType.TIMESTAMP),
  TIMESTAMP_NANOS(SqlType.TIMESTAMP),
  LOCAL_TIMESTAMP_MILLIS(SqlType.DATETIME),
  LOCAL_TIMESTAMP_MICROS(SqlType.DATETIME),
  LOCAL_TIMESTAMP_NANOS(SqlType.DATETIME),
  DURATION(AvroTypes.DURATION),
  RECORD(null),
  ARRAY(null),
  MAP(null),
  UNION(null);

  @SuppressWarnings("ImmutableEnumChecker") // SqlType copies its list.
  private final @Nullable SqlType type;

  AvroKind(@Nullable SqlType type) {
    this.type = type;
  }

  static AvroKind of(Schema schema) {
    LogicalType logical = schema.getLogicalType();
    if (logical != null) {
      for (AvroKind kind : values()) {
        if (kind.toString().equals(logical.getName())) {
          // A UUID in a string is read as the text that it is.
          return kind == UUID && schema.getType() == Schema.Type.STRING ? STRING : kind;
        }
      }
    }
    return valueOf(schema.getType().name());
  }

  /** The column type, where the kind alone decides it. */
  @Nullable SqlType type() {
    return type;
  }

  boolean inMillis() {
    return name().endsWith("_MILLIS");
  }

  boolean inNanos() {
    return name().endsWith("_NANOS");
  }

  /** As a schema spells it. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
