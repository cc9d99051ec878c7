package dev.accrue.schemas.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Kafka Connect's JSON: an object of just {@code schema} and {@code payload}, or a bare payload
 * whose schema is in a registry. For one thread.
 */
final class ConnectEnvelope {
  private static final ObjectMapper TREES = new ObjectMapper();
  private static final byte[] SCHEMA = "\"schema\"".getBytes(UTF_8);
  private static final byte[] PAYLOAD = "\"payload\"".getBytes(UTF_8);
  private static final byte[] TOMBSTONE = {};

  private final boolean opens;
  private final ConnectSchema registered;

  /** All before the last envelope's payload. It is most of an event, and rarely changes. */
  private byte[] lastHead = {};

  private ConnectSchema lastSchema = ConnectSchema.PLAIN;

  ConnectEnvelope(boolean opens, @Nullable String registeredSchema) {
    this.opens = opens;
    try {
      registered =
          registeredSchema == null
              ? ConnectSchema.PLAIN
              : ConnectSchema.of(TREES.readTree(registeredSchema));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * The event inside these bytes, with Connect's counts and encodings spelt out. Null if the bytes
   * are that already, and empty if the payload is null.
   */
  byte @Nullable [] payload(byte[] bytes, int start, int end) throws IOException {
    int name = opens ? firstName(bytes, start, end) : end;
    if (startsWith(bytes, name, end, SCHEMA) || startsWith(bytes, name, end, PAYLOAD)) {
      byte[] payload = afterKnownHead(bytes, start, end);
      payload = payload != null ? payload : open(bytes, start, end);
      if (payload != null) {
        return payload;
      }
    }
    if (registered.isPlain()) {
      return null;
    }
    try (JsonParser parser = JsonSyntax.FACTORY.createParser(bytes, start, end - start)) {
      byte[] plain =
          parser.nextToken() == JsonToken.START_OBJECT ? spellOut(parser, registered) : null;
      return plain != null && parser.nextToken() == null ? plain : null;
    }
  }

  private byte @Nullable [] afterKnownHead(byte[] bytes, int start, int end) {
    if (lastHead.length == 0 || !startsWith(bytes, start, end, lastHead) || bytes[end - 1] != '}') {
      return null;
    }
    int from = start + lastHead.length;
    try (JsonParser parser = JsonSyntax.FACTORY.createParser(bytes, from, end - 1 - from)) {
      byte[] payload =
          parser.nextToken() == JsonToken.START_OBJECT ? spellOut(parser, lastSchema) : null;
      return parser.nextToken() == null ? payload : null;
    } catch (IOException e) {
      // Reading it from the start gives the same reason as if no other event had come before.
      return null;
    }
  }

  private byte @Nullable [] open(byte[] bytes, int start, int end) throws IOException {
    JsonNode schema = null;
    int payloadAt = -1;
    boolean schemaIsFirst = false;
    try (JsonParser parser = JsonSyntax.FACTORY.createParser(bytes, start, end - start)) {
      parser.nextToken();
      for (String name; (name = parser.nextFieldName()) != null; ) {
        JsonToken token = parser.nextToken();
        if (name.equals("schema")
            && schema == null
            && (token == JsonToken.START_OBJECT || token == JsonToken.VALUE_NULL)) {
          schema = TREES.readTree(JsonSyntax.copy(parser));
        } else if (name.equals("payload") && payloadAt < 0) {
          payloadAt = start + (int) parser.currentTokenLocation().getByteOffset();
          schemaIsFirst = schema != null;
          parser.skipChildren();
        } else {
          return null;
        }
      }
      if (schema == null || payloadAt < 0 || parser.nextToken() != null) {
        return null;
      }
    }
    lastSchema = ConnectSchema.of(schema);
    lastHead = schemaIsFirst ? Arrays.copyOfRange(bytes, start, payloadAt) : new byte[0];
    return payloadOf(bytes, start, end);
  }

  private byte[] payloadOf(byte[] bytes, int start, int end) throws IOException {
    try (JsonParser parser = JsonSyntax.FACTORY.createParser(bytes, start, end - start)) {
      parser.nextToken();
      if (parser.nextFieldName().equals("schema")) {
        parser.nextToken();
        parser.skipChildren().nextToken();
      }
      return parser.nextToken() == JsonToken.VALUE_NULL ? TOMBSTONE : spellOut(parser, lastSchema);
    }
  }

  private static byte[] spellOut(JsonParser parser, ConnectSchema schema) throws IOException {
    ByteArrayOutputStream plain = new ByteArrayOutputStream(256);
    try (JsonGenerator out = JsonSyntax.FACTORY.createGenerator(plain)) {
      schema.spellOut(parser, out);
    }
    return plain.toByteArray();
  }

  private static int firstName(byte[] bytes, int start, int end) {
    int brace = afterSpace(bytes, start, end);
    return brace < end && bytes[brace] == '{' ? afterSpace(bytes, brace + 1, end) : end;
  }

  private static int afterSpace(byte[] bytes, int from, int end) {
    int at = from;
    while (at < end && bytes[at] >= 0 && bytes[at] <= ' ') {
      at++;
    }
    return at;
  }

  private static boolean startsWith(byte[] bytes, int at, int end, byte[] prefix) {
    return end - at > prefix.length
        && bytes[at + 1] == prefix[1]
        && Arrays.equals(bytes, at, at + prefix.length, prefix, 0, prefix.length);
  }
}
