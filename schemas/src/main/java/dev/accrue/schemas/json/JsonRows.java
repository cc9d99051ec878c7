package dev.accrue.schemas.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.google.common.base.Utf8;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.value.EpochUnit;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.IsoMoments;
import dev.accrue.schemas.value.Limits;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads JSON objects into a vector for each column. A missing field is NULL and an unknown one is
 * passed over. Numbers are never read through a double unless their column is one. For one thread.
 */
public final class JsonRows {
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CHARSET_DETECTION)
          .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
          .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
          // Python's json module writes NaN and Infinity bare.
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxNestingDepth(Limits.MAX_DEPTH).build())
          .build();

  private final Fields top;
  private final Limits limits;
  private final IdentityHashMap<SqlType, Fields> structs = new IdentityHashMap<>();
  private final EventParser events = new EventParser(JSON);
  private int valuesLeft;

  public JsonRows(List<Column> columns, Limits limits) {
    this(columns, limits, column -> null, field -> {});
  }

  /**
   * A reader of a user's file.
   *
   * @param units for the timestamp columns that may be given as numbers
   * @param unknownFields told of each top-level field that is no column
   */
  public JsonRows(
      List<Column> columns,
      Limits limits,
      Function<String, @Nullable EpochUnit> units,
      Consumer<String> unknownFields) {
    this.top = new Fields(columns, unknownFields);
    this.limits = limits;
    Arrays.setAll(top.units, i -> units.apply(top.names[i]));
  }

  /** Whether the object last read had a column's field, even if as null. */
  public boolean lastHad(int column) {
    return top.seen[column];
  }

  /**
   * Adds a value to each vector.
   *
   * @throws InvalidValue having added to some of them, perhaps
   */
  public void read(byte[] bytes, int offset, int length, Vector[] out) {
    // The parser would let overlong forms pass as other characters.
    if (!Utf8.isWellFormed(bytes, offset, length)) {
      throw new InvalidValue("the event is not UTF-8 text, so it is not JSON");
    }
    valuesLeft = Limits.MAX_NESTED_VALUES;
    try {
      JsonParser parser = events.open(bytes, offset, length);
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        throw new InvalidValue("the event is not a JSON object");
      }
      readObject(parser, top, out);
      if (!events.finish()) {
        throw new InvalidValue("more follows the JSON object");
      }
    } catch (JsonEOFException e) {
      throw new InvalidValue("the JSON is cut short");
    } catch (StreamConstraintsException e) {
      throw e.getOriginalMessage().contains("nesting")
          ? Limits.tooDeep()
          : new InvalidValue("a JSON number or name is too long");
    } catch (JsonProcessingException e) {
      throw new InvalidValue(
          "not valid JSON: "
              + e.getOriginalMessage().split("[:(]", 2)[0].strip()
              + " at column "
              + events.column(e.getLocation()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void readObject(JsonParser parser, Fields fields, Vector[] out) throws IOException {
    boolean[] seen = fields.seen;
    Arrays.fill(seen, false);
    int position = -1;
    for (int found; (found = fields.next(parser, position + 1)) != Fields.END; ) {
      parser.nextToken();
      if (found == Fields.UNKNOWN) {
        parser.skipChildren();
        continue;
      }
      position = found;
      try {
        if (seen[position]) {
          throw new InvalidValue("it appears twice");
        }
        seen[position] = true;
        EpochUnit unit = fields.units[position];
        if (unit != null && parser.isExpectedNumberIntToken()) {
          out[position].addLong(unit.toMicros(parser.getLongValue()));
        } else {
          readValue(parser, out[position]);
        }
      } catch (InvalidValue e) {
        throw e.in(fields.names[position]);
      }
    }
    for (int i = 0; i < seen.length; i++) {
      if (!seen[i]) {
        out[i].addNull();
      }
    }
  }

  private void readValue(JsonParser parser, Vector out) throws IOException {
    SqlType type = out.type();
    JsonToken token = parser.currentToken();
    if (token == JsonToken.VALUE_NULL) {
      out.addNull();
    } else if (type.kind() == Kind.JSON || (type.kind() == Kind.STRING && token.isStructStart())) {
      out.addObject(limits.text(copy(parser), type));
    } else if (type.isNested() || token.isStructStart()) {
      out.addObject(readNested(parser, type));
    } else if (!readCommonScalar(parser, token, out)) {
      out.add(parse(type, parser.getText()));
    }
  }

  /** The usual pairs of token and type, read without text in between. */
  private boolean readCommonScalar(JsonParser parser, JsonToken token, Vector out)
      throws IOException {
    SqlType type = out.type();
    if (type.isInteger() && token == JsonToken.VALUE_NUMBER_INT) {
      if (parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER) {
        return false;
      }
      long value = parser.getLongValue();
      if (value < Limits.least(type) || value > Limits.greatest(type)) {
        throw Limits.outOfRange(value, type);
      }
      out.addLong(value);
      return true;
    }
    if (type.kind() == Kind.FLOAT64 && token.isNumeric()) {
      double value = parser.getDoubleValue();
      if (Double.isFinite(value)) {
        out.addDouble(value);
      }
      return Double.isFinite(value);
    }
    if (type.kind() == Kind.DECIMAL && token.isNumeric() && !parser.isNaN()) {
      out.addObject(limits.decimal(parser.getDecimalValue(), type));
      return true;
    }
    if (type.kind() == Kind.STRING) {
      out.addObject(limits.text(parser.getText(), type));
      return true;
    }
    if (type.hasDate() && token.isNumeric()) {
      throw new InvalidValue(
          parser.getText() + " is a number of no known unit, and a " + type + " must be text");
    }
    return type.hasDate()
        && IsoMoments.add(
            parser.getTextCharacters(), parser.getTextOffset(), parser.getTextLength(), out);
  }

  private Object parse(SqlType type, String text) {
    try {
      Object value = ValueText.parse(type, text);
      if (value instanceof BigDecimal decimal) {
        return limits.decimal(decimal, type);
      }
      return value instanceof String string ? limits.text(string, type) : value;
    } catch (AccrueException e) {
      throw new InvalidValue(e.diagnostic().reason());
    }
  }

  private Object readNested(JsonParser parser, SqlType type) throws IOException {
    JsonToken token = parser.currentToken();
    if (type.kind() == Kind.STRUCT && token == JsonToken.START_OBJECT) {
      spend(type.fields().size());
      Vector[] values = Batch.vectorsFor(type.fields(), 1).toArray(Vector[]::new);
      readObject(
          parser,
          structs.computeIfAbsent(type, key -> new Fields(key.fields(), name -> {})),
          values);
      return new Batch(type.fields(), List.of(values), 1).row(0);
    }
    if (type.kind() == Kind.ARRAY && token == JsonToken.START_ARRAY) {
      Vector elements = new Vector(type.element(), 4);
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        spend(1);
        readValue(parser, elements);
      }
      return limits.array(elements);
    }
    if (type.kind() == Kind.MAP && token == JsonToken.START_OBJECT) {
      Map<Object, @Nullable Object> map = new LinkedHashMap<>();
      Vector values = new Vector(type.element(), 4);
      for (String key; (key = parser.nextFieldName()) != null; ) {
        spend(1);
        parser.nextToken();
        readValue(parser, values);
        map.put(parse(type.fields().get(0).type(), key), values.get(values.size() - 1));
      }
      return map;
    }
    String found =
        token.isScalarValue()
            ? "a plain value"
            : token == JsonToken.START_ARRAY ? "an array" : "an object";
    throw new InvalidValue(found + " is not a valid " + type);
  }

  /** The current value as compact JSON text, with its numbers as they were spelt. */
  private String copy(JsonParser parser) throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator json = JSON.createGenerator(text)) {
      int depth = 0;
      for (JsonToken token = parser.currentToken(); ; token = parser.nextToken()) {
        if (token.isNumeric()) {
          // Warehouses refuse JSON whose numbers a double can't even come near.
          if (!Double.isFinite((Double) parse(SqlType.FLOAT64, parser.getText()))) {
            throw new InvalidValue(parser.getText() + " is not a JSON number");
          }
          json.writeNumber(parser.getText());
        } else {
          if (token == JsonToken.VALUE_STRING || token == JsonToken.FIELD_NAME) {
            limits.text(parser.getText(), SqlType.STRING);
          }
          json.copyCurrentEvent(parser);
        }
        depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
        if (depth == 0) {
          break;
        }
      }
    }
    return text.toString();
  }

  private void spend(int values) {
    valuesLeft -= values;
    if (valuesLeft < 0) {
      throw Limits.tooManyValues();
    }
  }

  /** Finds a struct's fields by name, in any letter case as SQL does. */
  private static final class Fields {
    static final int UNKNOWN = -1;
    static final int END = -2;

    final String[] names;
    final boolean[] seen;
    final @Nullable EpochUnit[] units;
    private final Consumer<String> unknown;
    private final SerializedString[] spellings;
    private final Map<String, Integer> positions = new HashMap<>();

    Fields(List<Column> columns, Consumer<String> unknown) {
      this.unknown = unknown;
      units = new EpochUnit[columns.size()];
      names = columns.stream().map(Column::name).toArray(String[]::new);
      spellings = Arrays.stream(names).map(SerializedString::new).toArray(SerializedString[]::new);
      seen = new boolean[names.length];
      for (int i = 0; i < names.length; i++) {
        positions.putIfAbsent(names[i].toLowerCase(Locale.ROOT), i);
        positions.put(names[i], i);
      }
    }

    /** Reads a field's name, and gives its position. Events mostly keep the columns' order. */
    int next(JsonParser parser, int expected) throws IOException {
      if (expected == names.length) {
        parser.nextToken();
      } else if (parser.nextFieldName(spellings[expected])) {
        return expected;
      }
      if (!parser.hasToken(JsonToken.FIELD_NAME)) {
        return END;
      }
      String name = parser.currentName();
      Integer position = positions.get(name);
      position = position != null ? position : positions.get(name.toLowerCase(Locale.ROOT));
      if (position == null) {
        unknown.accept(name);
        return UNKNOWN;
      }
      return position;
    }
  }
}
