package dev.accrue.schemas.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.Schema.Field;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/** Writes rows whose columns are those of {@link AvroTypes} as Avro bodies. For one thread. */
public final class AvroWriter {
  private final Schema schema;
  private final boolean spreads;
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final BinaryEncoder out = EncoderFactory.get().binaryEncoder(bytes, null);
  private final IdentityHashMap<Schema, AvroKind> kinds = new IdentityHashMap<>();

  public AvroWriter(Schema schema) {
    this.schema = schema;
    this.spreads = AvroTypes.spreads(schema);
  }

  /**
   * One row's body.
   *
   * @param present false for a column that the input lacks, whose field gets its default
   * @throws InvalidValue if the schema can't hold a value exactly
   */
  public byte[] write(List<Column> columns, List<Vector> vectors, int row, IntPredicate present) {
    try {
      out.flush();
      bytes.reset();
      if (spreads && !schema.isUnion()) {
        for (Field field : schema.getFields()) {
          writeField(field, vectors.get(field.pos()), row, present.test(field.pos()));
        }
      } else if (spreads) {
        List<@Nullable Object> values = new ArrayList<>();
        vectors.forEach(vector -> values.add(vector.get(row)));
        write(schema, SqlType.struct(columns), values);
      } else if (kind(schema) == AvroKind.BYTES && !vectors.get(0).isNull(row)) {
        return (byte[]) vectors.get(0).getObject(row);
      } else {
        write(schema, vectors.get(0), row);
      }
      out.flush();
      return bytes.toByteArray();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void writeField(Field field, Vector values, int row, boolean present) throws IOException {
    try {
      boolean lacking = !present || (values.isNull(row) && !field.schema().isNullable());
      if (lacking && field.hasDefaultValue()) {
        out.writeFixed(AvroResolver.encodeDefault(field));
      } else {
        write(field.schema(), values, row);
      }
    } catch (InvalidValue e) {
      throw e.in(field.name());
    }
  }

  private void write(Schema written, SqlType type, @Nullable Object value) throws IOException {
    write(written, single(type, value), 0);
  }

  private void write(Schema written, Vector values, int row) throws IOException {
    SqlType type = values.type();
    if (values.isNull(row)) {
      writeNull(written);
    } else if (written.isUnion()) {
      writeUnion(written, values, row);
    } else if (written.getType() == Schema.Type.STRING && kind(written).inText()) {
      out.writeString(ValueText.format(type, Objects.requireNonNull(values.get(row))));
    } else if (type.kind() == SqlType.Kind.JSON) {
      writeJson(written, (String) values.getObject(row));
    } else if (values.storage() == Vector.Storage.LONG) {
      writeLong(kind(written), values, row);
    } else if (values.storage() == Vector.Storage.OBJECT) {
      writeObject(written, type, values.getObject(row));
    } else if (kind(written) == AvroKind.FLOAT) {
      out.writeFloat((float) values.getDouble(row));
    } else {
      out.writeDouble(values.getDouble(row));
    }
  }

  private void writeNull(Schema written) throws IOException {
    if (!written.isNullable()) {
      throw new InvalidValue("it has no value, and the schema allows no null");
    }
    if (written.isUnion()) {
      out.writeIndex(written.getIndexNamed("null"));
    }
  }

  private void writeUnion(Schema union, Vector values, int row) throws IOException {
    List<Schema> branches = AvroTypes.branches(union);
    if (branches.size() == 1) {
      out.writeIndex(union.getIndexNamed(branches.get(0).getFullName()));
      write(branches.get(0), values, row);
      return;
    }
    List<?> choices = branches.isEmpty() ? List.of() : (List<?>) values.getObject(row);
    int[] set = IntStream.range(0, choices.size()).filter(i -> choices.get(i) != null).toArray();
    if (set.length != 1) {
      throw new InvalidValue("exactly one of a union's types must have a value");
    }
    Column chosen = values.type().fields().get(set[0]);
    out.writeIndex(union.getIndexNamed(branches.get(set[0]).getFullName()));
    try {
      write(branches.get(set[0]), chosen.type(), choices.get(set[0]));
    } catch (InvalidValue e) {
      throw e.in(chosen.name());
    }
  }

  /** A recursive record is unfolded one level at a time. */
  private void writeJson(Schema written, String json) throws IOException {
    SqlType type = AvroTypes.of(written);
    try {
      if (type.isNested()) {
        write(written, type, ValueText.parse(type, json));
      }
    } catch (AccrueException e) {
      throw new InvalidValue(e.diagnostic().reason());
    }
  }

  private void writeLong(AvroKind kind, Vector values, int row) throws IOException {
    long value = values.getLong(row);
    if (kind == AvroKind.BOOLEAN) {
      out.writeBoolean(value != 0);
    } else if (kind.inMillis() && value % 1000 != 0) {
      throw new InvalidValue(values.get(row) + " has more digits than " + kind + " holds");
    } else if (kind.inNanos() && value * 1000 / 1000 != value) {
      throw new InvalidValue(values.get(row) + " is out of range for " + kind);
    } else {
      out.writeLong(kind.inMillis() ? value / 1000 : kind.inNanos() ? value * 1000 : value);
    }
  }

  private void writeObject(Schema written, SqlType type, Object value) throws IOException {
    switch (kind(written)) {
      case STRING -> out.writeBytes(((String) value).getBytes(UTF_8));
      case ENUM -> {
        if (!written.hasEnumSymbol((String) value)) {
          throw new InvalidValue("'" + value + "' is not one of " + written.getEnumSymbols());
        }
        out.writeEnum(written.getEnumOrdinal((String) value));
      }
      case BYTES, FIXED -> writeBytes(written, (byte[]) value);
      case UUID -> writeBytes(written, uuid((String) value));
      case DECIMAL, BIG_DECIMAL -> writeDecimal(written, (BigDecimal) value);
      case VARIABLE_DECIMAL -> {
        out.writeInt(((BigDecimal) value).scale());
        out.writeBytes(((BigDecimal) value).unscaledValue().toByteArray());
      }
      case DURATION -> writeBytes(written, duration((List<?>) value));
      case RECORD -> {
        for (Field field : written.getFields()) {
          SqlType fieldType = type.fields().get(field.pos()).type();
          writeField(field, single(fieldType, ((List<?>) value).get(field.pos())), 0, true);
        }
      }
      case ARRAY -> {
        out.setItemCount(((List<?>) value).size());
        for (Object element : (List<?>) value) {
          write(written.getElementType(), type.element(), element);
        }
        out.writeArrayEnd();
      }
      case MAP -> {
        out.setItemCount(((Map<?, ?>) value).size());
        for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
          out.writeString((String) entry.getKey());
          write(written.getValueType(), type.element(), entry.getValue());
        }
        out.writeMapEnd();
      }
      default -> throw new InvalidValue("the schema allows only null");
    }
  }

  private void writeDecimal(Schema written, BigDecimal value) throws IOException {
    if (kind(written) == AvroKind.BIG_DECIMAL) {
      out.writeBytes(
          new Conversions.BigDecimalConversion().toBytes(value, written, written.getLogicalType()));
    } else if (written.getType() == Schema.Type.FIXED) {
      out.writeFixed(
          new Conversions.DecimalConversion()
              .toFixed(value, written, written.getLogicalType())
              .bytes());
    } else {
      out.writeBytes(
          new Conversions.DecimalConversion().toBytes(value, written, written.getLogicalType()));
    }
  }

  private void writeBytes(Schema written, byte[] value) throws IOException {
    if (written.getType() != Schema.Type.FIXED) {
      out.writeBytes(value);
    } else if (value.length == written.getFixedSize()) {
      out.writeFixed(value);
    } else {
      throw new InvalidValue("it has " + value.length + " bytes, not " + written.getFixedSize());
    }
  }

  private static byte[] uuid(String text) {
    if (!text.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")) {
      throw new InvalidValue("'" + text + "' is not a UUID");
    }
    return HexFormat.of().parseHex(text.replace("-", ""));
  }

  private static byte[] duration(List<?> parts) {
    ByteBuffer duration = ByteBuffer.allocate(12).order(ByteOrder.LITTLE_ENDIAN);
    for (Object part : parts) {
      long number = part == null ? 0 : (Long) part;
      if (number >>> Integer.SIZE != 0) {
        throw Limits.outOfRange(number, AvroTypes.DURATION);
      }
      duration.putInt((int) number);
    }
    return duration.array();
  }

  private static Vector single(SqlType type, @Nullable Object value) {
    Vector vector = new Vector(type, 1);
    vector.add(value);
    return vector;
  }

  private AvroKind kind(Schema written) {
    return kinds.computeIfAbsent(written, AvroKind::of);
  }
}
