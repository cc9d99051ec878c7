package dev.accrue.schemas.protobuf;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.schemas.value.Limits;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The messages that stand for one value, not for a struct of their fields. */
enum WellKnown {
  TIMESTAMP(SqlType.TIMESTAMP),
  /** In seconds, since not every warehouse can store an interval. */
  DURATION(SqlType.decimal(21, 9)),
  DATE(SqlType.DATE),
  TIME_OF_DAY(SqlType.TIME),
  TEXT_DECIMAL(Limits.ANY_DECIMAL),
  BINARY_DECIMAL(Limits.ANY_DECIMAL),
  /** Struct, Value and ListValue. */
  JSON(SqlType.JSON),
  /** Its type is that of its one field. */
  WRAPPER(SqlType.NULL);

  @SuppressWarnings("ImmutableEnumChecker") // SqlType copies its list.
  private final SqlType type;

  WellKnown(SqlType type) {
    this.type = type;
  }

  /** Null for any other message, and for one that has such a name but other fields. */
  static @Nullable WellKnown of(Descriptor message) {
    String name = message.getFullName();
    if (!name.startsWith("google.") && !name.startsWith("confluent.")) {
      return null;
    }
    String shape =
        message.getFields().stream()
            .map(
                field ->
                    field.getNumber() + (field.isRepeated() ? "*" : "") + field.getType().name())
            .collect(Collectors.joining(" ", name + " ", ""));
    return switch (shape) {
      case "google.protobuf.Timestamp 1INT64 2INT32" -> TIMESTAMP;
      case "google.protobuf.Duration 1INT64 2INT32" -> DURATION;
      case "google.type.Date 1INT32 2INT32 3INT32" -> DATE;
      case "google.type.TimeOfDay 1INT32 2INT32 3INT32 4INT32" -> TIME_OF_DAY;
      case "google.type.Decimal 1STRING" -> TEXT_DECIMAL;
      case "confluent.type.Decimal 1BYTES 2UINT32 3INT32" -> BINARY_DECIMAL;
      default -> {
        if (name.matches("google\\.protobuf\\.(Struct|Value|ListValue)")) {
          yield JSON;
        }
        yield shape.matches("google\\.protobuf\\.\\w+Value 1(?!MESSAGE|GROUP)[A-Z0-9]+")
            ? WRAPPER
            : null;
      }
    };
  }

  /** Null unless the field's values are such messages. */
  static @Nullable WellKnown of(FieldDescriptor field) {
    return ProtoTypes.isMessage(field) ? of(field.getMessageType()) : null;
  }

  SqlType type(Descriptor message) {
    return this == WRAPPER ? ProtoTypes.scalar(message.getFields().get(0)) : type;
  }
}
