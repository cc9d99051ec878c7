package dev.accrue.engine.generation;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/** A dead letter's headers: a JSON array of pairs, each a name and a value in Base64 or null. */
final class StoredHeaders {
  private static final ObjectMapper JSON = new ObjectMapper();

  private StoredHeaders() {}

  /** Null for none. */
  static byte @Nullable [] write(Headers headers) {
    ArrayNode pairs = JSON.createArrayNode();
    headers.forEach(header -> pairs.addArray().add(header.key()).add(header.value()));
    return pairs.isEmpty() ? null : pairs.toString().getBytes(UTF_8);
  }

  static Headers read(byte @Nullable [] stored) {
    // Kafka has no public implementation of its interface.
    Headers headers = new RecordHeaders();
    if (stored == null) {
      return headers;
    }
    try {
      for (JsonNode pair : JSON.readTree(stored)) {
        headers.add(pair.path(0).asText(), pair.path(1).binaryValue());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return headers;
  }
}
