package dev.accrue.schemas.avro;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Objects;
import org.apache.avro.Schema;

/** Reads a value that no struct can hold, such as a recursive record, as JSON text. */
final class JsonReader implements ValueReader {
  private static final JsonFactory JSON = new JsonFactory();

  /** Reads a scalar into an array of one, which {@link ValueText} knows how to write as JSON. */
  private record Leaf(ValueReader reader, Vector value) {}

  private final Schema writer;
  private final Limits limits;
  private final IdentityHashMap<Schema, Leaf> leaves = new IdentityHashMap<>();

  JsonReader(Schema writer, Limits limits) {
    this.writer = writer;
    this.limits = limits;
  }

  @Override
  public void read(AvroInput in, Vector out) {
    StringWriter text = new StringWriter();
    try (JsonGenerator json = JSON.createGenerator(text)) {
      copy(in, writer, json, text, 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    out.addObject(limits.json(text.toString()));
  }

  private void copy(AvroInput in, Schema schema, JsonGenerator json, StringWriter text, int depth)
      throws IOException {
    if (depth > Limits.MAX_DEPTH) {
      throw Limits.tooDeep();
    }
    // Field names aren't in the event, so the text can be far larger than it.
    if (text.getBuffer().length() > Limits.MAX_EVENT_BYTES) {
      throw new InvalidValue("as JSON it has more than " + Limits.MAX_EVENT_BYTES + " characters");
    }
    if (AvroTypes.isRecord(schema) && AvroKind.of(schema) == AvroKind.VARIABLE_DECIMAL) {
      json.writeRawValue(scalar(in, schema));
      return;
    }
    switch (schema.getType()) {
      case NULL -> json.writeNull();
      case UNION -> {
        Schema branch = schema.getTypes().get(in.readChoice(schema.getTypes().size()));
        if (branch.getType() == Schema.Type.NULL || AvroTypes.branches(schema).size() == 1) {
          copy(in, branch, json, text, depth);
        } else {
          json.writeStartObject();
          json.writeFieldName(AvroTypes.branchName(schema, branch));
          copy(in, branch, json, text, depth + 1);
          json.writeEndObject();
        }
      }
      case RECORD -> {
        in.spend(schema.getFields().size());
        json.writeStartObject();
        for (Schema.Field field : schema.getFields()) {
          json.writeFieldName(field.name());
          copy(in, field.schema(), json, text, depth + 1);
        }
        json.writeEndObject();
      }
      case ARRAY -> {
        json.writeStartArray();
        in.forEachItem(() -> copyItem(in, schema, json, text, depth));
        json.writeEndArray();
      }
      case MAP -> {
        json.writeStartObject();
        in.forEachItem(() -> copyItem(in, schema, json, text, depth));
        json.writeEndObject();
      }
      default -> json.writeRawValue(scalar(in, schema));
    }
  }

  private void copyItem(
      AvroInput in, Schema container, JsonGenerator json, StringWriter text, int depth) {
    try {
      if (container.getType() == Schema.Type.MAP) {
        json.writeFieldName(in.readString(limits));
        copy(in, container.getValueType(), json, text, depth + 1);
      } else {
        copy(in, container.getElementType(), json, text, depth + 1);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String scalar(AvroInput in, Schema schema) {
    Leaf leaf = leaves.computeIfAbsent(schema, this::leaf);
    leaf.value.truncate(0);
    leaf.reader.read(in, leaf.value);
    String array =
        ValueText.format(
            SqlType.array(leaf.value.type()), Collections.singletonList(leaf.value.get(0)));
    return array.substring(1, array.length() - 1);
  }

  private Leaf leaf(Schema schema) {
    SqlType type = AvroTypes.of(schema);
    ValueReader reader = new ScalarReaders(limits).of(schema, null, type, true);
    return new Leaf(Objects.requireNonNull(reader), new Vector(type, 1));
  }
}
