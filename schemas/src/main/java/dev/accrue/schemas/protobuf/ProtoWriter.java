package dev.accrue.schemas.protobuf;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.primitives.Ints;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.NullValue;
import com.google.protobuf.Value;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows whose columns are those of {@link ProtoTypes} as Protobuf bodies. NULL sets no field.
 */
public final class ProtoWriter {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Descriptor message;
  private final List<Column> columns;

  public ProtoWriter(Descriptor message) {
    this.message = message;
    this.columns = ProtoTypes.columns(message);
  }

  /**
   * One row's body.
   *
   * @throws InvalidValue if the message can't hold a value exactly
   */
  public byte[] write(List<?> row) {
    return struct(message, columns, row).toByteArray();
  }

  private static Message struct(Descriptor type, List<Column> fields, List<?> values) {
    DynamicMessage.Builder builder = DynamicMessage.newBuilder(type);
    for (FieldDescriptor field : type.getFields()) {
      Object value = values.get(field.getIndex());
      try {
        if (value != null) {
          set(builder, field, fields.get(field.getIndex()).type(), value);
        }
      } catch (InvalidValue e) {
        throw e.in(field.getName());
      } catch (AccrueException e) {
        throw new InvalidValue(e.diagnostic().reason()).in(field.getName());
      }
    }
    return builder.buildPartial();
  }

  private static void set(
      DynamicMessage.Builder builder, FieldDescriptor field, SqlType type, Object value) {
    if (ProtoTypes.isMap(field)) {
      FieldDescriptor keys = field.getMessageType().getFields().get(0);
      FieldDescriptor values = field.getMessageType().getFields().get(1);
      SqlType keyType = ProtoTypes.scalar(keys);
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        builder.addRepeatedField(
            field,
            DynamicMessage.newBuilder(field.getMessageType())
                .setField(
                    keys, element(keys, keyType, ValueText.parse(keyType, (String) entry.getKey())))
                .setField(values, element(values, type.element(), entry.getValue()))
                .buildPartial());
      }
    } else if (field.isRepeated()) {
      ((List<?>) value)
          .forEach(each -> builder.addRepeatedField(field, element(field, type.element(), each)));
    } else if (field.getRealContainingOneof() != null
        && builder.hasOneof(field.getRealContainingOneof())) {
      throw new InvalidValue(
          "another field of the oneof "
              + field.getRealContainingOneof().getName()
              + " has a value too");
    } else {
      builder.setField(field, element(field, type, value));
    }
  }

  private static Object element(FieldDescriptor field, SqlType type, @Nullable Object value) {
    if (value == null) {
      throw new InvalidValue("Protobuf has no null in an array or a map");
    }
    return switch (field.getType()) {
      case INT32, SINT32, SFIXED32 -> ((Long) value).intValue();
      case UINT32, FIXED32 -> {
        if ((Long) value >>> Integer.SIZE != 0) {
          throw new InvalidValue(value + " is out of range for " + ProtoResolver.describe(field));
        }
        yield ((Long) value).intValue();
      }
      case UINT64, FIXED64 -> {
        BigDecimal number = (BigDecimal) value;
        if (number.signum() < 0 || number.toBigInteger().bitLength() > Long.SIZE) {
          throw new InvalidValue(value + " is out of range for " + ProtoResolver.describe(field));
        }
        yield number.longValue();
      }
      case FLOAT -> ((Double) value).floatValue();
      case BYTES -> ByteString.copyFrom((byte[]) value);
      case ENUM -> symbol(field.getEnumType(), (String) value);
      case MESSAGE, GROUP -> message(field.getMessageType(), type, value);
      default -> value;
    };
  }

  private static EnumValueDescriptor symbol(EnumDescriptor type, String text) {
    Integer number = Ints.tryParse(text);
    EnumValueDescriptor symbol =
        number == null
            ? type.findValueByName(text)
            : type.findValueByNumberCreatingIfUnknown(number);
    if (symbol == null) {
      throw new InvalidValue(
          "'"
              + text
              + "' is not one of "
              + type.getValues().stream().map(EnumValueDescriptor::getName).toList());
    }
    return symbol;
  }

  private static Message message(Descriptor message, SqlType type, Object value) {
    WellKnown known = WellKnown.of(message);
    if (known == WellKnown.JSON) {
      return document(message, (String) value);
    }
    if (known != null) {
      DynamicMessage.Builder builder = DynamicMessage.newBuilder(message);
      List<Object> parts = parts(known, message, type, value);
      message.getFields().forEach(field -> builder.setField(field, parts.get(field.getIndex())));
      return builder.buildPartial();
    }
    if (type.kind() != SqlType.Kind.JSON) {
      return struct(message, type.fields(), (List<?>) value);
    }
    // A recursive message is unfolded one level at a time.
    List<Column> fields = message.getFields().isEmpty() ? List.of() : ProtoTypes.columns(message);
    return struct(
        message, fields, (List<?>) ValueText.parse(SqlType.struct(fields), (String) value));
  }

  @SuppressWarnings({"JavaInstantGetSecondsGetNano", "JavaLocalTimeGetNano"})
  private static List<Object> parts(
      WellKnown known, Descriptor message, SqlType type, Object value) {
    if (known == WellKnown.WRAPPER) {
      return List.of(element(message.getFields().get(0), type, value));
    }
    if (value instanceof Instant moment) {
      return List.of(moment.getEpochSecond(), moment.getNano());
    }
    if (value instanceof LocalDate date) {
      return List.of(date.getYear(), date.getMonthValue(), date.getDayOfMonth());
    }
    if (value instanceof LocalTime time) {
      return List.of(time.getHour(), time.getMinute(), time.getSecond(), time.getNano());
    }
    BigDecimal number = (BigDecimal) value;
    return switch (known) {
      case DURATION ->
          List.of(
              number.longValue(), number.remainder(BigDecimal.ONE).movePointRight(9).intValue());
      case TEXT_DECIMAL -> List.of(number.stripTrailingZeros().toPlainString());
      default ->
          List.of(
              ByteString.copyFrom(number.unscaledValue().toByteArray()),
              number.precision(),
              number.scale());
    };
  }

  private static Message document(Descriptor message, String json) {
    try {
      Value value = value(JSON.readTree(json), 0);
      Message part =
          switch (message.getName()) {
            case "Struct" -> value.hasStructValue() ? value.getStructValue() : null;
            case "ListValue" -> value.hasListValue() ? value.getListValue() : null;
            default -> value;
          };
      if (part == null) {
        throw new InvalidValue("the JSON is not a valid " + message.getFullName());
      }
      return DynamicMessage.parseFrom(message, part.toByteString());
    } catch (JsonProcessingException | InvalidProtocolBufferException e) {
      throw Limits.tooDeep();
    }
  }

  private static Value value(JsonNode json, int depth) {
    if (depth > Limits.MAX_DEPTH) {
      throw Limits.tooDeep();
    }
    Value.Builder value = Value.newBuilder();
    if (json.isObject()) {
      var struct = value.getStructValueBuilder();
      json.properties()
          .forEach(field -> struct.putFields(field.getKey(), value(field.getValue(), depth + 1)));
    } else if (json.isArray()) {
      var list = value.getListValueBuilder();
      json.forEach(element -> list.addValues(value(element, depth + 1)));
    } else if (json.isNumber()) {
      value.setNumberValue(json.asDouble());
    } else if (json.isBoolean()) {
      value.setBoolValue(json.asBoolean());
    } else if (json.isTextual()) {
      value.setStringValue(json.asText());
    } else {
      value.setNullValue(NullValue.NULL_VALUE);
    }
    return value.build();
  }
}
