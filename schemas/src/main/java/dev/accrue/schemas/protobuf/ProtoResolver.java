package dev.accrue.schemas.protobuf;

import com.google.common.primitives.UnsignedLong;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.protobuf.MessageFields.Slot;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Plans, once for each writer's message, how its bytes go into the columns of the source's own (the
 * reader's). Fields match by number, so a renamed one is still found. What can't be read rightly is
 * an {@link InvalidValue} that names the field. For one thread.
 */
public final class ProtoResolver {
  private static final long[] EMPTY = {0};

  /** Adds a value to each vector for the event that the input holds. */
  @FunctionalInterface
  public interface RowReader {
    void read(ProtoInput in, Vector[] out);
  }

  /** Adds a field's value, once its message has been scanned. */
  private interface FieldReader {
    void read(ProtoInput in, Vector out);
  }

  /**
   * A plan holds its message's fields while it reads them, so each level of a recursion has its
   * own.
   */
  private record Level(Descriptor writer, Descriptor reader, int depth) {}

  private record JsonPlan(ElementReader reader, Vector struct) {}

  private final Limits limits;
  private final ScalarReaders scalars;
  private final WellKnownReaders wellKnown;
  private final Map<Level, JsonPlan> jsonPlans = new HashMap<>();

  public ProtoResolver(Limits limits) {
    this.limits = limits;
    scalars = new ScalarReaders(limits);
    wellKnown = new WellKnownReaders(limits, scalars);
  }

  /**
   * A reader of whole events into the columns that {@link ProtoTypes} gives the reader's message.
   *
   * @param kept false for the positions of columns whose values need only be checked
   */
  public RowReader rows(Descriptor writer, Descriptor reader, IntPredicate kept) {
    if (!writer.getName().equals(reader.getName())) {
      InvalidValue refusal =
          mismatch("message " + writer.getFullName(), "message " + reader.getFullName());
      return (in, out) -> {
        throw refusal;
      };
    }
    MessagePlan plan = new MessagePlan(writer, reader, ProtoTypes.columns(reader), kept);
    long[] whole = new long[1];
    return (in, out) -> {
      whole[0] = in.whole();
      plan.read(in, whole, 0, 1, out);
    };
  }

  /** The whole event as JSON, by the writer's schema alone. */
  public String json(Descriptor writer, ProtoInput in) {
    Vector text = new Vector(SqlType.JSON, 1);
    json(writer, writer).read(in, new long[] {in.whole()}, 0, 1, text);
    return (String) text.getObject(0);
  }

  private final class MessagePlan {
    private final MessageFields fields;
    private final List<Column> columns;
    private final FieldReader[] readers;

    MessagePlan(Descriptor writer, Descriptor reader, List<Column> columns, IntPredicate kept) {
      this.columns = columns;
      fields = new MessageFields(writer);
      readers = new FieldReader[columns.size()];
      for (int i = 0; i < readers.length; i++) {
        FieldDescriptor own = reader.getFields().get(i);
        FieldDescriptor written = writer.findFieldByNumber(own.getNumber());
        SqlType type = columns.get(i).type();
        readers[i] =
            written == null
                ? absent(own, own, type)
                : field(fields.slot(written.getIndex()), own, type, kept.test(i));
      }
    }

    void read(ProtoInput in, long[] ranges, int from, int to, Vector[] out) {
      in.enter();
      fields.scan(in, ranges, from, to);
      int column = 0;
      try {
        for (; column < readers.length; column++) {
          readers[column].read(in, out[column]);
        }
      } catch (InvalidValue e) {
        throw e.in(columns.get(column).name());
      }
      in.leave();
    }
  }

  private FieldReader field(Slot slot, FieldDescriptor own, SqlType type, boolean kept) {
    FieldDescriptor written = slot.field;
    FieldReader present = present(slot, own, type, kept);
    // A writer leaves out a zero that has no presence, so there the zero is what it sent.
    boolean sentZero =
        !written.hasPresence()
            && !written.isRepeated()
            && !own.isRepeated()
            && !ProtoTypes.isMessage(own);
    FieldReader absent = sentZero ? zero(own, type) : absent(written, own, type);
    return (in, out) -> (slot.count == 0 ? absent : present).read(in, out);
  }

  /** A field that doesn't fit spoils only the events that have it. */
  private FieldReader present(Slot slot, FieldDescriptor own, SqlType type, boolean kept) {
    FieldDescriptor written = slot.field;
    try {
      if (ProtoTypes.isMap(own) != ProtoTypes.isMap(written)
          || (written.isRepeated() && !own.isRepeated())) {
        throw mismatch(
            (written.isRepeated() ? "repeated " : "") + describe(written), type.toString());
      }
      if (ProtoTypes.isMap(own)) {
        return map(slot, own, type);
      }
      if (own.isRepeated()) {
        return array(slot, element(written, own, type.element(), true), type);
      }
      ElementReader element = element(written, own, type, kept);
      return (in, out) -> element.read(in, slot.values, 0, slot.count, out);
    } catch (InvalidValue refusal) {
      return (in, out) -> {
        throw refusal;
      };
    }
  }

  /** What a field is when the event lacks it, by the schema that knows it last. */
  private FieldReader absent(FieldDescriptor known, FieldDescriptor own, SqlType type) {
    if (own.isRepeated()) {
      return constant(type, type.kind() == Kind.MAP ? Map.of() : List.of());
    }
    if (known.isRequired()) {
      return (in, out) -> {
        throw new InvalidValue("it is required, and missing");
      };
    }
    if (known.hasDefaultValue() && own.hasDefaultValue()) {
      return constant(type, plain(own.getDefaultValue(), own));
    }
    return known.hasPresence() || own.hasPresence() ? (in, out) -> out.addNull() : zero(own, type);
  }

  private FieldReader zero(FieldDescriptor own, SqlType type) {
    ElementReader element = element(own, own, type, true);
    Vector zero = new Vector(type, 1);
    element.read(new ProtoInput(), EMPTY, 0, 1, zero);
    return (in, out) -> out.addFrom(zero, 0);
  }

  private Object plain(Object fallback, FieldDescriptor own) {
    return switch (own.getType()) {
      case ENUM -> ((EnumValueDescriptor) fallback).getName();
      case BYTES -> ((ByteString) fallback).toByteArray();
      case STRING -> limits.text((String) fallback, SqlType.STRING);
      case UINT32, FIXED32 -> Integer.toUnsignedLong((Integer) fallback);
      case UINT64, FIXED64 ->
          new BigDecimal(UnsignedLong.fromLongBits((Long) fallback).bigIntegerValue());
      default -> fallback;
    };
  }

  private static FieldReader constant(SqlType type, Object value) {
    Vector constant = new Vector(type, 1);
    constant.add(value);
    return (in, out) -> out.addFrom(constant, 0);
  }

  private FieldReader array(Slot slot, ElementReader element, SqlType type) {
    boolean repeated = slot.field.isRepeated();
    return (in, out) -> {
      Vector elements = new Vector(type.element(), slot.count);
      for (int from = 0, to; from < slot.count; from = to) {
        to = repeated ? from + 1 : slot.count;
        element.read(in, slot.values, from, to, elements);
      }
      out.addObject(limits.array(elements));
    };
  }

  /**
   * Keys are text, as in Avro and in Protobuf's JSON, and sorted, as writers give them in any
   * order.
   */
  private FieldReader map(Slot slot, FieldDescriptor own, SqlType type) {
    MessageFields entry = new MessageFields(slot.field.getMessageType());
    List<FieldDescriptor> parts = own.getMessageType().getFields();
    Vector key = new Vector(ProtoTypes.scalar(parts.get(0)), 1);
    Vector value = new Vector(type.element(), 1);
    ElementReader keys = element(entry.slot(0).field, parts.get(0), key.type(), true);
    ElementReader values = element(entry.slot(1).field, parts.get(1), value.type(), true);
    return (in, out) -> {
      Map<String, @Nullable Object> map = new TreeMap<>();
      for (int i = 0; i < slot.count; i++) {
        entry.scan(in, slot.values, i, i + 1);
        readOrZero(in, keys, entry.slot(0), key);
        readOrZero(in, values, entry.slot(1), value);
        map.put(ValueText.format(key.type(), Objects.requireNonNull(key.get(0))), value.get(0));
      }
      out.addObject(map);
    };
  }

  private static void readOrZero(ProtoInput in, ElementReader reader, Slot slot, Vector out) {
    out.truncate(0);
    reader.read(in, slot.count == 0 ? EMPTY : slot.values, 0, Math.max(1, slot.count), out);
  }

  private ElementReader element(
      FieldDescriptor written, FieldDescriptor own, SqlType type, boolean kept) {
    ElementReader reader;
    if (!ProtoTypes.isMessage(written) || !ProtoTypes.isMessage(own)) {
      reader = ProtoTypes.isMessage(own) ? null : scalars.of(written, own, type, kept);
    } else {
      reader = message(written.getMessageType(), own.getMessageType(), type);
    }
    if (reader == null) {
      throw mismatch(describe(written), describe(own));
    }
    return reader;
  }

  private @Nullable ElementReader message(Descriptor writer, Descriptor reader, SqlType type) {
    WellKnown known = WellKnown.of(writer);
    if (known != WellKnown.of(reader)) {
      return null;
    }
    if (known == null) {
      return type.kind() == Kind.JSON ? json(writer, reader) : struct(writer, reader, type);
    }
    if (known != WellKnown.WRAPPER) {
      return wellKnown.of(known, writer);
    }
    MessageFields fields = new MessageFields(writer);
    ElementReader value = element(fields.slot(0).field, reader.getFields().get(0), type, true);
    long[] last = new long[1];
    return (in, all, from, to, out) -> {
      fields.scan(in, all, from, to);
      last[0] = fields.slot(0).last();
      value.read(in, last, 0, 1, out);
    };
  }

  private ElementReader struct(Descriptor writer, Descriptor reader, SqlType type) {
    MessagePlan plan = new MessagePlan(writer, reader, type.fields(), position -> true);
    Vector[] values = Batch.vectorsFor(type.fields(), 1).toArray(Vector[]::new);
    return (in, all, from, to, out) -> {
      in.spend(values.length);
      for (Vector value : values) {
        value.truncate(0);
      }
      plan.read(in, all, from, to, values);
      @Nullable Object[] struct = new Object[values.length];
      Arrays.setAll(struct, i -> values[i].get(0));
      out.addObject(Arrays.asList(struct));
    };
  }

  /** A message that no struct can hold is unfolded one level at a time. */
  private ElementReader json(Descriptor writer, Descriptor reader) {
    return (in, all, from, to, out) -> {
      JsonPlan plan =
          jsonPlans.computeIfAbsent(new Level(writer, reader, in.depth()), this::planJson);
      plan.struct.truncate(0);
      plan.reader.read(in, all, from, to, plan.struct);
      String text = ValueText.format(plan.struct.type(), plan.struct.getObject(0));
      // Field names aren't in the event, so the text can be far larger than it.
      if (text.length() > Limits.MAX_EVENT_BYTES) {
        throw new InvalidValue(
            "as JSON it has more than " + Limits.MAX_EVENT_BYTES + " characters");
      }
      out.addObject(limits.json(text));
    };
  }

  private JsonPlan planJson(Level level) {
    try {
      boolean empty = level.reader.getFields().isEmpty();
      SqlType type = SqlType.struct(empty ? List.of() : ProtoTypes.columns(level.reader));
      return new JsonPlan(struct(level.writer, level.reader, type), new Vector(type, 1));
    } catch (AccrueException e) {
      throw new InvalidValue(e.diagnostic().reason());
    }
  }

  private static InvalidValue mismatch(String written, String wanted) {
    return new InvalidValue("written as " + written + ", which can't be read as " + wanted);
  }

  static String describe(FieldDescriptor field) {
    return ProtoTypes.isMessage(field)
        ? field.getMessageType().getFullName()
        : field.getType().name().toLowerCase(Locale.ROOT);
  }
}
