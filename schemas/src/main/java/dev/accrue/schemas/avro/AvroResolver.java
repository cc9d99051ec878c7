package dev.accrue.schemas.avro;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.apache.avro.Schema;
import org.apache.avro.Schema.Field;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/**
 * Plans, once for each writer's schema, how its bytes go into a source's columns. The columns
 * decide the types. The source's own schema (the reader's) adds record names, aliases and defaults.
 * What can't be read rightly is an {@link InvalidValue} that names the field.
 */
public final class AvroResolver {
  private final Limits limits;
  private final ScalarReaders scalars;

  public AvroResolver(Limits limits) {
    this.limits = limits;
    this.scalars = new ScalarReaders(limits);
  }

  /**
   * A reader of whole events, which refuses each if the schemas don't fit. A JSON source has no
   * reader's schema.
   *
   * @param kept false for the positions of columns whose values need only be checked
   */
  public RowReader rows(
      Schema writer, @Nullable Schema reader, List<Column> columns, IntPredicate kept) {
    if (writer.isUnion()) {
      RowReader[] branches =
          writer.getTypes().stream()
              .map(branch -> rows(branch, reader, columns, kept))
              .toArray(RowReader[]::new);
      return (in, out) -> branches[in.readChoice(branches.length)].read(in, out);
    }
    try {
      if (reader == null ? AvroTypes.isRecord(writer) : AvroTypes.spreads(reader)) {
        return fields(writer, reader, columns, kept);
      }
      if (columns.size() != 1) {
        throw mismatch(writer, "a record");
      }
      if (AvroKind.of(writer) == AvroKind.BYTES && columns.get(0).type().kind() == Kind.BYTES) {
        // Confluent's serializer leaves out the length of a schema that is only bytes.
        return (in, out) -> out[0].addObject(in.readBytes(in.remaining()));
      }
      ValueReader value = value(writer, reader, columns.get(0).type(), true);
      return (in, out) -> value.read(in, out[0]);
    } catch (InvalidValue refusal) {
      return (in, out) -> {
        throw refusal;
      };
    }
  }

  /** A reader of whole events into one vector of JSON, by the writer's schema alone. */
  public RowReader json(Schema writer) {
    JsonReader reader = new JsonReader(writer, limits);
    return (in, out) -> reader.read(in, out[0]);
  }

  private ValueReader value(Schema writer, @Nullable Schema reader, SqlType type, boolean kept) {
    if (writer.getType() == Schema.Type.NULL) {
      return (in, out) -> out.addNull();
    }
    if (writer.isUnion()) {
      return union(writer, reader, type, kept);
    }
    if (type.kind() == Kind.JSON) {
      return new JsonReader(writer, limits);
    }
    List<Schema> branches = reader == null ? List.of() : AvroTypes.branches(reader);
    Schema only = branches.size() == 1 ? branches.get(0) : null;
    if (type.kind() == Kind.STRUCT && (AvroTypes.isRecord(writer) || branches.size() > 1)) {
      return struct(fields(writer, reader, type.fields(), position -> true), type);
    }
    if (type.kind() == Kind.ARRAY && writer.getType() == Schema.Type.ARRAY) {
      Schema elements = only == null ? null : only.getElementType();
      return array(value(writer.getElementType(), elements, type.element(), true), type);
    }
    if (type.kind() == Kind.MAP && writer.getType() == Schema.Type.MAP) {
      Schema values = only == null ? null : only.getValueType();
      return map(value(writer.getValueType(), values, type.element(), true), type);
    }
    ValueReader scalar = scalars.of(writer, only, type, kept);
    if (scalar == null) {
      throw mismatch(writer, type.toString());
    }
    return scalar;
  }

  /** A branch that doesn't fit spoils only the events that take it. */
  private ValueReader union(Schema writer, @Nullable Schema reader, SqlType type, boolean kept) {
    ValueReader[] branches = new ValueReader[writer.getTypes().size()];
    for (int i = 0; i < branches.length; i++) {
      try {
        branches[i] = value(writer.getTypes().get(i), reader, type, kept);
      } catch (InvalidValue refusal) {
        branches[i] =
            (in, out) -> {
              throw refusal;
            };
      }
    }
    return (in, out) -> branches[in.readChoice(branches.length)].read(in, out);
  }

  private RowReader fields(
      Schema writer, @Nullable Schema reader, List<Column> columns, IntPredicate kept) {
    List<Schema> branches = reader == null ? List.of() : AvroTypes.branches(reader);
    if (branches.size() > 1) {
      return oneOf(writer, branches, columns);
    }
    Schema own = branches.isEmpty() ? null : branches.get(0);
    if (!AvroTypes.isRecord(writer) || (own != null && !sameName(writer, own))) {
      throw mismatch(writer, own == null ? "a record" : describe(own));
    }
    return record(writer, own, columns, kept);
  }

  /** Fills the column of the reader's branch that the writer's type is, and nulls the others. */
  private RowReader oneOf(Schema writer, List<Schema> branches, List<Column> columns) {
    List<Integer> candidates = new ArrayList<>();
    for (int i = 0; i < branches.size(); i++) {
      boolean exact = branches.get(i).getFullName().equals(writer.getFullName());
      candidates.add(exact ? 0 : candidates.size(), i);
    }
    InvalidValue refusal = null;
    for (int chosen : candidates) {
      Schema branch = branches.get(chosen);
      if (AvroTypes.isRecord(branch) != AvroTypes.isRecord(writer)
          || (AvroTypes.isRecord(branch) && !sameName(writer, branch))) {
        continue;
      }
      try {
        ValueReader value = value(writer, branch, columns.get(chosen).type(), true);
        return (in, out) -> {
          for (int i = 0; i < columns.size(); i++) {
            if (i == chosen) {
              value.read(in, out[i]);
            } else {
              out[i].addNull();
            }
          }
        };
      } catch (InvalidValue e) {
        refusal = refusal == null ? e.in(columns.get(chosen).name()) : refusal;
      }
    }
    throw refusal != null
        ? refusal
        : mismatch(writer, "any of " + branches.stream().map(AvroResolver::describe).toList());
  }

  private RowReader record(
      Schema writer, @Nullable Schema reader, List<Column> columns, IntPredicate kept) {
    List<RecordReader.Step> steps = new ArrayList<>();
    for (Field field : writer.getFields()) {
      Schema skipped = field.schema();
      steps.add(new RecordReader.Step(field.name(), -1, (in, out) -> in.skip(skipped, 1)));
    }
    for (int position = 0; position < columns.size(); position++) {
      Column column = columns.get(position);
      Field own = reader == null ? null : reader.getField(column.name());
      Field written = find(writer, column.name(), own, columns);
      try {
        if (written == null) {
          steps.add(new RecordReader.Step(column.name(), position, absent(own, column.type())));
        } else if (steps.get(written.pos()).column() >= 0) {
          throw new InvalidValue("the writer's '" + written.name() + "' matches two fields");
        } else {
          Schema schema = own == null ? null : own.schema();
          ValueReader value = value(written.schema(), schema, column.type(), kept.test(position));
          steps.set(written.pos(), new RecordReader.Step(column.name(), position, value));
        }
      } catch (InvalidValue e) {
        throw e.in(column.name());
      }
    }
    return new RecordReader(steps);
  }

  /** By name, or by an alias on either side, since either may be the newer. */
  private static @Nullable Field find(
      Schema writer, String name, @Nullable Field own, List<Column> columns) {
    Field named = writer.getField(name);
    if (named != null) {
      return named;
    }
    return writer.getFields().stream()
        .filter(
            f -> f.aliases().contains(name) || (own != null && own.aliases().contains(f.name())))
        .filter(f -> columns.stream().noneMatch(column -> column.name().equals(f.name())))
        .findFirst()
        .orElse(null);
  }

  /** What a field is when the writer lacks it. */
  private ValueReader absent(@Nullable Field own, SqlType type) {
    if (own == null || (!own.hasDefaultValue() && !own.schema().isNullable())) {
      throw new InvalidValue("the writer's schema lacks it, and it has no default");
    }
    Vector constant = new Vector(type, 1);
    if (own.hasDefaultValue()) {
      byte[] bytes = encodeDefault(own);
      AvroInput input = new AvroInput();
      input.reset(bytes, 0, bytes.length);
      value(own.schema(), own.schema(), type, true).read(input, constant);
    } else {
      constant.addNull();
    }
    return (in, out) -> out.addFrom(constant, 0);
  }

  static byte[] encodeDefault(Field field) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      new GenericDatumWriter<>(field.schema())
          .write(
              GenericData.get().getDefaultValue(field),
              EncoderFactory.get().directBinaryEncoder(bytes, null));
    } catch (IOException | RuntimeException e) {
      throw new InvalidValue("it is missing, and its default doesn't fit its type");
    }
    return bytes.toByteArray();
  }

  private static ValueReader struct(RowReader fields, SqlType type) {
    Vector[] values = Batch.vectorsFor(type.fields(), 1).toArray(Vector[]::new);
    return (in, out) -> {
      in.spend(values.length);
      for (Vector value : values) {
        value.truncate(0);
      }
      fields.read(in, values);
      @Nullable Object[] struct = new Object[values.length];
      Arrays.setAll(struct, i -> values[i].get(0));
      out.addObject(Arrays.asList(struct));
    };
  }

  private ValueReader array(ValueReader element, SqlType type) {
    return (in, out) -> {
      Vector elements = new Vector(type.element(), 4);
      in.forEachItem(() -> element.read(in, elements));
      out.addObject(limits.array(elements));
    };
  }

  private ValueReader map(ValueReader reader, SqlType type) {
    Vector value = new Vector(type.element(), 1);
    return (in, out) -> {
      Map<String, @Nullable Object> map = new LinkedHashMap<>();
      in.forEachItem(
          () -> {
            String key = in.readString(limits);
            value.truncate(0);
            reader.read(in, value);
            map.put(key, value.get(0));
          });
      out.addObject(map);
    };
  }

  /** As in Avro's specification, namespaces don't count. */
  private static boolean sameName(Schema writer, Schema reader) {
    return AvroTypes.isRecord(reader)
        && (writer.getName().equals(reader.getName())
            || hasAlias(reader, writer.getName())
            || hasAlias(writer, reader.getName()));
  }

  private static boolean hasAlias(Schema schema, String name) {
    return schema.getAliases().stream().anyMatch(alias -> ("." + alias).endsWith("." + name));
  }

  private static InvalidValue mismatch(Schema writer, String wanted) {
    return new InvalidValue(
        "written as " + describe(writer) + ", which can't be read as " + wanted);
  }

  private static String describe(Schema schema) {
    return AvroKind.of(schema) + (AvroTypes.isRecord(schema) ? " " + schema.getFullName() : "");
  }
}
