package dev.accrue.schemas.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import com.google.common.base.Utf8;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.value.BrokenText;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads JSON documents into a vector for each wanted field. A missing field is NULL and an unknown
 * one is passed over. For one thread.
 */
public final class JsonRows {
  private final FieldTree top;
  private final FieldTree[] places;
  private final JsonValues values;
  private final EventParser events = new EventParser(JsonSyntax.FACTORY);
  private final boolean objectsOnly;
  private final ConnectEnvelope envelope;

  /**
   * A reader of events, which are objects.
   *
   * @param logicalTypes as {@link JsonSchemas} gives them, if the source has a schema
   * @param unknownFields told of top-level fields that nothing wants, at least once each
   */
  public JsonRows(
      List<JsonField> fields,
      Limits limits,
      @Nullable String logicalTypes,
      Consumer<String> unknownFields) {
    this(fields, limits, logicalTypes, unknownFields, true, true);
  }

  /** A reader of keys, which may be any JSON value, and may be in Connect's envelope. */
  public static JsonRows ofKeys(List<JsonField> fields, Limits limits) {
    return new JsonRows(fields, limits, null, name -> {}, false, true);
  }

  /** A reader of any JSON value as it is, which always adds to the vectors. */
  public JsonRows(List<JsonField> fields, Limits limits) {
    this(fields, limits, null, name -> {}, false, false);
  }

  private JsonRows(
      List<JsonField> fields,
      Limits limits,
      @Nullable String logicalTypes,
      Consumer<String> unknownFields,
      boolean objectsOnly,
      boolean opensEnvelopes) {
    this.objectsOnly = objectsOnly;
    top = new FieldTree(fields, unknownFields);
    places = fields.stream().map(field -> top.at(field.path())).toArray(FieldTree[]::new);
    values = new JsonValues(limits);
    boolean wantsEnvelope =
        fields.stream()
            .anyMatch(
                field ->
                    !field.path().isEmpty() && field.path().get(0).equalsIgnoreCase("payload"));
    envelope = new ConnectEnvelope(opensEnvelopes && !wantsEnvelope, logicalTypes);
  }

  /** Whether the document last read had the field at this position, even if as null. */
  public boolean lastHad(int field) {
    return values.has(places[field]);
  }

  /** Whether any document so far had the field at this position. */
  public boolean everHad(int field) {
    return places[field].seenIn > 0;
  }

  public boolean lastHadAny() {
    return values.filledAny();
  }

  /**
   * Adds a value to each field's vector.
   *
   * @return false, having added nothing, for an envelope that holds null: Connect's tombstone
   * @throws InvalidValue having added to some of them, perhaps
   */
  public boolean read(byte[] bytes, int offset, int length, Vector[] out) {
    int start = JsonSyntax.start(bytes, offset, offset + length);
    int end = JsonSyntax.end(bytes, start, offset + length);
    // The parser would let overlong forms pass as other characters.
    if (!Utf8.isWellFormed(bytes, start, end - start)) {
      String mended = BrokenText.decode(bytes, start, end - start);
      if (mended == null) {
        throw new InvalidValue("the event is not UTF-8 text, so it is not JSON");
      }
      byte[] whole = mended.getBytes(UTF_8);
      return read(whole, 0, whole.length, out);
    }
    try {
      byte[] payload = envelope.payload(bytes, start, end);
      return payload == null
          ? parse(bytes, start, end - start, out)
          : payload.length > 0 && parse(payload, 0, payload.length, out);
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
              + events.column(e));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private boolean parse(byte[] bytes, int offset, int length, Vector[] out) throws IOException {
    values.startDocument();
    JsonParser parser = events.open(bytes, offset, length);
    JsonToken first = parser.nextToken();
    if (first == null || (objectsOnly && first != JsonToken.START_OBJECT)) {
      throw new InvalidValue("the event is not a JSON object");
    }
    values.read(parser, top, out);
    if (!events.finish(first.isStructStart())) {
      throw new InvalidValue("more follows the JSON object");
    }
    return true;
  }
}
