package dev.accrue.warehouse.bigquery;

import com.google.cloud.bigquery.storage.v1.AnnotationsProto;
import com.google.cloud.bigquery.storage.v1.ProtoSchema;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldOptions;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.warehouse.Stored;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Rows as the protocol buffers that the Storage Write API takes. An omitted field is NULL. */
final class RowMessages {
  private static final int SCRATCH_BYTES = 128;

  private RowMessages() {}

  static ProtoSchema schema(List<Column> columns) {
    return ProtoSchema.newBuilder().setProtoDescriptor(message("Row", columns)).build();
  }

  static ByteString encode(List<Column> columns, List<? extends @Nullable Object> values) {
    ByteString.Output bytes = ByteString.newOutput();
    CodedOutputStream out = CodedOutputStream.newInstance(bytes, SCRATCH_BYTES);
    try {
      for (int i = 0; i < columns.size(); i++) {
        Object value = values.get(i);
        if (value != null) {
          write(out, i + 1, columns.get(i).name(), columns.get(i).type(), value);
        }
      }
      out.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteString();
  }

  private static DescriptorProto message(String name, List<Column> columns) {
    DescriptorProto.Builder message = DescriptorProto.newBuilder().setName(name);
    for (Column column : columns) {
      int number = message.getFieldCount() + 1;
      SqlType.Kind kind = column.type().kind();
      SqlType type = kind == SqlType.Kind.ARRAY ? column.type().element() : column.type();
      FieldDescriptorProto.Builder field =
          FieldDescriptorProto.newBuilder()
              .setName(column.name())
              .setNumber(number)
              .setType(wireType(type))
              .setLabel(
                  kind == SqlType.Kind.ARRAY || kind == SqlType.Kind.MAP
                      ? FieldDescriptorProto.Label.LABEL_REPEATED
                      : FieldDescriptorProto.Label.LABEL_OPTIONAL);
      if (!column.name().matches("[A-Za-z_]\\w*")) {
        field
            .setName("accrue_field_" + number)
            .setOptions(
                FieldOptions.newBuilder().setExtension(AnnotationsProto.columnName, column.name()));
      }
      if (type.isNested()) {
        String nested = name + "_" + number;
        message.addNestedType(message(nested, type.fields()));
        field.setTypeName(nested);
      }
      message.addField(field);
    }
    return message.build();
  }

  private static FieldDescriptorProto.Type wireType(SqlType type) {
    return switch (type.kind()) {
      case BOOLEAN -> FieldDescriptorProto.Type.TYPE_BOOL;
      case INT16, INT32, INT64, TIMESTAMP, NULL -> FieldDescriptorProto.Type.TYPE_INT64;
      case DATE -> FieldDescriptorProto.Type.TYPE_INT32;
      case FLOAT32, FLOAT64 -> FieldDescriptorProto.Type.TYPE_DOUBLE;
      case BYTES -> FieldDescriptorProto.Type.TYPE_BYTES;
      case DECIMAL, STRING, JSON, TIME, DATETIME, INTERVAL, OTHER ->
          FieldDescriptorProto.Type.TYPE_STRING;
      case ARRAY, MAP, STRUCT -> FieldDescriptorProto.Type.TYPE_MESSAGE;
    };
  }

  private static void write(
      CodedOutputStream out, int field, String name, SqlType type, Object value)
      throws IOException {
    switch (type.kind()) {
      case BOOLEAN -> out.writeBool(field, (Boolean) value);
      case INT16, INT32, INT64, NULL -> out.writeInt64(field, ((Number) value).longValue());
      case FLOAT32, FLOAT64 -> out.writeDouble(field, ((Number) value).doubleValue());
      case DECIMAL ->
          out.writeString(
              field,
              Stored.decimal(Dialect.BIGQUERY, type, value).stripTrailingZeros().toPlainString());
      case STRING, JSON, OTHER, TIME, DATETIME ->
          out.writeString(field, ValueText.format(type, value));
      case BYTES -> out.writeByteArray(field, (byte[]) value);
      case DATE -> out.writeInt32(field, Math.toIntExact(((LocalDate) value).toEpochDay()));
      case TIMESTAMP -> out.writeInt64(field, Micros.of((Instant) value));
      case INTERVAL -> out.writeString(field, Literals.yearToSecond((Interval) value));
      case STRUCT -> out.writeBytes(field, encode(type.fields(), (List<?>) value));
      case MAP -> {
        for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
          out.writeBytes(
              field, encode(type.fields(), Arrays.asList(entry.getKey(), entry.getValue())));
        }
      }
      case ARRAY -> {
        for (Object item : (List<?>) value) {
          if (item == null) {
            throw new AccrueException(
                ErrorCode.VALUE,
                "'" + name + "' has a NULL in an array, which BigQuery can't hold");
          }
          write(out, field, name, type.element(), item);
        }
      }
    }
  }
}
