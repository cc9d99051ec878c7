package dev.accrue.schemas.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonStreamContext;
import com.fasterxml.jackson.core.JsonToken;
import dev.accrue.compiler.source.EpochUnit;
import dev.accrue.compiler.source.FieldNames.Likeness;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.IsoMoments;
import dev.accrue.schemas.value.Limits;
import dev.accrue.schemas.value.Moments;
import dev.accrue.schemas.value.Scalars;
import java.io.IOException;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the value at a parser's token into vectors. Numbers are never read through a double unless
 * their column is one. For one thread.
 */
final class JsonValues {
  private final Limits limits;
  private final Scalars scalars;
  private final IdentityHashMap<SqlType, FieldTree> structs = new IdentityHashMap<>();
  private int valuesLeft;
  private long document;
  private boolean filledAny;

  JsonValues(Limits limits) {
    this.limits = limits;
    this.scalars = new Scalars(limits);
  }

  void startDocument() {
    valuesLeft = Limits.MAX_NESTED_VALUES;
    document++;
    filledAny = false;
  }

  /** Whether the current document has this place, even if as null. */
  boolean has(FieldTree place) {
    return place.seenIn == document;
  }

  /** Whether the current document has the place of any field. */
  boolean filledAny() {
    return filledAny;
  }

  /** Adds a value to each of the place's vectors. */
  void read(JsonParser parser, FieldTree place, Vector[] out) throws IOException {
    place.seenIn = document;
    filledAny |= place.fields.length > 0;
    if (place.fields.length == 0) {
      readInside(parser, place, out);
    } else if (place.vectors.length == 1) {
      readField(parser, place.fields[0], out);
    } else {
      readRepeatedly(JsonSyntax.copy(parser), place, out);
    }
  }

  /** A parser goes only forward, so each that wants the value gets one of its own. */
  private void readRepeatedly(byte[] value, FieldTree place, Vector[] out) throws IOException {
    for (JsonField field : place.fields) {
      try (JsonParser again = JsonSyntax.open(value)) {
        readField(again, field, out);
      }
    }
    try (JsonParser again = JsonSyntax.open(value)) {
      readInside(again, place, out);
    }
  }

  private void readInside(JsonParser parser, FieldTree place, Vector[] out) throws IOException {
    JsonToken token = parser.currentToken();
    if (token == JsonToken.VALUE_STRING && holdsJson(parser) && place.children.length > 0) {
      try (JsonParser inner = JsonSyntax.open(limits.json(parser.getText()))) {
        readInside(inner, place, out);
      }
      return;
    }
    for (FieldTree child : place.children) {
      child.filledBy = null;
      child.problem = null;
    }
    if (token == JsonToken.START_OBJECT) {
      for (FieldTree.Name name = place.start; (name = place.next(parser, name)) != null; ) {
        parser.nextToken();
        readNamed(parser, name, out);
      }
    } else if (token == JsonToken.START_ARRAY) {
      for (int index = 0; parser.nextToken() != JsonToken.END_ARRAY; index++) {
        readNamed(parser, place.named(Integer.toString(index)), out);
      }
    }
    for (FieldTree child : place.children) {
      if (child.problem != null) {
        throw child.problem.in(child.name);
      }
      for (int i = 0; child.filledBy == null && i < child.vectors.length; i++) {
        out[child.vectors[i]].addNull();
      }
    }
  }

  private void readNamed(JsonParser parser, FieldTree.Name name, Vector[] out) throws IOException {
    FieldTree child = name.child;
    Likeness likeness = name.likeness;
    if (child == null || likeness == null) {
      parser.skipChildren();
    } else if (child.filledBy == null && likeness == Likeness.EXACT) {
      child.filledBy = likeness;
      try {
        read(parser, child, out);
      } catch (InvalidValue e) {
        throw e.in(child.name);
      }
    } else if (child.filledBy == null || likeness.compareTo(child.filledBy) > 0) {
      readForNow(parser, child, out);
      child.filledBy = likeness;
    } else {
      if (likeness == child.filledBy) {
        child.problem = new InvalidValue("it appears twice");
      }
      parser.skipChildren();
    }
  }

  /** Reads a value that replaces that of a less alike name, or may yet be replaced. */
  private void readForNow(JsonParser parser, FieldTree place, Vector[] out) throws IOException {
    for (int i = 0; i < place.vectors.length; i++) {
      if (place.filledBy == null) {
        place.sizesBefore[i] = out[place.vectors[i]].size();
      } else {
        out[place.vectors[i]].truncate(place.sizesBefore[i]);
      }
    }
    JsonStreamContext context = parser.getParsingContext();
    JsonStreamContext holder =
        parser.currentToken().isStructStart() ? context.getParent() : context;
    try {
      place.problem = null;
      read(parser, place, out);
    } catch (InvalidValue e) {
      place.problem = e;
      while (!holder.equals(parser.getParsingContext())) {
        parser.nextToken();
      }
    }
  }

  /** Some producers, such as SNS and Debezium for MongoDB, put a document inside a string. */
  private static boolean holdsJson(JsonParser parser) throws IOException {
    char first =
        parser.getTextLength() < 2 ? ' ' : parser.getTextCharacters()[parser.getTextOffset()];
    return first == '{' || first == '[';
  }

  private void readField(JsonParser parser, JsonField field, Vector[] out) throws IOException {
    EpochUnit unit = field.unit();
    if (!field.unitIsAssumed()) {
      readValue(parser, unit, out[field.vector()]);
    } else if (unit != null && parser.isExpectedNumberIntToken()) {
      out[field.vector()].addLong(Moments.ofPlausibleCount(parser.getLongValue(), unit));
    } else {
      readValue(parser, null, out[field.vector()]);
    }
  }

  private void readValue(JsonParser parser, @Nullable EpochUnit unit, Vector out)
      throws IOException {
    SqlType type = out.type();
    JsonToken token = parser.currentToken();
    if (token == JsonToken.VALUE_NULL) {
      out.addNull();
    } else if (type.kind() == Kind.JSON
        || (type.kind() == Kind.STRING && token.isStructStart() && !Scalars.isUuid(type))) {
      out.addObject(limits.json(parser, type));
    } else if (token.isStructStart()) {
      readNested(parser, out);
    } else if (type.isNested()) {
      readNestedText(parser, out);
    } else if (!readCommonScalar(parser, token, unit, out)) {
      scalars.add(parser.getText(), unit, out);
    }
  }

  /** The usual pairs of token and type, read without text in between. */
  private boolean readCommonScalar(
      JsonParser parser, JsonToken token, @Nullable EpochUnit unit, Vector out) throws IOException {
    SqlType type = out.type();
    if (token == JsonToken.VALUE_NUMBER_INT
        && parser.getNumberType() != JsonParser.NumberType.BIG_INTEGER) {
      long value = parser.getLongValue();
      if (type.isInteger()) {
        if (value < Limits.least(type) || value > Limits.greatest(type)) {
          throw Limits.outOfRange(value, type);
        }
        out.addLong(value);
        return true;
      }
      if (Scalars.isTemporal(type) && (unit != null || !Scalars.isCompactDate(value))) {
        out.addLong(Moments.ofCount(value, unit, type));
        return true;
      }
    }
    if (type.kind() == Kind.FLOAT64 && token.isNumeric()) {
      double value = parser.getDoubleValue();
      if (Double.isFinite(value)) {
        out.addDouble(value);
      }
      return Double.isFinite(value);
    }
    if (type.kind() == Kind.DECIMAL && token.isNumeric() && !parser.isNaN()) {
      out.addObject(limits.rounded(parser.getDecimalValue(), type));
      return true;
    }
    return type.hasDate()
        && IsoMoments.add(
            parser.getTextCharacters(), parser.getTextOffset(), parser.getTextLength(), out);
  }

  private void readNestedText(JsonParser parser, Vector out) throws IOException {
    if (parser.getText().isBlank()) {
      out.addNull();
    } else if (holdsJson(parser)) {
      try (JsonParser inner = JsonSyntax.open(limits.json(parser.getText()))) {
        readNested(inner, out);
      }
    } else {
      throw new InvalidValue("a plain value is not a valid " + out.type());
    }
  }

  private void readNested(JsonParser parser, Vector out) throws IOException {
    SqlType type = out.type();
    boolean array = parser.currentToken() == JsonToken.START_ARRAY;
    if (type.kind() == Kind.STRUCT && !array) {
      spend(type.fields().size());
      Vector[] values = Batch.vectorsFor(type.fields(), 1).toArray(Vector[]::new);
      readInside(parser, structs.computeIfAbsent(type, JsonValues::fieldsOf), values);
      out.addObject(new Batch(type.fields(), List.of(values), 1).row(0));
    } else if (type.kind() == Kind.ARRAY && array) {
      Vector elements = new Vector(type.element(), 4);
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        spend(1);
        readValue(parser, null, elements);
      }
      out.addObject(limits.array(elements));
    } else if (type.kind() == Kind.MAP && !array) {
      Map<Object, @Nullable Object> map = new LinkedHashMap<>();
      Vector values = new Vector(type.element(), 4);
      for (String key; (key = parser.nextFieldName()) != null; ) {
        spend(1);
        parser.nextToken();
        readValue(parser, null, values);
        map.put(scalars.value(type.fields().get(0).type(), key), values.get(values.size() - 1));
      }
      out.addObject(map);
    } else {
      String time = Scalars.isTemporal(type) ? TimeStructures.text(parser, type) : null;
      if (time == null) {
        throw new InvalidValue((array ? "an array" : "an object") + " is not a valid " + type);
      }
      scalars.add(time, null, out);
    }
  }

  private static FieldTree fieldsOf(SqlType struct) {
    List<Column> fields = struct.fields();
    return new FieldTree(
        IntStream.range(0, fields.size())
            .mapToObj(i -> new JsonField(i, List.of(fields.get(i).name()), null))
            .toList(),
        name -> {});
  }

  private void spend(int values) {
    valuesLeft -= values;
    if (valuesLeft < 0) {
      throw Limits.tooManyValues();
    }
  }
}
