package dev.accrue.schemas.protobuf;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.schemas.value.SchemaLimits;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** The columns that a Protobuf message gives: one for each field, in the file's order. */
public final class ProtoTypes {
  static final SqlType UNSIGNED_64 = SqlType.decimal(20, 0);

  private final Deque<Descriptor> enclosing = new ArrayDeque<>();
  private final SchemaLimits limits = new SchemaLimits();

  private ProtoTypes() {}

  public static List<Column> columns(Descriptor message) {
    if (message.getFields().isEmpty()) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA, "the message " + message.getFullName() + " has no fields");
    }
    return new ProtoTypes().struct(message, 0).fields();
  }

  static boolean isMessage(FieldDescriptor field) {
    return field.getJavaType() == FieldDescriptor.JavaType.MESSAGE;
  }

  /** Whether a field is a map. One whose entries aren't a key and a value is only an array. */
  static boolean isMap(FieldDescriptor field) {
    return field.isMapField()
        && field.getMessageType().getFields().size() == 2
        && field.getMessageType().getFields().stream().noneMatch(FieldDescriptor::isRepeated)
        && !isMessage(field.getMessageType().getFields().get(0));
  }

  static SqlType scalar(FieldDescriptor field) {
    return switch (field.getType()) {
      case BOOL -> SqlType.BOOLEAN;
      case INT32, SINT32, SFIXED32 -> SqlType.INT32;
      case INT64, SINT64, SFIXED64, UINT32, FIXED32 -> SqlType.INT64;
      case UINT64, FIXED64 -> UNSIGNED_64;
      case FLOAT -> SqlType.FLOAT32;
      case DOUBLE -> SqlType.FLOAT64;
      case STRING, ENUM -> SqlType.STRING;
      case BYTES -> SqlType.BYTES;
      case MESSAGE, GROUP -> throw new IllegalArgumentException(field.getFullName());
    };
  }

  private SqlType struct(Descriptor message, int depth) {
    enclosing.push(message);
    List<Column> columns = new ArrayList<>();
    for (FieldDescriptor field : message.getFields()) {
      columns.add(new Column(field.getName(), field(field, depth + 1)));
    }
    enclosing.pop();
    return SchemaLimits.struct(message.getName(), columns);
  }

  private SqlType field(FieldDescriptor field, int depth) {
    if (isMap(field)) {
      return SqlType.map(
          SqlType.STRING, element(field.getMessageType().getFields().get(1), depth + 1));
    }
    return field.isRepeated() ? SqlType.array(element(field, depth + 1)) : element(field, depth);
  }

  private SqlType element(FieldDescriptor field, int depth) {
    limits.addField();
    if (!isMessage(field)) {
      return scalar(field);
    }
    Descriptor message = field.getMessageType();
    WellKnown known = WellKnown.of(message);
    if (known != null) {
      return known.type(message);
    }
    // No struct can hold itself, and some warehouses have no struct without fields.
    boolean fits =
        depth < SchemaLimits.MAX_DEPTH - 1
            && !enclosing.contains(message)
            && !message.getFields().isEmpty();
    return fits ? struct(message, depth) : SqlType.JSON;
  }
}
