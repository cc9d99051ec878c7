package dev.accrue.schemas.protobuf;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.ListValue;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import dev.accrue.schemas.value.Scalars;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.Map;
import java.util.TreeMap;

/** Readers of the messages that stand for one value, but for wrappers. */
final class WellKnownReaders {
  private static final JsonFactory JSON = new JsonFactory();
  private static final int NANOS_PER_SECOND = 1_000_000_000;
  private static final int MAX_DECIMAL_BYTES = 512;

  /** Up to here every whole double is exact. */
  private static final double EXACT_WHOLE = 0x1p53;

  private final Limits limits;
  private final ScalarReaders scalars;

  WellKnownReaders(Limits limits, ScalarReaders scalars) {
    this.limits = limits;
    this.scalars = scalars;
  }

  ElementReader of(WellKnown kind, Descriptor message) {
    if (kind == WellKnown.JSON) {
      return (in, all, from, to, out) -> out.addObject(json(message.getName(), in, all, from, to));
    }
    MessageFields fields = new MessageFields(message);
    return (in, all, from, to, out) -> {
      fields.scan(in, all, from, to);
      try {
        add(kind, in, fields, out);
      } catch (DateTimeException e) {
        throw new InvalidValue("it is not a valid " + out.type() + ": " + e.getMessage());
      }
    };
  }

  private void add(WellKnown kind, ProtoInput in, MessageFields fields, Vector out) {
    long first = fields.slot(0).last();
    switch (kind) {
      case TIMESTAMP -> out.addLong(micros(first, part(fields, 1)));
      case DURATION ->
          out.addObject(
              limits.decimal(
                  BigDecimal.valueOf(first).add(BigDecimal.valueOf(part(fields, 1), 9)),
                  out.type()));
      case DATE -> addDate((int) first, part(fields, 1), part(fields, 2), out);
      case TIME_OF_DAY ->
          out.add(LocalTime.of((int) first, part(fields, 1), part(fields, 2), part(fields, 3)));
      case TEXT_DECIMAL -> addDecimal(scalars.text(in, first), out);
      default -> {
        byte[] unscaled = ScalarReaders.bytes(in, first);
        if (unscaled.length > MAX_DECIMAL_BYTES) {
          throw new InvalidValue("a decimal has " + unscaled.length + " bytes");
        }
        BigInteger digits = unscaled.length == 0 ? BigInteger.ZERO : new BigInteger(unscaled);
        out.addObject(limits.decimal(new BigDecimal(digits, part(fields, 2)), out.type()));
      }
    }
  }

  private static int part(MessageFields fields, int index) {
    return (int) fields.slot(index).last();
  }

  private static long micros(long seconds, int nanos) {
    if (nanos < 0 || nanos >= NANOS_PER_SECOND) {
      throw new InvalidValue("a Timestamp has " + nanos + " nanoseconds");
    }
    if (seconds < Limits.least(SqlType.TIMESTAMP) / Micros.PER_SECOND
        || seconds > Limits.greatest(SqlType.TIMESTAMP) / Micros.PER_SECOND) {
      throw Limits.outOfRange(seconds + " seconds", SqlType.TIMESTAMP);
    }
    return seconds * Micros.PER_SECOND + nanos / 1000;
  }

  private static void addDate(int year, int month, int day, Vector out) {
    if (year == 0 && month == 0 && day == 0) {
      out.addNull();
    } else if (year < 1 || year > 9999) {
      throw Limits.outOfRange("the year " + year, SqlType.DATE);
    } else {
      out.add(LocalDate.of(year, month, day));
    }
  }

  private void addDecimal(String text, Vector out) {
    // Its documentation takes no digits for zero.
    Object exact = new Scalars(limits).value(SqlType.decimal(0, 0), text.isEmpty() ? "0" : text);
    out.addObject(limits.decimal((BigDecimal) exact, out.type()));
  }

  private String json(String name, ProtoInput in, long[] ranges, int from, int to) {
    Value.Builder value = Value.newBuilder();
    StringWriter text = new StringWriter();
    try (JsonGenerator out = JSON.createGenerator(text)) {
      for (int i = from; i < to; i++) {
        (switch (name) {
              case "Struct" -> value.getStructValueBuilder();
              case "ListValue" -> value.getListValueBuilder();
              default -> value;
            })
            .mergeFrom(in.bytes(), ProtoInput.start(ranges[i]), ProtoInput.length(ranges[i]));
      }
      write(in, value.build(), out);
    } catch (IOException e) {
      throw MessageFields.explain(e);
    }
    return limits.json(text.toString());
  }

  private static void write(ProtoInput in, Value value, JsonGenerator out) throws IOException {
    in.spend(1);
    switch (value.getKindCase()) {
      case NULL_VALUE, KIND_NOT_SET -> out.writeNull();
      case BOOL_VALUE -> out.writeBoolean(value.getBoolValue());
      case STRING_VALUE -> out.writeString(value.getStringValue());
      case NUMBER_VALUE -> {
        double number = value.getNumberValue();
        if (number == Math.rint(number) && Math.abs(number) <= EXACT_WHOLE) {
          out.writeNumber((long) number);
        } else {
          out.writeNumber(number);
        }
      }
      case LIST_VALUE -> write(in, value.getListValue(), out);
      case STRUCT_VALUE -> write(in, value.getStructValue(), out);
    }
  }

  private static void write(ProtoInput in, ListValue list, JsonGenerator out) throws IOException {
    out.writeStartArray();
    for (Value element : list.getValuesList()) {
      write(in, element, out);
    }
    out.writeEndArray();
  }

  /** Writers give a map's entries in any order, and equal values must have equal text. */
  private static void write(ProtoInput in, Struct struct, JsonGenerator out) throws IOException {
    out.writeStartObject();
    for (Map.Entry<String, Value> field : new TreeMap<>(struct.getFieldsMap()).entrySet()) {
      out.writeFieldName(field.getKey());
      write(in, field.getValue(), out);
    }
    out.writeEndObject();
  }
}
