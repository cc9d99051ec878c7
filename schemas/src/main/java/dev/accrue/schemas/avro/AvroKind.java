package dev.accrue.schemas.avro;

import dev.accrue.compiler.source.EpochUnit;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.schemas.value.ConnectType;
import dev.accrue.schemas.value.Limits;
import java.util.Arrays;
import java.util.List;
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
  BIG_DECIMAL(Limits.ANY_DECIMAL),
  /** Debezium's record of a scale and a value. */
  VARIABLE_DECIMAL(Limits.ANY_DECIMAL),
  DATE(SqlType.DATE),
  TIME_MILLIS(SqlType.TIME),
  TIME_MICROS(SqlType.TIME),
  TIME_NANOS(SqlType.TIME),
  TIMESTAMP_MILLIS(SqlType.TIMESTAMP),
  TIMESTAMP_MICROS(SqlType.TIMESTAMP),
  TIMESTAMP_NANOS(SqlType.TIMESTAMP),
  LOCAL_TIMESTAMP_MILLIS(SqlType.DATETIME),
  LOCAL_TIMESTAMP_MICROS(SqlType.DATETIME),
  LOCAL_TIMESTAMP_NANOS(SqlType.DATETIME),
  DATE_TEXT(SqlType.DATE),
  TIME_TEXT(SqlType.TIME),
  TIMESTAMP_TEXT(SqlType.TIMESTAMP),
  LOCAL_TIMESTAMP_TEXT(SqlType.DATETIME),
  JSON_TEXT(SqlType.JSON),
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
    AvroKind named = schema.getLogicalType() == null ? connectKind(schema) : null;
    return named != null ? named : declared(schema);
  }

  /** The kind that a Kafka Connect name gives, if the plain type is the one that goes with it. */
  private static @Nullable AvroKind connectKind(Schema schema) {
    String name = schema.getProp("connect.name");
    ConnectType named = ConnectType.of(name);
    if (named == null) {
      return null;
    }
    if (ConnectType.VARIABLE_DECIMAL.equals(name)) {
      return schema.getType() == Schema.Type.RECORD
              && schema.getFields().stream()
                  .map(field -> field.schema().getType())
                  .toList()
                  .equals(List.of(Schema.Type.INT, Schema.Type.BYTES))
          ? VARIABLE_DECIMAL
          : null;
    }
    EpochUnit unit = named.unit();
    boolean fits =
        unit == null
            ? schema.getType() == Schema.Type.STRING
            : schema.getType() == Schema.Type.INT || schema.getType() == Schema.Type.LONG;
    return Arrays.stream(values())
        .filter(kind -> fits && named.type().equals(kind.type))
        .filter(kind -> unit == null ? kind.inText() : unit == kind.unit())
        .findFirst()
        .orElse(null);
  }

  /** What Avro alone makes of the schema. */
  static AvroKind declared(Schema schema) {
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

  /** Null unless the value counts time. */
  @Nullable EpochUnit unit() {
    if (this == DATE || name().endsWith("_MICROS")) {
      return this == DATE ? EpochUnit.DAYS : EpochUnit.MICROSECONDS;
    }
    return inMillis() ? EpochUnit.MILLISECONDS : inNanos() ? EpochUnit.NANOSECONDS : null;
  }

  boolean inText() {
    return name().endsWith("_TEXT");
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
